"""Writes the database as it was at one moment, and holds up nobody who is using it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader

from abtests.execution.certificates import authority_file
from ingest.bulk import on_postgresql
from ingest.encryption import Secret, credentials_key
from ingest.errors import InputError
from sheriff.backup import archive
from sheriff.backup.tables import applied_migrations, read_batches, secret_columns, tables_after


class Saved(NamedTuple):
    rows: Counter[str]  # By model.
    has_wrong_key: bool  # There are stored credentials, and the key in the file opens none.


def back_up(file: IO[bytes]) -> Saved:
    counts: Counter[str] = Counter()
    opens: set[bool] = set()

    def records(loader: MigrationLoader) -> Iterator[archive.Record]:
        migrations, authority = applied_migrations(loader), authority_file(settings.DATA_DIR)
        authority_key = authority.read_bytes() if authority.exists() else b""
        yield archive.Header(migrations, credentials_key(), authority_key)
        for name, table in tables_after(loader, migrations).items():
            for columns in read_batches(table):
                yield (batch := archive.Batch(name, columns))
                counts[name] += batch.rows
                opens.update(Secret(each).opens() for key in secret_columns(table) for each in columns[key] if each)
        yield archive.End()

    with _snapshot():
        loader = MigrationLoader(connection)
        _check_version(loader)
        archive.write(file, records(loader))
    return Saved(counts, opens == {False})


def _check_version(loader: MigrationLoader) -> None:
    if not loader.applied_migrations:
        raise InputError("This database is not Sheriff's, or is new. Check SHERIFF_DATA_DIR and DATABASE_URL.")
    replaced = {key for migration in loader.disk_migrations.values() for key in migration.replaces}
    if loader.applied_migrations.keys() - loader.disk_migrations.keys() - replaced:
        raise InputError("A newer Sheriff has used this database, and this one would miss tables. Back up with that.")


@contextmanager
def _snapshot() -> Iterator[None]:
    if on_postgresql():
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")  # Django's transactions begin IMMEDIATE, which would stop all writers.
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
