"""Loads a backup into an empty database, all of it or none."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO

from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from abtests.execution.certificates import authority_file, write_private
from abtests.execution.machine import locked
from ingest.bulk import on_postgresql, refresh_statistics
from ingest.encryption import resealed
from ingest.errors import InputError
from sheriff.backup import archive
from sheriff.backup.tables import Migration, Table, applied_migrations, secret_columns, tables_after, write_batch

# Django fills these by itself, so rows in them are nobody's data. The backup's take their place.
GENERATED = ("auth.permission", "contenttypes.contenttype")


def restore(file: IO[bytes]) -> Counter[str]:
    """Returns the number of rows by model. An older backup is loaded into its own tables, and then migrated."""
    records = archive.read(file)
    header = next(records)
    assert isinstance(header, archive.Header)
    executor = MigrationExecutor(connection)
    if not set(header.migrations) <= executor.loader.graph.nodes.keys():
        raise InputError("This backup is from a version of Sheriff that this one does not know. Upgrade Sheriff.")
    if applied := applied_migrations(executor.loader):
        _require_empty(tables_after(executor.loader, applied))
    _require_no_other_authority(header.authority)
    tables = tables_after(executor.loader, header.migrations)
    try:
        _migrate_to(executor, set(header.migrations), set(applied))
        # Checked at the end. While a key is unmatched, SQLite would search the referring tables for each new row.
        with connection.constraint_checks_disabled(), transaction.atomic():
            _make_room(tables)
            counts = _load(tables, records, header.credentials_key)  # type: ignore[arg-type]
            connection.check_constraints()
            _execute(connection.ops.sequence_reset_sql(no_style(), list(tables.values())))
            refresh_statistics(*tables.values())
            _restore_authority(header.authority)  # Last, when the file is known to be whole.
    except (DataError, IntegrityError) as error:
        raise InputError(f"The database refused the backup, and nothing was restored: {error}") from error
    finally:
        call_command("migrate", verbosity=0)
    return counts


def _require_empty(tables: dict[str, Table]) -> None:
    for name, table in tables.items():
        if name not in GENERATED and table._base_manager.exists():
            raise InputError(
                f"This database already holds data ({table._meta.verbose_name_plural}), which a restore never "
                "overwrites. Point SHERIFF_DATA_DIR or DATABASE_URL at an empty one."
            )


def _require_no_other_authority(authority: bytes) -> None:
    path = authority_file(settings.DATA_DIR)
    if authority and path.exists() and path.read_bytes() != authority:
        raise InputError(
            "This data folder has another authority for runners than the backup, and a restore never overwrites. "
            f"Delete {path.parent}, which revokes its certificates, or point SHERIFF_DATA_DIR at a new folder."
        )


def _restore_authority(authority: bytes) -> None:
    if authority:
        path = authority_file(settings.DATA_DIR)
        with locked(path.parent):
            _require_no_other_authority(authority)
            write_private(path, authority)


def _migrate_to(executor: MigrationExecutor, wanted: set[Migration], applied: set[Migration]) -> None:
    in_order = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    steps = {(step.app_label, step.name): step for step, _ in in_order}
    if surplus := [(steps[key], True) for key in reversed(steps) if key in applied - wanted]:
        executor.migrate([], surplus)
    if missing := [(steps[key], False) for key in steps if key in wanted - applied]:
        MigrationExecutor(connection).migrate([], missing)


def _make_room(tables: dict[str, Table]) -> None:
    """Sheriff may be running on this database, so look again once nobody else can write."""
    quoted = {name: connection.ops.quote_name(table._meta.db_table) for name, table in tables.items()}
    if on_postgresql():
        _execute([f"LOCK TABLE {', '.join(quoted.values())} IN EXCLUSIVE MODE"])
    _require_empty(tables)
    _execute(f"DELETE FROM {quoted[name]}" for name in GENERATED)


def _load(tables: dict[str, Table], batches: Iterator[archive.Batch], old_key: bytes) -> Counter[str]:
    counts: Counter[str] = Counter()
    for batch in batches:
        try:
            table, columns = tables[batch.model], batch.columns
            for name in secret_columns(table):
                columns[name] = [resealed(sealed, old_key) for sealed in columns[name]]
            write_batch(table, columns)
        except Exception:
            for _ in batches:  # Damage shows only at the end of the file, and would be the real cause.
                pass
            raise
        counts[batch.model] += batch.rows
    return counts


def _execute(statements: Iterable[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
