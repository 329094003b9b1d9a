from django.db import DatabaseError, InterfaceError, OperationalError

CANNOT_WRITE = ("25006", "XX000")  # PostgreSQL's codes for a standby, and for a file that may not grow.


def is_outage(error: BaseException | None) -> bool:
    """The database is down or full, so the same work may succeed later."""
    if error and getattr(error.__cause__, "pgcode", None) in CANNOT_WRITE:
        return True
    # When a connection breaks in the middle of an answer, psycopg2 raises the base class.
    return isinstance(error, OperationalError | InterfaceError) or type(error) is DatabaseError
