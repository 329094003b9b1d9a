"""What the commands that run beside the database share."""

import fcntl
import gc
import os

import click

bind_option = click.option("--bind", default="127.0.0.1:8000", show_default=True, metavar="HOST:PORT")
project_option = click.option("--project", required=True, help="The project's name.")


def open_database() -> None:
    """Starts Django and brings the database up to date, so that no command needs another before it."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sheriff.settings")
    import django
    from django.conf import settings
    from django.core.management import call_command
    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor

    from sheriff.cli.exits import CannotTell

    django.setup()
    # Uploads and analyses make many objects and no garbage, and the default collects after every 700.
    gc.set_threshold(50_000, 20, 20)
    try:
        with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0)
    except OperationalError as error:
        raise CannotTell(f"The database cannot be used: {error}") from error
