"""Finds or makes the series that benchmarks belong to. Call it inside the project's lock."""

import json
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

from ingest import bulk
from ingest.formats import limits, units
from ingest.formats.results import Alerting, Benchmark
from ingest.models import Branch, Series
from ingest.pending import owe_analysis

NO_WISHES = Alerting()


class Stored(NamedTuple):
    id: int
    unit: str


class Description(NamedTuple):
    """The fields that follow the latest upload. The first two bear on detection."""

    lower_is_better: bool
    alerting_json: str
    suite: str
    part_of: str
    retired: bool = False


def series_key(name: str, metric: str, platform: str, options: str, unit: str) -> int:
    identity = "\0".join((name, metric, platform, options, units.kind_of(unit)))
    return int.from_bytes(blake2b(identity.encode(), digest_size=8).digest(), signed=True)


def resolve_series(
    branch: Branch, benchmarks: Sequence[Benchmark], suites: Sequence[str], warnings: list[str], redescribe: bool
) -> list[Stored]:
    """The series of each benchmark. Only with `redescribe` do known series take the benchmarks' settings."""
    if renames := dict(bulk.fetch('SELECT "old", "new" FROM ingest_rename WHERE project_id = %s', branch.project_id)):
        benchmarks = [
            each._replace(name=renames.get(each.name, each.name), part_of=renames.get(each.part_of, each.part_of))
            for each in benchmarks
        ]
    keys = [series_key(each.name, each.metric, each.platform, each.options, each.unit) for each in benchmarks]
    wanted = dict(zip(keys, zip(benchmarks, suites, strict=True), strict=True))
    stored, edited, unsettled = {}, [], []
    sql = f"SELECT key, id, unit, {', '.join(Description._fields)} FROM ingest_series WHERE branch_id = %s"
    for row in bulk.fetch(f"{sql} AND {bulk.is_any('key')}", branch.id, bulk.as_array(wanted)):
        stored[row[0]] = Stored(row[1], row[2])
        if redescribe and (description := _describe(*wanted[row[0]], row[2])) != row[3:]:
            edited.append(Series(id=row[1], **description._asdict()))
            if description[:2] != row[3:5]:
                unsettled.append(row[1])
    bulk.update(edited, Description._fields)
    if unsettled:
        owe_analysis(Series.objects.filter(id__any=unsettled))
    if new := {key: wanted[key] for key in wanted if key not in stored}:
        warnings += _fresh_start_warnings(branch, [benchmark for benchmark, _ in new.values()])
        stored |= _create(branch, new)
    return [stored[key] for key in keys]


def _describe(benchmark: Benchmark, suite: str, series_unit: str) -> Description:
    alerting, wishes = benchmark.alerting, ""
    if alerting != NO_WISHES:
        if alerting.absolute and alerting.threshold:
            alerting = alerting._replace(threshold=units.convert(alerting.threshold, benchmark.unit, series_unit))
        wishes = json.dumps(alerting._asdict())
    return Description(benchmark.lower_is_better, wishes, suite, benchmark.part_of)


def _create(branch: Branch, new: dict[int, tuple[Benchmark, str]]) -> dict[int, Stored]:
    descriptions = [_describe(benchmark, suite, benchmark.unit) for benchmark, suite in new.values()]
    columns = dict(zip(Description._fields, map(list, zip(*descriptions, strict=True)), strict=True))
    for field in ("name", "metric", "platform", "options", "unit"):
        columns[field] = [getattr(benchmark, field) for benchmark, _ in new.values()]
    ids = bulk.create(Series, len(new), branch_id=branch.id, key=list(new), **columns)
    return dict(zip(new, map(Stored, ids, columns["unit"]), strict=True))


def _fresh_start_warnings(branch: Branch, new: list[Benchmark]) -> list[str]:
    """For benchmarks that were likely meant to continue a series, such as one that was imported without a platform."""
    namesakes = branch.series.filter(name__any={benchmark.name for benchmark in new})
    units_of = {row[:4]: row[4] for row in namesakes.values_list("name", "metric", "platform", "options", "unit")}
    warnings = []
    for each in new:
        if (unit := units_of.get((each.name, each.metric, each.platform, each.options))) is not None:
            warnings.append(f"{each.name} starts a new series: its unit {each.unit!r} does not convert to {unit!r}.")
        elif (each.name, "", "", "") in units_of:
            traits = " ".join(filter(None, (each.metric, each.platform, each.options)))
            warnings.append(f"{each.name} starts a new series as {traits!r}, beside one with no metric or platform.")
    return warnings[: limits.MAX_WARNINGS]
