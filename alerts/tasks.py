"""The background work of this app."""

from alerts.analysis.batches import analyse_owed
from alerts.bugs.chore import delivery
from alerts.notices.sending import notifying
from alerts.releases.meta_bugs import upkeep
from ingest.chores import Chore

# The timer schedules the chores that have been imported from here.
__all__ = ["analysis", "delivery", "notifying", "upkeep"]

analysis = Chore("alerts.analyse", analyse_owed, every_seconds=5)
