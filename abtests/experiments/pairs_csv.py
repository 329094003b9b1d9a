"""Reads a CSV of `pair,arm,benchmark,value[,unit]`, in which an empty value is a failed run."""

from collections import defaultdict
from pathlib import Path

from abtests.experiments.model import BASELINE, Case, Experiment, Run
from abtests.experiments.sheets import Sheet
from ingest.errors import InputError
from ingest.formats import units
from ingest.formats.spreadsheet.records import benchmark_of

REQUIRED = ("pair", "arm", "benchmark", "value")


def read_pairs_csv(path: Path) -> Experiment:
    sheet = Sheet(path, REQUIRED, numeric=["value"])
    for column in ("pair", "arm", "benchmark"):
        if "" in (cells := sheet.texts(column)):
            raise sheet.fault(sheet.lines[cells.index("")], f"the {column} is empty")
    arms = _arms(sheet)
    cases, values = _cases_and_values(sheet, arms)
    columns = arms, sheet.texts("pair"), cases, values, sheet.numbers("order"), *map(sheet.texts, ("machine", "os"))
    runs = tuple(
        Run(arm, pair, case, value, order=order, machine=machine, os=os)
        for arm, pair, case, value, order, machine, os in zip(*columns, strict=True)
    )
    warnings = []
    if repeats := len(runs) - len({(run.arm, run.pair, run.case) for run in runs}):
        warnings.append(f"{repeats} rows repeat a pair, arm and benchmark. They count as samples, and are averaged.")
    return Experiment(path.name, runs, warnings=tuple(warnings))


def _arms(sheet: Sheet) -> list[str]:
    """Each row's arm, without `AB_`, and as first spelled."""
    cells, spellings, names = sheet.texts("arm"), {BASELINE: BASELINE}, {}
    for cell in dict.fromkeys(cells):
        name = cell.removeprefix("AB_")
        names[cell] = spellings.setdefault(name.casefold(), name)
    found = list(dict.fromkeys(names.values()))
    if BASELINE not in found or len(found) < 2:
        has = ", ".join(map(repr, found[:10])) or "no rows"
        raise InputError(f"{sheet.path} needs the arm '{BASELINE}' and at least one other, but has {has}.")
    return [names[cell] for cell in cells]


def _cases_and_values(sheet: Sheet, arms: list[str]) -> tuple[list[Case], list[float | None]]:
    configuration = next(filter(sheet.has, ("configuration", "run_config", "config")), "")
    groups = [_shared(sheet.texts(column), arms) for column in ("workload", "build", configuration)]
    keys = list(zip(sheet.texts("benchmark"), sheet.texts("metric"), *groups, strict=True))
    row_units, values = sheet.texts("unit"), sheet.numbers("value")
    # A failed run's row often leaves the rest blank, so the first cell that is filled in speaks for the benchmark.
    unit_of, flag_of = (
        {key: cell for key, cell in zip(reversed(keys), reversed(cells), strict=True) if cell}
        for cells in (row_units, sheet.texts("lower_is_better"))
    )
    cases: dict[tuple[str, ...], Case] = {}
    for row, (key, unit, value) in enumerate(zip(keys, row_units, values, strict=True)):
        try:
            if (case := cases.get(key)) is None:
                case = cases[key] = _case(key, unit_of.get(key, ""), flag_of.get(key))
            if unit and unit != case.unit and value is not None:
                values[row] = units.convert(value, unit, case.unit)
        except ValueError as error:
            raise sheet.fault(sheet.lines[row], str(error)) from error
    return [cases[key] for key in keys], values


def _case(key: tuple[str, ...], unit: str, flag: str | None) -> Case:
    benchmark, metric, workload, build, configuration = key
    lower_is_better = units.direction(unit, metric) is not False
    if flag:
        lower_is_better = benchmark_of({"lower_is_better": flag}).lower_is_better
    return Case(benchmark, metric, unit, lower_is_better, workload, build, configuration)


def _shared(cells: list[str], arms: list[str]) -> list[str]:
    """A column to group by, unless each arm has one value of its own: then it is what the arms compare."""
    seen = defaultdict(set)
    for arm, cell in set(zip(arms, cells, strict=True)):
        seen[arm].add(cell)
    names_the_arm = all(len(found) == 1 for found in seen.values()) and len(set(cells)) > 1
    return [""] * len(cells) if names_the_arm else cells
