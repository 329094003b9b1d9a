"""The endpoints for series, alerts and their triage."""
