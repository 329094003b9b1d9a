from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class SheriffConfig(AppConfig):
    name = "sheriff"

    def ready(self) -> None:
        from sheriff.celery import schedule_chores

        autodiscover_modules("tasks")
        schedule_chores()
