"""What the commands that run beside the database share."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

import click

from ingest.errors import InputError
from sheriff.cli.exits import CannotTell

MIGRATION_LOCK = int.from_bytes(b"sheriff")

bind_option = click.option("--bind", default="127.0.0.1:8000", show_default=True, metavar="HOST:PORT")
project_option = click.option("--project", required=True, help="The project's name.")


def open_database() -> None:
    """Starts Django and brings the database up to date, so that no command needs another before it."""
    start_django()
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with database_errors(), migration_lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)


def start_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sheriff.settings")
    import django
    from django.core.exceptions import ImproperlyConfigured

    try:
        django.setup()
    except (ImproperlyConfigured, OSError, ValueError) as error:
        raise InputError(f"Sheriff cannot start with these settings: {error}") from error


def database_name() -> str:
    from django.db import connection

    name = connection.settings_dict["NAME"]
    return f"the PostgreSQL database {name}" if connection.vendor == "postgresql" else f"the SQLite file {name}"


@contextmanager
def database_errors() -> Iterator[None]:
    from django.db import OperationalError

    try:
        yield
    except OperationalError as error:
        raise CannotTell(f"The database cannot be used: {error}") from error


@contextmanager
def migration_lock() -> Iterator[None]:
    """Processes that start together take turns to migrate. With PostgreSQL they may be on different machines."""
    from django.conf import settings
    from django.db import connection

    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
    else:
        with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
