"""What goes into a detector and what comes out."""

from dataclasses import dataclass
from typing import Literal

from ingest.arrays import Floats, Ints

DEFAULT_PERCENT = 2.0


@dataclass(frozen=True)
class Threshold:
    """The smallest change worth an alert."""

    amount: float = DEFAULT_PERCENT
    kind: Literal["percent", "absolute", "off"] = "percent"
    source: Literal["rule", "upload", "noise", "default"] = "default"  # Only the default is raised for noise.


@dataclass(frozen=True)
class Settings:
    lower_is_better: bool = True
    threshold: Threshold = Threshold()
    # Perfherder's windows, which only its t-test reads.
    min_back_window: int = 12
    max_back_window: int = 24
    fore_window: int = 12


@dataclass(frozen=True)
class History:
    """A series with an entry per run: oldest push first, and within a push in the order of running."""

    values: Floats
    pushes: Ints  # Rises from push to push, by any amount. Retriggers share a number.
    machines: Ints  # Runs on one machine model share a number.
    settings: Settings = Settings()
    is_tail: bool = False  # Earlier runs were left out, so changes that end within reach of the first are not needed.


@dataclass(frozen=True, slots=True)
class Change:
    """A move of the level after run `start`, up to and including run `end`. Both index the history."""

    start: int
    end: int
    likeliest: int  # The best guess at the first run on the new level.
    kind: Literal["step", "drift"]
    before: float
    after: float
    low: float  # The 95% interval of after - before.
    high: float
    noise: float  # A standard deviation, in the series' unit.
    threshold: Threshold
    is_regression: bool
    by_machine: bool = False  # The machine model changed here too, so no commit can be blamed.

    @property
    def percent(self) -> float | None:
        return percent_change(self.before, self.after)


@dataclass(frozen=True)
class Profile:
    """How a series behaves lately. Amounts are in its unit."""

    level: float
    noise: float
    shape: str
    threshold: Threshold
    sensitivity: float | None  # The smallest regression that it can reveal; None while it is too short, or off.


@dataclass(frozen=True)
class Detection:
    changes: list[Change]  # Oldest first.
    profile: Profile


def percent_change(old: float, new: float) -> float | None:
    return 100 * (new - old) / abs(old) if old else None
