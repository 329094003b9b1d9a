"""What commands that run in CI share. Imports no Django, Celery or NumPy, so that they start at once."""
