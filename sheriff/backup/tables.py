"""Finds the tables, and moves their rows in a form that is the same for both databases."""

import io
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from django.db import connection, models
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Cast

from ingest.bulk import PLAIN_FIELDS, on_postgresql
from ingest.encryption import SecretField

Migration = tuple[str, str]
Table = type[models.Model]
Columns = dict[str, list[Any]]

# A session's key signs its holder in, so none goes into a file. Failed sign-ins are forgotten within minutes.
LEFT_OUT = {"sessions.session", "sheriff.passwordattempt"}
BATCH_ROWS, TEXT_BATCH_ROWS = 10_000, 500  # A row with text can be large.
COPY_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


def tables_after(loader: MigrationLoader, migrations: Iterable[Migration]) -> dict[str, Table]:
    """Every app's models as these migrations leave them, which need not be as today's code has them."""
    found = loader.project_state(list(migrations)).apps.get_models(include_auto_created=True)
    stored = (model for model in found if model._meta.managed and not model._meta.proxy)
    return {model._meta.label_lower: model for model in stored if model._meta.label_lower not in LEFT_OUT}


def applied_migrations(loader: MigrationLoader) -> list[Migration]:
    return [key for key in loader.graph.nodes if key in loader.applied_migrations]


def secret_columns(table: Table) -> list[str]:
    return [field.attname for field in table._meta.local_concrete_fields if isinstance(field, SecretField)]


def read_batches(table: Table) -> Iterator[Columns]:
    fields = table._meta.local_concrete_fields
    # JSON travels as text, which keeps its null apart from SQL's.
    selected = [Cast(f.attname, models.TextField()) if isinstance(f, models.JSONField) else f.attname for f in fields]
    has_text = any(isinstance(field, models.TextField | models.JSONField) for field in fields)
    size = TEXT_BATCH_ROWS if has_text else BATCH_ROWS
    rows = table._base_manager.order_by().values_list(*selected).iterator(size)
    while batch := list(islice(rows, size)):
        yield {
            field.attname: list(values if _is_plain(field) else map(field.get_prep_value, values))
            for field, values in zip(fields, zip(*batch, strict=True), strict=True)
        }


def write_batch(table: Table, columns: Columns) -> None:
    fields = table._meta.local_concrete_fields
    values = [_for_database(field, columns[field.attname]) for field in fields]
    quote = connection.ops.quote_name
    target = f"{quote(table._meta.db_table)} ({', '.join(quote(str(field.column)) for field in fields)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if on_postgresql():
            lines = map("\t".join, zip(*(map(_copy_text, column) for column in values), strict=True))
            cursor.copy_expert(f"COPY {target} FROM STDIN", io.StringIO("\n".join(lines) + "\n"))
        else:
            marks = ", ".join(["%s"] * len(fields))
            cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", list(zip(*values, strict=True)))


def _is_plain(field: models.Field) -> bool:
    return field.is_relation or isinstance(field, (*PLAIN_FIELDS, models.BinaryField, models.JSONField))


def _for_database(field: models.Field, values: list[Any]) -> list[Any]:
    if _is_plain(field):
        return values
    return [None if value is None else field.get_db_prep_save(field.to_python(value), connection) for value in values]


def _copy_text(value: Any) -> str:
    if value is None:
        return r"\N"
    if isinstance(value, str):
        return value.translate(COPY_ESCAPES)
    return rf"\\x{value.hex()}" if isinstance(value, bytes) else str(value)
