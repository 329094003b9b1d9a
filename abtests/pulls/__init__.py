"""Verdicts on pull requests, and the comment and commit status that show them on GitHub."""
