"""Copies everything in the database to a file and back, between SQLite and PostgreSQL too."""
