"""Copies the database and the runners' authority to a file and back, between SQLite and PostgreSQL too."""
