"""Alerts, their triage and their bugs."""
