"""The background work of this app."""

from alerts.analysis.batches import BATCH_SIZE, analyse_owed
from alerts.bugs.chore import delivery
from alerts.notices.sending import notifying
from alerts.releases.meta_bugs import upkeep
from ingest import pending
from ingest.chores import Chore

# The timer schedules the chores that have been imported from here.
__all__ = ["analysis", "delivery", "notifying", "upkeep"]


def _analyse() -> None:
    analyse_owed(on_progress=_call_for_help)


def _call_for_help(batch_size: int) -> None:
    """An upload wakes one worker. After a full batch there is likely work for another."""
    if batch_size == BATCH_SIZE:
        analysis.wake()


analysis = Chore("alerts.analyse", _analyse, every_seconds=5, resume=pending.end_leases)
