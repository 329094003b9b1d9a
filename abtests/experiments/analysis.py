"""From an experiment's runs to verdicts, gates and warnings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from abtests.experiments import pairing
from abtests.experiments.model import NULL_ARM, Experiment, Settings
from abtests.stats.comparisons import Comparison, worst_first
from abtests.stats.gates import Flaw, Gate, Outcome, keep_gates, regression_gate
from abtests.stats.verdicts import ALPHA, Rules, compare_paired, least_pairs_for_ranks


@dataclass(frozen=True)
class Analysis:
    """All that a report shows."""

    title: str
    settings: Settings
    comparisons: Sequence[Comparison]  # Worst first, with the null arm's last.
    gates: Sequence[Gate]
    warnings: Sequence[str] = ()
    paired: bool = True
    looks: int = 1
    arms: dict[str, str] = field(default_factory=dict)

    @property
    def outcome(self) -> Outcome:
        outcomes = {gate.outcome for gate in self.gates}
        return "fail" if "fail" in outcomes else "cannot_tell" if "cannot_tell" in outcomes else "pass"


def analyse(experiment: Experiment) -> Analysis:
    matched = pairing.pair_up(experiment.runs)
    # The null arm is a family of its own: it checks the method, and must neither fail the gate nor dilute it.
    real = _compare([pairs for pairs in matched if pairs.arm != NULL_ARM], experiment.rules)
    null = _compare([pairs for pairs in matched if pairs.arm == NULL_ARM], experiment.rules)
    gaps, errors = pairing.gaps(matched), pairing.errors(matched)
    if not experiment.finished:
        gaps.append(Flaw("", "", "the experiment stopped before all its pairs had run"))
    # With only the null arm, the experiment is an A/A test, and is judged as one.
    gates = apply_gate(experiment.settings, real or null, gaps, errors)
    said = {reason for gate in gates for reason in gate.reasons}
    warnings = [
        *experiment.warnings,
        *(flaw.text for flaw in gaps + errors if flaw.text not in said),
        *pairing.design_warnings(experiment.runs, matched),
        *_power_warnings(real or null, experiment.rules),
        *_null_warnings(null),
    ]
    return Analysis(
        title=experiment.title,
        settings=experiment.settings,
        comparisons=real + null,
        gates=gates,
        warnings=list(dict.fromkeys(warnings)),
        looks=experiment.rules.looks,
        arms=experiment.arms,
    )


def apply_gate(
    settings: Settings, comparisons: Sequence[Comparison], gaps: Sequence[Flaw], errors: Sequence[Flaw] = ()
) -> list[Gate]:
    if settings.gate == "keep":
        return keep_gates(comparisons, gaps, errors, min_gain=settings.min_gain)
    # A failed baseline run is a gap in every arm.
    return [regression_gate(comparisons, list({gap.text: gap for gap in gaps}.values()), strict=settings.strict)]


def _compare(matched: Sequence[pairing.Pairs], rules: Rules) -> list[Comparison]:
    changes = compare_paired(
        [pairs.base for pairs in matched],
        [pairs.new for pairs in matched],
        [pairs.case.lower_is_better for pairs in matched],
        rules,
    )
    comparisons = []
    for pairs, change in zip(matched, changes, strict=True):
        if pairs.mismatches:
            change = change._replace(verdict="inconclusive", significant=False, pairs_needed=None)
        case = pairs.case
        comparisons.append(
            Comparison(
                pairs.arm, case.name, case.metric, case.unit, case.lower_is_better, pairs.base, pairs.new, change
            )
        )
    return worst_first(comparisons)


def _power_warnings(comparisons: Sequence[Comparison], rules: Rules) -> Iterator[str]:
    tested = [item.change for item in comparisons if item.change.pairs > 1]
    if rules.test != "wilcoxon" or not tested:
        return
    fewest, least = min(change.pairs for change in tested), least_pairs_for_ranks(len(tested), rules.looks)
    if fewest < least:
        among = f" to single out one of {len(tested)} results" if len(tested) > 1 else ""
        yield (
            f"The Wilcoxon test cannot reach significance with so few pairs: with {fewest}, p is {2 / 2**fewest:.2g} "
            f"at best, and it takes {least}{among}. Run more pairs, or use the default test."
        )
    if short := [change.confidence for change in tested if 0 < change.confidence < 1 - ALPHA]:
        yield f"The confidence of {len(short)} of the intervals is below 95%, down to {min(short):.1%}."


def _null_warnings(null: Sequence[Comparison]) -> Iterator[str]:
    for item in null:
        if item.change.verdict in ("better", "worse"):
            by = "" if item.change.percent is None else f" by {item.change.percent:+.1f}%"
            yield (
                f"The null arm differs from the baseline{by} in {item.label}, though it is a copy. "
                "Something other than the arms moves this result: distrust changes of that size."
            )
