from django.urls import path

from alerts.api import alerts, log, points, rules, series, summaries

urlpatterns = [
    path("series/", series.SeriesList.as_view()),
    path("series/<id:id>/", series.SeriesDetail.as_view()),
    path("series/<id:id>/points/", points.Points.as_view()),
    path("series/<id:id>/points/<id:run>/", points.PointDetail.as_view()),
    path("missing/", series.MissingSeries.as_view()),
    path("renames/", series.Renames.as_view()),
    path("rules/", rules.Rules.as_view()),
    path("rules/<id:id>/", rules.RuleDetail.as_view()),
    path("alerts/", alerts.Alerts.as_view()),
    path("alerts/<id:id>/", alerts.AlertDetail.as_view()),
    path("summaries/", summaries.Summaries.as_view()),
    path("summaries/<id:id>/", summaries.SummaryDetail.as_view()),
    path("summaries/<id:id>/commits/", summaries.SummaryCommits.as_view()),
    path("actions/", log.Actions.as_view()),
    path("actions/<id:id>/undo/", log.Undo.as_view()),
]
