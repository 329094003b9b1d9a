from django.urls import path

from alerts.api import alerts, graphs, log, notes, points, rules, series, suggestions, summaries

urlpatterns = [
    path("series/", series.SeriesList.as_view()),
    path("series/<id:id>/", series.SeriesDetail.as_view()),
    path("series/<id:id>/points/", points.Points.as_view()),
    path("series/<id:id>/points/<id:run>/", points.PointDetail.as_view()),
    path("missing/", series.MissingSeries.as_view()),
    path("renames/", series.Renames.as_view()),
    path("rules/", rules.Rules.as_view()),
    path("rules/<id:id>/", rules.RuleDetail.as_view()),
    path("suggestions/", suggestions.Suggestions.as_view()),
    path("suggestions/<id:id>/", suggestions.SuggestionDetail.as_view()),
    path("graph/", graphs.Graph.as_view(), name="api-graph"),
    path("graph/related/", graphs.RelatedSeries.as_view()),
    path("notes/", notes.Notes.as_view()),
    path("notes/<id:id>/", notes.NoteDetail.as_view()),
    path("alerts/", alerts.Alerts.as_view()),
    path("alerts/<id:id>/", alerts.AlertDetail.as_view()),
    path("summaries/", summaries.Summaries.as_view()),
    path("summaries/<id:id>/", summaries.SummaryDetail.as_view()),
    path("summaries/<id:id>/commits/", summaries.SummaryCommits.as_view()),
    path("actions/", log.Actions.as_view()),
    path("actions/<id:id>/undo/", log.Undo.as_view()),
]
