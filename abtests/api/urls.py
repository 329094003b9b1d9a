from django.urls import path

from abtests.api import comparisons, experiments, pulls, reruns, scheduling, suites

urlpatterns = [
    path("reruns/", reruns.Reruns.as_view()),
    path("reruns/cost/", reruns.Costs.as_view()),
    path("reruns/<id:id>/", reruns.RerunDetail.as_view()),
    path("reruns/<id:id>/log/", reruns.RerunLog.as_view()),
    path("reruns/<id:id>/runs/", reruns.RerunTrials.as_view()),
    path("evidence/", reruns.EvidenceList.as_view()),
    path("jobs/<slug:key>/", reruns.JobReports.as_view()),
    path("suites/", suites.Suites.as_view()),
    path("suites/<id:id>/", suites.SuiteDetail.as_view()),
    path("autopilot/", suites.AutopilotDetail.as_view()),
    path("compare/", comparisons.Compare.as_view()),
    path("checks/", pulls.Checks.as_view()),
    path("pulls/", pulls.PullList.as_view()),
    path("pulls/<id:number>/", pulls.PullReport.as_view()),
    path("experiments/", experiments.Experiments.as_view()),
    path("experiments/<id:id>/", experiments.ExperimentDetail.as_view()),
    path("plan/", scheduling.Plan.as_view()),
    path("plans/", scheduling.Plans.as_view()),
    path("scheduling/", scheduling.ScheduleDetail.as_view()),
    path("scheduling/strategies/", scheduling.Strategies.as_view()),
    path("scheduling/suites/", scheduling.SuiteSchedules.as_view()),
    path("scheduling/suites/<id:id>/", scheduling.SuiteScheduleDetail.as_view()),
    path("backtests/", scheduling.Backtests.as_view()),
    path("backtests/<id:id>/", scheduling.BacktestDetail.as_view()),
]
