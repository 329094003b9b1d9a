"""Generated histories."""

import numpy as np

from alerts.detection import History, Settings, Threshold, detect


def history(values, pushes=None, machines=None, **settings):
    count = len(values)
    return History(
        np.asarray(values, float),
        np.arange(count) if pushes is None else np.asarray(pushes),
        np.zeros(count, int) if machines is None else np.asarray(machines),
        Settings(**settings),
    )


def changes(values, *args, **settings):
    return detect([history(values, *args, **settings)])[0].changes


def ends(values, *args, **settings):
    return [change.end for change in changes(values, *args, **settings)]


def rule(amount, kind="percent"):
    return Threshold(amount, kind, "rule")


def eventful(seed, count):
    """Steps and drifts of all sizes, and by the seed: outliers, modes, a coarse timer, machines and retriggers."""
    rng = np.random.default_rng(seed)
    at, level = np.arange(count), np.full(count, 100.0)
    for start in rng.integers(0, count, count // 70):
        length = rng.choice([1, 1, 1, 20, 90, 260])
        level *= 1 + rng.uniform(-0.12, 0.14) * np.clip((at - start) / length, 0, 1)
    pushes = np.repeat(at, rng.integers(1, 4, count) if seed % 3 == 0 else 1)
    values = level[pushes] * (1 + rng.choice([0.003, 0.01, 0.02]) * rng.standard_t(4, len(pushes)))
    values *= 1 + 0.2 * (rng.random(len(pushes)) < [0, 0.03, 0, 0.3, 0][seed % 5])
    machines = rng.integers(0, 3, len(pushes)) * (seed % 4 == 1) + 3 * (pushes > count / 2) * (seed % 7 == 2)
    values *= 1 + 0.15 * machines
    return history(np.round(values) if seed % 6 == 4 else values, pushes, machines)


def part(whole, first, stop):
    return History(whole.values[first:stop], whole.pushes[first:stop], whole.machines[first:stop], whole.settings)
