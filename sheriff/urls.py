from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView

from ingest.api.projects import Projects, Status
from sheriff import monitoring, views

project_api = [
    path("", include("ingest.api.urls")),
    path("", include("alerts.api.urls")),
    path("", include("abtests.api.urls")),
]
project_pages = [path("", include("ingest.urls")), path("", include("alerts.urls")), path("", include("abtests.urls"))]

urlpatterns = [
    path("", views.home, name="home"),
    path("healthz", monitoring.health),
    path("readyz", monitoring.readiness),
    path("metrics", monitoring.metrics),
    path("accounts/", include("sheriff.accounts.urls")),
    path("p/<slug:project>/", include(project_pages)),
    path("api/v1/status/", Status.as_view()),
    path("api/v1/schema/", SpectacularJSONAPIView.as_view(generator_class=views.KeptSchema)),
    path("api/v1/projects/", Projects.as_view()),
    path("api/v1/projects/<slug:project>/", include(project_api)),
    re_path(r"^api/", views.no_such_endpoint),
]
handler400 = views.bad_request
handler500 = views.server_error
