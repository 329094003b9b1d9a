import pytest
from django.db import DatabaseError, IntegrityError, OperationalError, connection


@pytest.mark.parametrize(
    ("error", "status", "text"),
    [
        (OperationalError, 503, "database is not available"),
        (DatabaseError, 503, "database is not available"),
        (IntegrityError, 500, "Something went wrong"),
    ],
)
def test_a_page_tells_an_outage_from_a_fault(admin_client, error, status, text):
    def fail(*_):
        raise error

    admin_client.raise_request_exception = False
    with connection.execute_wrapper(fail):
        response = admin_client.get("/")
    assert (response.status_code, text in response.text) == (status, True)
