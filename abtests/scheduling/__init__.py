"""Which benchmarks to run on a push, and what that choice would have cost and caught in the past.

A strategy sees a `Task` and a `Push` (model.py). `registry` names the strategies, and `backtest` replays a
`recording` through them. The service's side is in abtests/planning.
"""

from abtests.scheduling.compositions import All, Any, Not
from abtests.scheduling.model import Alert, Decision, Push, Series, Strategy, Task

__all__ = ["Alert", "All", "Any", "Decision", "Not", "Push", "Series", "Strategy", "Task"]
