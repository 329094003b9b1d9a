from django.urls import path

from ingest.views import general

urlpatterns = [
    path("settings/", general.settings, name="settings"),
    path("settings/general/", general.general, name="settings-general"),
]
