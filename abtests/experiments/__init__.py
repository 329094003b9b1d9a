"""Experiments: what was run, the readers of its three forms, and its analysis. Imports no Django."""
