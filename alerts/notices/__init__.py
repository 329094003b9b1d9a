"""Notices by e-mail, Slack and webhook."""
