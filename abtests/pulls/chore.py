from ingest.chores import Chore


def _publish() -> None:
    from abtests.pulls.publishing import publish_owed  # It leads back here, through the checks.

    publish_owed()


publishing = Chore("abtests.pulls", _publish, every_seconds=15)
