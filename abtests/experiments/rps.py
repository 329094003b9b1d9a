"""Reads the folders of titanium-web-proxy's load probe: `manifest.json`, and a CSV of ramp steps for each run.

Its "arm" is a scenario, and so a benchmark here. Its two "sides" are the arms.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Annotated, Literal, NamedTuple

import msgspec

from abtests.experiments.model import BASELINE, Case, Experiment, Run, Settings
from abtests.experiments.sheets import Sheet
from ingest.errors import InputError

MANIFEST_NAME = "manifest.json"
NUMBERS = ("concurrency", "errors", "rps", "p99_ms", "proxy_rss_peak_bytes", "proxy_cpu_avg_pct")


class _Listed(msgspec.Struct, frozen=True):
    pair: int
    side: Literal["baseline", "candidate"]
    rc: int | None = 0
    csv: tuple[str, ...] = ()


class _Manifest(msgspec.Struct):
    runs: list[_Listed]
    pairs: Annotated[int, msgspec.Meta(le=100_000)] = 0
    mode: str = ""
    concurrency: int | str | None = None
    order: str = ""
    warmup_sec: float | None = None
    duration_sec: float | None = None
    cpus: Annotated[float, msgspec.Meta(ge=0)] | None = None


class _Step(NamedTuple):
    concurrency: float | None
    errors: float | None
    rps: float | None
    p99_ms: float | None
    rss_bytes: float | None
    cpu_percent: float | None


Ramps = dict[_Listed, list[_Step]]  # One scenario's steps in each run.


def read_rps(folder: Path, concurrency: int | None = None, cpus: float | None = None) -> Experiment:
    manifest = _read_manifest(folder / MANIFEST_NAME)
    if concurrency is None and str(manifest.concurrency).strip().isdecimal():
        concurrency = int(str(manifest.concurrency))
    cpus = cpus or manifest.cpus
    runs: list[Run] = []
    warnings = []
    for scenario, ramps in _read_ramps(folder, manifest, concurrency).items():
        level = _peak(ramps, BASELINE) or _peak(ramps, "candidate")
        if (other := _peak(ramps, "candidate")) and other != level:
            warnings.append(
                f"{scenario}: the candidate peaks at concurrency {other:g}, but both sides are compared at the "
                f"baseline's peak, {level:g}. --concurrency chooses another."
            )
        runs += _runs(scenario, manifest, ramps, level, cpus)
    if not cpus and any(run.case.metric == "cpu_us_per_req" for run in runs):
        warnings.append("Neither --cpus nor the manifest counts the CPUs: CPU time is per CPU. Percentages hold.")
    if not runs:
        warnings.append("No run in the manifest succeeded with results.")
    finished = len({listed.pair for listed in manifest.runs}) >= manifest.pairs
    title = _title(folder, manifest, concurrency, cpus)
    return Experiment(title, tuple(runs), Settings(test="t"), finished=finished, warnings=tuple(warnings))


def _read_manifest(path: Path) -> _Manifest:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=_Manifest, strict=False)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise InputError(f"{path} is not an rps manifest: {error}") from error


def _read_ramps(folder: Path, manifest: _Manifest, concurrency: int | None) -> dict[str, Ramps]:
    scenarios: dict[str, Ramps] = defaultdict(lambda: defaultdict(list))
    levels = set()
    for listed in manifest.runs:
        for name in listed.csv if listed.rc == 0 else ():
            sheet = Sheet(folder / name.replace("\\", "/"), ("arm", "concurrency", "errors", "rps"), NUMBERS)
            for scenario, *numbers in zip(sheet.texts("arm"), *map(sheet.numbers, NUMBERS), strict=True):
                step = _Step._make(numbers)
                levels.add(step.concurrency or 0)
                if concurrency in (None, step.concurrency):
                    scenarios[scenario][listed].append(step)
    if levels and not scenarios:
        known = ", ".join(f"{level:g}" for level in sorted(levels))
        raise InputError(f"{folder} has no rows at concurrency {concurrency}, only at {known}.")
    return scenarios


def _peak(ramps: Ramps, side: str) -> float | None:
    """The concurrency at which a side typically serves most. One level for all runs keeps like with like."""
    rates = defaultdict(list)
    for listed, steps in ramps.items():
        for step in steps if listed.side == side else ():
            rates[step.concurrency].append(step.rps or 0)
    return max(rates, key=lambda level: median(rates[level]), default=None)


def _runs(scenario: str, manifest: _Manifest, ramps: Ramps, level: float | None, cpus: float | None) -> Iterator[Run]:
    cases = (
        Case(scenario, "rps", "req/s", lower_is_better=False),
        Case(scenario, "cpu_us_per_req", "µs" if cpus else "µs per CPU"),
        Case(scenario, "rss_mb"),
        Case(scenario, "p99_ms", "ms"),
    )
    measured = {}
    for listed, steps in ramps.items():
        if at_level := [step for step in steps if step.concurrency == level]:
            measured[listed] = _measures(max(at_level, key=lambda step: step.rps or 0), cpus or 1)
    for index, case in enumerate(cases):
        if all(values[index] is None for values in measured.values()):
            continue  # An optional column.
        for order, listed in enumerate(manifest.runs):
            value, failure = None, ""
            if listed.rc != 0:
                failure = f"exited with status {listed.rc}"
            elif listed not in measured:
                failure = f"has no row at concurrency {level or 0:g}"
            elif (found := measured[listed][index]) is None or (found == 0 and listed.side == BASELINE):
                failure = f"has no {case.metric}"
            else:
                value = found
            errors = int(sum(step.errors or 0 for step in ramps.get(listed, ())))
            yield Run(listed.side, str(listed.pair), case, value, failure, errors, order)


def _measures(step: _Step, cpus: float) -> tuple[float | None, ...]:
    cpu = step.cpu_percent / 100 * cpus / step.rps * 1e6 if step.rps and step.cpu_percent is not None else None
    return step.rps or 0.0, cpu, None if step.rss_bytes is None else step.rss_bytes / 2**20, step.p99_ms


def _title(folder: Path, manifest: _Manifest, concurrency: int | None, cpus: float | None) -> str:
    settings = {
        "mode": manifest.mode,
        "concurrency": concurrency or manifest.concurrency,
        "order": manifest.order,
        "warm-up": manifest.warmup_sec and f"{manifest.warmup_sec:g} s",
        "duration": manifest.duration_sec and f"{manifest.duration_sec:g} s",
        "CPUs": cpus and f"{cpus:g}",
    }
    details = ", ".join(f"{name} {value}" for name, value in settings.items() if value)
    return f"{folder.resolve().name} ({details})" if details else folder.resolve().name
