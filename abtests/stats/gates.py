"""Gates turn comparisons into a decision: pass, fail, or cannot tell."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from abtests.stats.comparisons import Comparison
from abtests.stats.verdicts import ALPHA

DEFAULT_MIN_GAIN = 2.0
LEAST_PAIRS_TO_KEEP = 5
# Costs may not get worse at all, and are no reason to keep a change. Other metrics may trade a little for a gain.
COSTS = frozenset({"rss_mb", "p99_ms", "average_memory", "peak_memory"})
TRADE_PERCENT = 3.0

Outcome = Literal["pass", "fail", "cannot_tell"]


class Flaw(NamedTuple):
    """Something wrong with the runs of benchmark `name` in `arm`. An empty name or arm means all."""

    arm: str
    name: str
    text: str


@dataclass(frozen=True)
class Gate:
    name: str
    failures: tuple[str, ...] = ()  # Evidence against the change.
    doubts: tuple[str, ...] = ()  # Why the evidence is not enough to pass it.

    @property
    def passed(self) -> bool:
        return not self.reasons

    @property
    def reasons(self) -> tuple[str, ...]:
        return self.failures + self.doubts

    @property
    def outcome(self) -> Outcome:
        return "fail" if self.failures else "cannot_tell" if self.doubts else "pass"


def regression_gate(comparisons: Sequence[Comparison], gaps: Sequence[Flaw] = (), *, strict: bool = False) -> Gate:
    """Fails on any `worse`. `gaps` are failed, missing or incomparable runs."""
    failures, doubts = [], [gap.text for gap in gaps]
    for item in comparisons:
        if item.change.verdict == "worse":
            failures.append(f"{item.arm}: {item.label} is worse{_by(item)}")
        elif item.change.pairs < 2:
            doubts.append(f"{item.arm}: {item.label} has fewer than two usable runs a side")
        elif strict and item.change.verdict == "inconclusive":
            doubts.append(f"{item.arm}: {item.label} is inconclusive")
    if not comparisons and not doubts:
        doubts.append("there is nothing to compare")
    return Gate("regression", tuple(failures), tuple(doubts))


def keep_gates(
    comparisons: Sequence[Comparison],
    gaps: Sequence[Flaw] = (),
    errors: Sequence[Flaw] = (),
    *,
    min_gain: float = DEFAULT_MIN_GAIN,
) -> list[Gate]:
    """Is the change worth keeping? A gate per benchmark and arm, which needs a proven gain and no harm."""
    groups: dict[tuple[str, str], list[Comparison]] = defaultdict(list)
    for item in comparisons:
        groups[item.arm, item.name].append(item)
    several_arms = len({arm for arm, _ in groups}) > 1
    gaps_at, errors_at = _by_place(gaps), _by_place(errors)
    gates = []
    for (arm, name), group in groups.items():
        places = [(arm, name), ("", name), (arm, ""), ("", "")]
        failures = [*_harms(group), *(text for place in places for text in errors_at[place])]
        doubts = [text for place in places for text in gaps_at[place]]
        if (pairs := min(item.change.pairs for item in group)) < LEAST_PAIRS_TO_KEEP:
            doubts.append(f"only {pairs} of the {LEAST_PAIRS_TO_KEEP} complete pairs that this gate needs")
        if not any(_is_gain(item, min_gain) for item in group):
            # Flawed runs may be why no gain shows.
            (doubts if doubts else failures).append(f"no significant gain of {min_gain:g}% or more")
        gates.append(Gate(f"{arm}: {name}" if several_arms else name, tuple(failures), tuple(doubts)))
    return gates or [Gate("keep", doubts=("there is nothing to compare",))]


def _is_gain(item: Comparison, min_gain: float) -> bool:
    return item.metric not in COSTS and item.change.significant and -item.worsening >= min_gain


def _harms(group: Sequence[Comparison]) -> Iterator[str]:
    for item in group:
        # Uncorrected: measuring more benchmarks must not make harm easier to slip through.
        shown = item.change.p is not None and item.change.p < ALPHA and item.worsening > 0
        if shown and (item.metric in COSTS or item.worsening >= TRADE_PERCENT):
            yield f"{item.metric or item.name} is worse{_by(item)}"


def _by(item: Comparison) -> str:
    return ", from zero" if item.change.percent is None else f" by {abs(item.change.percent):.2f}%"


def _by_place(flaws: Sequence[Flaw]) -> dict[tuple[str, str], list[str]]:
    texts = defaultdict(list)
    for flaw in flaws:
        texts[flaw.arm, flaw.name].append(flaw.text)
    return texts
