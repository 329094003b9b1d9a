"""The background work of this app."""

from abtests.planning import backfills as backfills
from abtests.planning import backtests as backtests
from abtests.pulls.chore import publishing as publishing
from abtests.reruns.autopilot import steer
from abtests.reruns.launching import Launcher
from ingest.chores import Chore

reruns = Chore("abtests.conduct", Launcher(), every_seconds=5)
autopilot = Chore("abtests.steer", steer, every_seconds=15)
