"""Matches each arm's runs with the baseline's, and checks that they can be compared."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from msgspec.structs import replace

from abtests.experiments.model import BASELINE, Case, Run
from abtests.stats.gates import Flaw

Side = dict[str, Run]  # By pair.


@dataclass
class Pairs:
    """One case in one arm, against the baseline."""

    arm: str
    case: Case
    base: list[float] = field(default_factory=list)
    new: list[float] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)  # Why each incomplete pair was dropped.
    mismatches: list[str] = field(default_factory=list)
    baseline_first: int = 0
    baseline_last: int = 0
    base_errors: int = 0
    new_errors: int = 0


def pair_up(runs: Sequence[Run]) -> list[Pairs]:
    sides = _sides(runs)
    arms = [arm for arm in dict.fromkeys(run.arm for run in runs) if arm != BASELINE]
    return [
        _match(arm, case, by_arm.get(BASELINE, {}), by_arm.get(arm, {}))
        for arm in arms
        for case, by_arm in sides.items()
    ]


def gaps(matched: Sequence[Pairs]) -> list[Flaw]:
    """Dropped and incomparable pairs: once for a run, however many metrics it has."""
    flaws = []
    for pairs in matched:
        if pairs.lost or pairs.mismatches:
            name = pairs.case.name
            flaws += [Flaw(pairs.arm, name, f"{name}: {text}") for text in _few(pairs.lost) + _few(pairs.mismatches)]
    return list(dict.fromkeys(flaws))


def errors(matched: Sequence[Pairs]) -> list[Flaw]:
    flaws = {}
    for pairs in matched:
        if pairs.base_errors or pairs.new_errors:
            name = pairs.case.name
            text = f"{name}: {pairs.base_errors} errors in baseline and {pairs.new_errors} in {pairs.arm}"
            flaws[pairs.arm, name] = Flaw(pairs.arm, name, text)
    return list(flaws.values())


def design_warnings(runs: Sequence[Run], matched: Sequence[Pairs]) -> Iterator[str]:
    lopsided = Counter(pairs.arm for pairs in matched if _is_lopsided(pairs))
    for arm in lopsided:
        yield (
            f"The order of baseline and {arm} is not counterbalanced: one mostly ran first, so a machine that "
            "warms up or slows down looks like a change."
        )
    for kind, names in ("machine", {run.machine for run in runs}), ("OS", {run.os for run in runs}):
        if len(names := names - {""}) > 1:
            yield f"The runs are from more than one {kind}: {'; '.join(_few(sorted(names)))}."


def _is_lopsided(pairs: Pairs) -> bool:
    # Dropping a pair can unbalance the rest by one more.
    return abs(pairs.baseline_first - pairs.baseline_last) > 1 + len(pairs.lost) or (
        pairs.baseline_first + pairs.baseline_last > 2 and not (pairs.baseline_first and pairs.baseline_last)
    )


def _sides(runs: Iterable[Run]) -> dict[Case, dict[str, Side]]:
    sides: dict[Case, dict[str, Side]] = defaultdict(lambda: defaultdict(dict))
    repeated = defaultdict(list)
    for run in runs:
        side = sides[run.case][run.arm]
        if run.pair in side:
            repeated[run.case, run.arm, run.pair].append(run)
        else:
            side[run.pair] = run
    for (case, arm, pair), more in repeated.items():
        sides[case][arm][pair] = _averaged([sides[case][arm][pair], *more])
    return sides


def _averaged(samples: Sequence[Run]) -> Run:
    values = []
    for sample in samples:
        if sample.value is None:
            return sample
        values.append(sample.value)
    return replace(samples[0], value=fmean(values), errors=sum(sample.errors for sample in samples))


def _match(arm: str, case: Case, baseline: Side, treatment: Side) -> Pairs:
    pairs = Pairs(arm, case)
    for pair in baseline | treatment:
        old, new = baseline.get(pair), treatment.get(pair)
        pairs.base_errors += old.errors if old else 0
        pairs.new_errors += new.errors if new else 0
        if old is None or new is None or old.value is None or new.value is None:
            for side, run in (BASELINE, old), (arm, new):
                if run is None or run.value is None:
                    why = (run.failure or "failed") if run else "has no result"
                    pairs.lost.append(f"pair {pair} is dropped, because {side} {why}")
            continue
        pairs.base.append(old.value)
        pairs.new.append(new.value)
        if old.machine != new.machine or old.os != new.os:
            pairs.mismatches.append(
                f"pair {pair} is not comparable, because baseline ran on {_host(old)} and {arm} on {_host(new)}"
            )
        if old.order is not None and new.order is not None:
            pairs.baseline_first += old.order < new.order
            pairs.baseline_last += old.order > new.order
    return pairs


def _host(run: Run) -> str:
    return ", ".join(filter(None, (run.machine, run.os))) or "an unnamed machine"


def _few(texts: list[str], most: int = 5) -> list[str]:
    return texts if len(texts) <= most + 1 else [*texts[:most], f"and {len(texts) - most} more"]
