import pytest
from django.db import DatabaseError, IntegrityError, OperationalError, connection
from kombu import Connection

from sheriff.broker import Transport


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


def test_the_embedded_broker_makes_its_folder_and_passes_over_an_empty_message(tmp_path):
    options = {"data_folder_in": tmp_path / "queue", "polling_interval": 0.01}
    with Connection(transport=Transport, transport_options=options) as broker, broker.SimpleQueue("work") as queue:
        queue.put("wake up")
        (tmp_path / "queue" / "0.work.msg").touch()
        (message := queue.get(timeout=10)).ack()
    assert message.payload == "wake up"
    assert [path.name for path in tmp_path.rglob("*")] == ["queue"]
