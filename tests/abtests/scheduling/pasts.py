"""Small recordings, and strategies that tell what they were shown."""

import numpy as np

from abtests.scheduling import Push
from abtests.scheduling.backtest import backtest
from abtests.scheduling.recording import Recording, Track
from abtests.scheduling.registry import Registry
from alerts.detection import History


def history(values):
    """None is a push without a value, and a tuple is a push with several."""
    runs = [(push, each) for push, value in enumerate(values) if value is not None for each in np.atleast_1d(value)]
    pushes, numbers = zip(*runs, strict=True)
    return History(np.array(numbers, float), np.array(pushes), np.zeros(len(runs), np.int64))


def recording(minutes=None, **series):
    pushes = [Push(index, f"r{index}") for index in range(max(map(len, series.values())))]
    tracks = [Track(name, [(name, history(values))], (minutes or {}).get(name)) for name, values in series.items()]
    return Recording("main", pushes, tracks)


def score(past, strategy, **options):
    [result] = backtest(past, {"it": Registry().build(strategy) if isinstance(strategy, str) else strategy}, **options)
    return result


class Skips:
    def __init__(self, when):
        self.when = when

    def should_skip(self, task, push):
        return self.when(task, push)
