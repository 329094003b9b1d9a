"""Compares two result files, in any format that Sheriff reads. Their runs are not paired."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from abtests.experiments.analysis import Analysis, apply_gate
from abtests.experiments.model import Settings
from abtests.stats.comparisons import Comparison, worst_first
from abtests.stats.gates import Flaw
from abtests.stats.verdicts import Rules, compare_unpaired
from ingest.errors import InputError
from ingest.formats import read_path, units
from ingest.formats.results import Result

ARM = "new"


class _Key(NamedTuple):
    name: str
    metric: str
    kind: str
    variant: str  # Platform and options, where a file has several.


def compare_files(base: Path, new: Path, settings: Settings, format: str | None = None) -> Analysis:
    warnings: list[str] = []
    old_results, new_results = _read(base, format, warnings), _read(new, format, warnings)
    varied = _names_with_variants(old_results) | _names_with_variants(new_results)
    before, after = _grouped(old_results, varied), _grouped(new_results, varied)
    keys = [key for key in before if key in after]
    sides = [_values(before[key], after[key]) for key in keys]
    benchmarks = [before[key][0].benchmark for key in keys]
    changes = compare_unpaired(
        [side[0] for side in sides],
        [side[1] for side in sides],
        [benchmark.lower_is_better for benchmark in benchmarks],
        Rules(settings.threshold),
    )
    comparisons = worst_first(
        [
            Comparison(ARM, _name(key), key.metric, benchmark.unit, benchmark.lower_is_better, *side, change)
            for key, benchmark, side, change in zip(keys, benchmarks, sides, changes, strict=True)
        ]
    )
    # A benchmark that is gone may have crashed. One that is new has nothing to be worse than.
    gaps = [Flaw("", "", f"{_label(key)} is missing from {new}") for key in before if key not in after]
    if added := [_label(key) for key in after if key not in before]:
        more = f" and {len(added) - 10} more" if len(added) > 10 else ""
        warnings.append(f"Only in {new}: {', '.join(added[:10])}{more}.")
    warnings += _unlike(old_results, new_results)
    gates = apply_gate(settings, comparisons, gaps)
    return Analysis(f"{new.name} against {base.name}", settings, comparisons, gates, warnings, paired=False)


def _read(path: Path, format: str | None, warnings: list[str]) -> list[Result]:
    try:
        report = read_path(path, format)
        results = [result for result in report.results if not result.excluded]
    except InputError as error:
        raise InputError(str(error) if str(path) in str(error) else f"{path}: {error}") from error
    warnings += [f"{path}: {warning}" for warning in report.warnings]
    if len(revisions := {result.run.revision for result in results}) > 1:
        warnings.append(f"{path} has {len(revisions)} revisions. Their results count as runs of one.")
    return results


def _names_with_variants(results: Sequence[Result]) -> set[str]:
    variants = {(benchmark.name, benchmark.platform, benchmark.options) for benchmark, *_ in results}
    return {name for name, count in Counter(variant[0] for variant in variants).items() if count > 1}


def _grouped(results: Sequence[Result], varied: set[str]) -> dict[_Key, list[Result]]:
    by_benchmark = defaultdict(list)
    for result in results:
        by_benchmark[result.benchmark].append(result)
    groups: dict[_Key, list[Result]] = defaultdict(list)
    for benchmark, found in by_benchmark.items():
        variant = f"{benchmark.platform} {benchmark.options}".strip() if benchmark.name in varied else ""
        groups[_Key(benchmark.name, benchmark.metric, units.kind_of(benchmark.unit), variant)] += found
    return groups


def _values(before: list[Result], after: list[Result]) -> tuple[list[float], list[float]]:
    """Whole runs where both sides have several, as only they show the noise between runs. Otherwise samples."""
    by_run, unit = len(before) > 1 and len(after) > 1, before[0].benchmark.unit
    old, new = (
        [
            value if result.benchmark.unit == unit else units.convert(value, result.benchmark.unit, unit)
            for result in side
            for value in (() if by_run else result.samples) or (result.value,)
        ]
        for side in (before, after)
    )
    return old, new


def _unlike(before: Sequence[Result], after: Sequence[Result]) -> Iterator[str]:
    for what, old, new in zip(
        ("machines", "platforms", "options"), _conditions(before), _conditions(after), strict=True
    ):
        if old and new and old != new:
            yield f"The files come from different {what}, which may be the cause of any change: {old} against {new}."


def _conditions(results: Sequence[Result]) -> list[str]:
    found = {(result.run.machine, result.benchmark.platform, result.benchmark.options) for result in results}
    return [", ".join(sorted({texts[index] for texts in found} - {""})) for index in range(3)]


def _name(key: _Key) -> str:
    return f"{key.name} [{key.variant}]" if key.variant else key.name


def _label(key: _Key) -> str:
    return f"{_name(key)} {key.metric}".strip()
