from django.db import DatabaseError, InterfaceError, OperationalError


def is_outage(error: BaseException | None) -> bool:
    """The database is down or full, so the same work may succeed later."""
    # When a connection breaks in the middle of an answer, psycopg2 raises the base class.
    return isinstance(error, OperationalError | InterfaceError) or type(error) is DatabaseError
