"""The background work of this app."""

import faulthandler

from alerts.analysis.batches import BATCH_SIZE, analyse_owed
from alerts.bugs.chore import delivery
from alerts.notices.sending import notifying
from alerts.releases.meta_bugs import upkeep
from ingest import pending
from ingest.chores import Chore

# The timer schedules the chores that have been imported from here.
__all__ = ["analysis", "delivery", "notifying", "upkeep"]

LONGEST_BATCH_SECONDS = 120
STANDARD_ERROR = 2


def _analyse() -> None:
    _set_deadline()
    try:
        analyse_owed(on_progress=_after_batch)
    finally:
        faulthandler.cancel_dump_traceback_later()


def _after_batch(batch_size: int) -> None:
    _set_deadline()
    if batch_size == BATCH_SIZE:  # An upload wakes one worker. After a full batch there is likely work for another.
        analysis.wake()


def _set_deadline() -> None:
    """A thread cannot be stopped, so a batch that hangs ends the process. Its successor isolates the series."""
    faulthandler.dump_traceback_later(LONGEST_BATCH_SECONDS, exit=True, file=STANDARD_ERROR)


analysis = Chore("alerts.analyse", _analyse, every_seconds=5, resume=pending.end_leases)
