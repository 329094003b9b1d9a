"""Moves many rows in and out of PostgreSQL or SQLite without building a model for each."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat
from operator import attrgetter
from typing import Any

import numpy as np
import orjson
from django.db import connection, models
from numpy.typing import NDArray

PLAIN_FIELDS = (models.IntegerField, models.FloatField, models.TextField, models.CharField, models.BooleanField)
COPY_HEADER_BYTES = 19


def on_postgresql() -> bool:
    return connection.vendor == "postgresql"


@models.ForeignObject.register_lookup
@models.Field.register_lookup
class AnyOf(models.Lookup):
    """`field__any=values` is `field__in` with the whole list in one parameter: quicker, and without SQLite's limit."""

    lookup_name = "any"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        column, params = self.process_lhs(compiler, connection)
        return is_any(column), [*params, as_array(self.rhs)]


def is_any(column: str) -> str:
    """SQL that takes one parameter, made by `as_array`."""
    return f"{column} = ANY(%s)" if on_postgresql() else f"{column} IN (SELECT value FROM json_each(%s))"


def as_array(values: Iterable[Any]) -> Any:
    values = list(values)
    if not on_postgresql():
        return json.dumps(values)
    return values if values and isinstance(values[0], str) else "{" + ",".join(map(str, values)) + "}"


def as_table(rows: Sequence[Sequence[int]]) -> str:
    """A query that gives these rows, at least one. Joined to thousands of VALUES, PostgreSQL reads a whole table."""
    if not on_postgresql():
        return "VALUES " + ", ".join(f"({', '.join(map(str, row))})" for row in rows)
    columns = ", ".join(f"'{as_array(column)}'::int[]" for column in zip(*rows, strict=True))
    return f"SELECT * FROM unnest({columns})"


def fetch(sql: str, *params: Any) -> list[tuple[Any, ...]]:
    """For the lookups that every upload makes: the ORM takes longer to build each than the database to answer it."""
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def insert(model: type[models.Model], count: int, /, **columns: Any) -> None:
    """Inserts `count` rows. A column is a list, or one value for all rows; one left out gets its default."""
    if not count:
        return
    fields = _given_fields(model)
    rows = zip(*(_column(field, _given(field, columns), count) for field in fields), strict=True)
    target = f"{model._meta.db_table} ({_names(fields)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if on_postgresql():
            text = io.StringIO()
            csv.writer(text).writerows(rows)
            text.seek(0)
            never_null = _names(field for field in fields if not field.null)
            cursor.copy_expert(f"COPY {target} FROM STDIN (FORMAT csv, FORCE_NOT_NULL ({never_null}))", text)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})", list(rows))


def create(model: type[models.Model], count: int, /, **columns: Any) -> list[int]:
    """Like `insert`, but returns the rows' ids, which COPY cannot. Call it inside a transaction."""
    if not count:
        return []
    with connection.cursor() as cursor:
        if not on_postgresql():
            insert(model, count, **columns)
            (last,) = cursor.execute("SELECT last_insert_rowid()").fetchone()
            return list(range(last - count + 1, last + 1))  # SQLite has one writer at a time.
        fields, table = _given_fields(model), model._meta.db_table
        given = [_given(field, columns) for field in fields]
        rows = zip(*(each if isinstance(each, list) else repeat(each, count) for each in given), strict=True)
        cursor.execute(
            f"INSERT INTO {table} ({_names(fields)}) SELECT {_names(fields)}"
            f" FROM json_populate_recordset(NULL::{table}, %s) RETURNING id",
            [_records(fields, rows)],
        )
        return [id for (id,) in cursor.fetchall()]


def save_new(rows: Sequence[models.Model]) -> None:
    """Stores new rows of one model and gives them their ids, several times quicker than `bulk_create`."""
    if rows:
        model = type(rows[0])
        columns = {field.attname: [field.pre_save(row, True) for row in rows] for field in _given_fields(model)}
        for row, id in zip(rows, create(model, len(rows), **columns), strict=True):
            row.pk, row._state.adding = id, False


@cache
def _given_fields(model: type[models.Model]) -> list[models.Field]:
    return [field for field in model._meta.concrete_fields if not field.db_returning]


def _given(field: models.Field, columns: dict[str, Any]) -> Any:
    return columns[field.attname] if field.attname in columns else field.get_default()


def _names(fields: Iterable[models.Field]) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)


def _records(fields: Sequence[models.Field], rows: Iterable[Iterable[Any]]) -> str:
    names = [field.column for field in fields]
    return orjson.dumps(
        [dict(zip(names, row, strict=True)) for row in rows], option=orjson.OPT_SERIALIZE_NUMPY
    ).decode()


def _column(field: models.Field, given: Any, count: int) -> Iterable[Any]:
    if not isinstance(given, list):
        return repeat(_cell(field, given), count)
    if field.is_relation or isinstance(field, PLAIN_FIELDS):
        return given
    if isinstance(field, models.BinaryField):
        return [value and "\\x" + value.hex() for value in given] if on_postgresql() else given
    return [_cell(field, value) for value in given]


def _cell(field: models.Field, value: Any) -> Any:
    if value is None:
        return None
    return json.dumps(value) if isinstance(field, models.JSONField) else field.get_db_prep_value(value, connection)


def update(rows: Sequence[models.Model], names: Iterable[str]) -> None:
    """Saves some fields of many rows. Django's `bulk_update` takes seconds to build its SQL for a thousand."""
    if not rows:
        return
    meta = rows[0]._meta
    names = set(names)
    fields = [field for field in meta.concrete_fields if field.attname in names or field.name in names]
    with connection.cursor() as cursor:
        if on_postgresql():
            values = map(attrgetter(*(field.attname for field in (*fields, meta.pk))), rows)
            assignments = ", ".join(f'"{field.column}" = new."{field.column}"' for field in fields)
            cursor.execute(
                f"UPDATE {meta.db_table} old SET {assignments} FROM json_populate_recordset(NULL::{meta.db_table}, %s)"
                f" new WHERE old.{meta.pk.column} = new.{meta.pk.column}",
                [_records([*fields, meta.pk], values)],
            )
        else:
            assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
            columns = [_column(field, [getattr(row, field.attname) for row in rows], 0) for field in (*fields, meta.pk)]
            sql = f"UPDATE {meta.db_table} SET {assignments} WHERE {meta.pk.column} = %s"
            cursor.executemany(sql, list(zip(*columns, strict=True)))


def fetch_array(sql: str, columns: Sequence[tuple[str, str]]) -> NDArray[Any]:
    """The rows of a query without parameters or nulls. Each column is a name and "i4" or "f8", its type in SQL."""
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if not on_postgresql():
            return np.fromiter(cursor.execute(sql), dtype=list(columns))
        data = io.BytesIO()
        cursor.copy_expert(f"COPY ({sql}) TO STDOUT (FORMAT binary)", data)
    # Each row is a count of fields, then a length and a big-endian value for each.
    layout = [("fields", ">i2")]
    for name, kind in columns:
        layout += [(f"{name} length", ">i4"), (name, f">{kind}")]
    rows = np.frombuffer(data.getbuffer()[COPY_HEADER_BYTES:-2], dtype=layout)
    return rows[[name for name, _ in columns]].astype(list(columns))


def refresh_statistics(*tables: type[models.Model]) -> None:
    """After a large load, PostgreSQL's planner would take the tables for empty until autovacuum comes by."""
    if on_postgresql():
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(model._meta.db_table for model in tables)}")
