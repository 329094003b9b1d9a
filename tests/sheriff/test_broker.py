from kombu import Connection

from sheriff.broker import Transport


def test_the_embedded_broker_makes_its_folder_and_passes_over_an_empty_message(tmp_path):
    options = {"data_folder_in": tmp_path / "queue", "polling_interval": 0.01}
    with Connection(transport=Transport, transport_options=options) as broker, broker.SimpleQueue("work") as queue:
        queue.put("wake up")
        (tmp_path / "queue" / "0.work.msg").touch()
        (message := queue.get(timeout=10)).ack()
    assert message.payload == "wake up"
    assert [path.name for path in tmp_path.rglob("*")] == ["queue"]
