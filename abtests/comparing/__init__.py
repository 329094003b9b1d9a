"""Compares the stored results of two revisions. It reads points alone, so it never waits for an analysis."""
