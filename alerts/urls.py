from django.urls import path

from alerts.views import graph, inbox, missing, rules, series, summary, triage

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
    path("graph/", graph.graph, name="graph"),
    path("graph/point/", graph.point, name="graph-point"),
    path("graph/find/", graph.find_series, name="graph-find"),
    path("graph/exclude/", graph.exclude_point, name="exclude-point"),
    path("graph/notes/", graph.note_commit, name="note-commit"),
    path("graph/notes/delete/", graph.delete_commit_note, name="delete-commit-note"),
    path("series/", series.series_list, name="series"),
    path("rules/", rules.rules, name="rules"),
    path("rules/delete/", rules.remove_rule, name="delete-rule"),
    path("suggestions/", rules.suggestion_list, name="suggestions"),
    path("suggestions/<id:id>/", rules.suggestion, name="suggestion"),
    path("suggestions/<id:id>/apply/", rules.apply, name="apply-suggestion"),
    path("suggestions/<id:id>/dismiss/", rules.dismiss, name="dismiss-suggestion"),
    path("missing/", missing.missing, name="missing"),
    path("missing/retire/", missing.retire_series, name="retire"),
    path("missing/rename/", missing.rename_series, name="rename"),
]
