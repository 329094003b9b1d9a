"""The background work of this app."""

from alerts.analysis.batches import analyse_owed
from ingest.chores import Chore

analysis = Chore("alerts.analyse", analyse_owed, every_seconds=5)
