"""Picks, from a series' runs around the base, those that a new run on some machine model can be held against."""

import math
from typing import NamedTuple

import numpy as np

from abtests.comparing.loading import Runs, Stretch
from abtests.stats.against_history import PUSHES
from ingest.arrays import Floats, Ints

MOST_RUNS = PUSHES + 16  # That tell the noise.


class Match(NamedTuple):
    push: int
    values: list[float]
    earlier: Floats
    later: float
    is_like: bool  # Otherwise these are of another machine model, and only for show.
    machine: str


def on_model(runs: Runs, stretch: Stretch, machine: str) -> Runs:
    """A side that names no model is taken to be like the other."""
    if not machine or stretch.machines in ([machine], [""]):
        return runs
    like = runs.machines == (stretch.machines.index(machine) if machine in stretch.machines else -1)
    if not like.any() and stretch.machines[0] == "" and not runs.machines.any():
        return runs
    return Runs(runs.series, runs.pushes[like], runs.machines[like], runs.values[like])


def match(runs: Runs, stretch: Stretch, machine: str, nearest: bool, earlier_runs: int) -> Match | None:
    """The runs at the base, or with `nearest` those of its latest ancestor that has any on this model."""
    for is_like, some in (True, on_model(runs, stretch, machine)), (False, runs):
        end = int(some.pushes.searchsorted(1))
        if end and (nearest or some.pushes[end - 1] == 0):
            push = int(some.pushes[end - 1])
            start = int(some.pushes.searchsorted(push))
            earlier = some.values[max(0, start - earlier_runs) : start]
            later = float(some.values[end]) if end < len(some.values) else math.nan
            model = stretch.machines[some.machines[end - 1]]
            return Match(push, some.values[start:end].tolist(), earlier, later, is_like, model)
    return None


def noise_runs(runs: Runs, stretch: Stretch, machine: str) -> tuple[Floats, Floats | Ints]:
    """The latest values and their pushes. Other models help out where this one has few runs, each kept apart."""
    like = on_model(runs, stretch, machine)
    if like is runs or len(like.values) >= PUSHES // 2:
        return like.values[-MOST_RUNS:], like.pushes[-MOST_RUNS:]
    order = np.argsort(runs.machines[-MOST_RUNS:], kind="stable")
    pushes, machines, values = (column[-MOST_RUNS:][order] for column in runs[1:])
    borders = np.flatnonzero(np.diff(machines)) + 1
    return np.insert(values, borders, np.nan), np.insert(pushes.astype(float), borders, np.nan)


def move_since(runs: Runs, push: int) -> float:
    """How far the series moved between an ancestor and the base, as other machine models saw it, as a fraction."""
    end = int(runs.pushes.searchsorted(1))
    if runs.pushes[end - 1] <= push:
        return 0.0
    same = np.flatnonzero(runs.machines[:end] == runs.machines[end - 1])
    then = same[max(0, int(runs.pushes[same].searchsorted(push, "right")) - 1)]
    old, new = float(runs.values[then]), float(runs.values[end - 1])
    return (new - old) / abs(old) if old else math.copysign(math.inf, new) if new else 0.0
