from django.apps import AppConfig


class ABTestsConfig(AppConfig):
    name = "abtests"

    def ready(self) -> None:
        from abtests import receivers  # noqa: F401 - connects them
