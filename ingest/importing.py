"""Loads a history. It stores only the values that are missing, so it can be repeated, resumed or given more."""

from collections.abc import Callable, Iterator

import numpy as np

from ingest import bulk
from ingest.branches import trunk
from ingest.formats.table import Table
from ingest.models import Point, Position, Project, Revision, Run, Series
from ingest.parameters import Parameters, apply_parameters
from ingest.storing import BranchWriter, Rows, series_numbers_by_branch
from ingest.uploads import Receipt

POINTS_PER_TRANSACTION = 50_000


def import_table(
    project: Project, table: Table, parameters: Parameters, on_progress: Callable[[int], None] = lambda rows: None
) -> Receipt:
    """`on_progress` is told how many more rows are done."""
    table = apply_parameters(table, parameters, default_branch=str(trunk(project) or "main"))
    rows_by_series = table.rows_by_series()
    stored, warnings = 0, list(table.warnings)
    for branch_name, numbers in series_numbers_by_branch(table).items():
        with project.locked():
            writer = BranchWriter(project, table, branch_name, imported=True)
        for rows in _chunks([rows_by_series[number] for number in numbers]):
            with project.locked():
                stored += writer.write(rows)
            on_progress(len(rows))
        warnings += writer.warnings
    if stored > POINTS_PER_TRANSACTION:
        bulk.refresh_statistics(Point, Series, Run, Revision, Position)
    return Receipt(stored, warnings)


def _chunks(rows_by_series: list[Rows]) -> Iterator[Rows]:
    """Whole series, so that no worker analyses half a history."""
    chunk, size = [], 0
    for rows in rows_by_series:
        chunk.append(rows)
        size += len(rows)
        if size >= POINTS_PER_TRANSACTION:
            yield np.sort(np.concatenate(chunk))
            chunk, size = [], 0
    if chunk:
        yield np.sort(np.concatenate(chunk))
