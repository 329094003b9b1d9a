from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.utils.module_loading import autodiscover_modules


class SheriffConfig(AppConfig):
    name = "sheriff"

    def ready(self) -> None:
        from sheriff.celery import schedule_chores

        autodiscover_modules("tasks")
        schedule_chores()
        connection_created.connect(_turn_off_jit)


def _turn_off_jit(connection: Any, **_: Any) -> None:
    """PostgreSQL compiles a query that it expects to be costly, which takes longer than a page may."""
    if connection.vendor == "postgresql":
        with connection.connection.cursor() as cursor:
            cursor.execute("SET jit = off")
