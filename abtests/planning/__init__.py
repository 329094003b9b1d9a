"""Scheduling in the service. The strategies and the replay themselves are in abtests/scheduling.

`schedules` holds what people have set, `past` shows a strategy the database, `plans` answers CI, `backfills`
follows up on new results, and `backtests` replays a project's history.
"""
