"""An upload is all or nothing, durable when this returns, and safe to repeat."""

import gzip
import hashlib
import io
from typing import NamedTuple

import numpy as np
from django.db import connection

from ingest import formats
from ingest.formats.table import Table
from ingest.models import Project, Upload
from ingest.parameters import Parameters, apply_parameters
from ingest.storing import BranchWriter, series_numbers_by_branch


class Receipt(NamedTuple):
    stored: int
    warnings: list[str]
    is_repeat: bool = False


def upload(project: Project, parameters: Parameters, body: bytes) -> Receipt:
    table = apply_parameters(Table.from_report(formats.read(body, parameters.format or None)), parameters)
    digest = _identity(parameters, body)
    stored, warnings = 0, list(table.warnings)
    with project.locked():
        if not _is_first_sight(project, digest):
            return Receipt(0, warnings, is_repeat=True)
        for branch_name, numbers in series_numbers_by_branch(table).items():
            writer = BranchWriter(project, table, branch_name, imported=False)
            if numbers:
                stored += writer.write(np.flatnonzero(np.isin(table.series_index, numbers)))
            warnings += writer.warnings
    return Receipt(stored, warnings)


def _is_first_sight(project: Project, digest: str) -> bool:
    with connection.cursor() as cursor:
        sql = f"INSERT INTO {Upload._meta.db_table} (project_id, digest) VALUES (%s, %s) ON CONFLICT DO NOTHING"
        cursor.execute(sql, [project.id, digest])
        return cursor.rowcount == 1


def _identity(parameters: Parameters, body: bytes) -> str:
    """Leaves out what was not given, so that a parameter added one day does not change old uploads' identity."""
    given = sorted((name, str(value)) for name, value in vars(parameters).items() if value not in ("", None))
    # Gzip notes the time, so the same file packed again has other bytes.
    content = gzip.GzipFile(fileobj=io.BytesIO(body)) if body.startswith(b"\x1f\x8b") else io.BytesIO(body)
    return hashlib.file_digest(content, lambda: hashlib.sha256(repr(given).encode())).hexdigest()
