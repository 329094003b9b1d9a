"""Signing in. There is no default password and no open sign-up: every account starts from a one-time link."""
