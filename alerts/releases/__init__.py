"""Releases, and the regressions that each one has."""
