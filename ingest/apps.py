from django.apps import AppConfig


class IngestConfig(AppConfig):
    name = "ingest"

    def ready(self) -> None:
        from ingest import bulk, converters  # noqa: F401 - they register the lookup `any` and the converter `id`
