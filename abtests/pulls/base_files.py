"""Reads the results of a base that was measured in the change's own job. They join no series."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from abtests.comparing.loading import load_revision
from abtests.comparing.model import FileRuns
from abtests.comparing.places import Place
from ingest import formats
from ingest.errors import InputError
from ingest.formats import units
from ingest.formats.table import Table
from ingest.parameters import Parameters, apply_parameters
from ingest.series import series_key

MOST_SAMPLES = 100


def read_base_files(
    new: Place, files: Sequence[tuple[str, bytes]], parameters: Parameters, warnings: list[str]
) -> list[FileRuns]:
    """Each file is a name and its bytes. Its benchmarks get the keys of the new revision's series."""
    fresh = load_revision(new)
    namesakes = defaultdict(list)
    for key, runs in fresh.runs.items():
        namesakes[runs.series.name, runs.series.metric, units.kind_of(runs.series.unit)].append(key)
    renames = dict(new.branch.project.renames.values_list("old", "new"))
    found: dict[tuple[int, str], FileRuns] = {}
    for file_name, body in files:
        table = _read(file_name, body, parameters)
        warnings += [f"{file_name}: {warning}" for warning in table.warnings]
        benchmarks = [each.benchmark for each in table.series]
        names = [renames.get(each.name, each.name) for each in benchmarks]
        own_keys = [
            series_key(name, each.metric, each.platform, each.options, each.unit)
            for name, each in zip(names, benchmarks, strict=True)
        ]
        taken = set(own_keys)
        columns = table.series_index.tolist(), table.run_index.tolist(), table.values.tolist()
        for row, (number, run, value) in enumerate(zip(*columns, strict=True)):
            if row in table.excluded:
                continue
            benchmark, name, key = benchmarks[number], names[number], own_keys[number]
            if key not in fresh.runs:  # The upload may have been given a platform that the file does not name.
                others = namesakes[name, benchmark.metric, units.kind_of(benchmark.unit)]
                if len(others := [other for other in others if other not in taken]) > 1:
                    raise InputError(f"{file_name}: {name} ran on several platforms; give --platform and --options")
                key = others[0] if others else key
            machine = table.runs[run].machine
            if not machine and key in fresh.runs:
                machine = fresh.machines[fresh.runs[key].machines[-1]]
            own = found.setdefault(
                (key, machine), FileRuns(key, name, benchmark.metric, benchmark.unit, machine, [], [])
            )
            own.values.append(units.convert(value, benchmark.unit, own.unit))
            if not own.samples and (samples := table.samples.get(row)):
                factor = units.factor(benchmark.unit, own.unit)
                own.samples.extend(sample * factor for sample in samples[:: 1 + len(samples) // MOST_SAMPLES])
    return list(found.values())


def _read(name: str, body: bytes, parameters: Parameters) -> Table:
    try:
        table = Table.from_report(formats.read(body, parameters.format or None))
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
    if len(revisions := {run.revision for run in table.runs}) > 1:
        raise InputError(f"{name}: it has results of {len(revisions):,} revisions, and a base is one")
    return apply_parameters(table, replace(parameters, branch="base", revision="base"))
