from ingest.chores import Chore


def _exchange() -> None:
    from alerts.bugs.exchange import exchange_owed  # It leads back here, through the outbox.

    exchange_owed()


delivery = Chore("alerts.bugs", _exchange, every_seconds=10)
