from django.db import connection
from django.test.utils import CaptureQueriesContext


def queries(work, *arguments, **options):
    """How many queries the call takes."""
    with CaptureQueriesContext(connection) as made:
        work(*arguments, **options)
    return len(made)
