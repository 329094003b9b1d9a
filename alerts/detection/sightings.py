"""From what overlapping windows showed to a history's changes."""

from collections.abc import Collection
from typing import NamedTuple

from alerts.detection import drifts, steps
from alerts.detection.drifts import Slope
from alerts.detection.model import Change, History
from alerts.detection.steps import Step

Measured = dict[tuple[Slope, tuple[Change, ...]], Change | None]


class Sighting(NamedTuple):
    """What one window shows."""

    steps: tuple[Step, ...]
    slopes: tuple[Slope, ...]

    def moved(self, runs: int) -> "Sighting":
        return Sighting(tuple(it.moved(runs) for it in self.steps), tuple(it.moved(runs) for it in self.slopes))


NOTHING = Sighting((), ())


def combine(history: History, sightings: Collection[Sighting], measured: Measured | None = None) -> list[Change]:
    """`measured` keeps the drifts between calls on the same history."""
    slopes = [slope for sighting in sightings for slope in sighting.slopes]
    seen = steps.distinct([step for sighting in sightings for step in sighting.steps])
    found = [step.change for step in seen if not any(_explains(slope, step) for slope in slopes)]
    measured, gradual = {} if measured is None else measured, []
    for slope in drifts.join(slopes):
        near = tuple(step for step in found if slope.start - drifts.SLACK < step.likeliest <= slope.end + drifts.SLACK)
        if (slope, near) not in measured:
            measured[slope, near] = drifts.measure(history, slope, near)
        if drift := measured[slope, near]:
            gradual.append(drift)
    return sorted(found + gradual, key=lambda change: (change.end, change.start))


def _explains(slope: Slope, step: Step) -> bool:
    """A window that saw more of a slope outweighs one that took a part of it for a step."""
    change = step.change
    inside = slope.start + 2 < change.likeliest < slope.end - 1 and slope.rises == (change.after > change.before)
    return inside and step.evidence < steps.BEYOND_DOUBT
