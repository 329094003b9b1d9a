"""Reruns, experiments and comparisons."""
