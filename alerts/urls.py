from django.urls import path

from alerts.views import inbox, missing, summary, triage

urlpatterns = [
    path("", inbox.inbox, name="inbox"),
    path("summaries/", triage.triage_summaries, name="triage-summaries"),
    path("summaries/<id:id>/", summary.summary, name="summary"),
    path("summaries/<id:id>/panel/", summary.panel, name="summary-panel"),
    path("alerts/", triage.triage_alerts, name="triage-alerts"),
    path("alerts/raise/", triage.raise_by_hand, name="raise-alert"),
    path("alerts/<id:id>/", summary.find_alert, name="alert"),
    path("undo/", triage.undo_action, name="undo"),
    path("log/", summary.project_log, name="log"),
    path("missing/", missing.missing, name="missing"),
    path("missing/retire/", missing.retire_series, name="retire"),
    path("missing/rename/", missing.rename_series, name="rename"),
]
