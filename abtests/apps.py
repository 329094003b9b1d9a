from django.apps import AppConfig


class ABTestsConfig(AppConfig):
    name = "abtests"
