"""Samples to estimates, verdicts and gates. Imports no Django."""
