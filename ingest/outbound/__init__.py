"""Calls to other services. Nothing here waits or retries: an error says whether and when to try again."""
