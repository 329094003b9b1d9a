from django.urls import path

from abtests.views import compare, experiments, reruns, scheduling, suites

urlpatterns = [
    path("reruns/", reruns.rerun_list, name="reruns"),
    path("reruns/new/", reruns.new_rerun, name="new-rerun"),
    path("reruns/start/", reruns.start_rerun, name="start-rerun"),
    path("reruns/<id:id>/", reruns.rerun, name="rerun"),
    path("reruns/<id:id>/cancel/", reruns.cancel_rerun, name="cancel-rerun"),
    path("reruns/<id:id>/runs/<id:trial>/", reruns.trial_log, name="trial-log"),
    path("summaries/<id:id>/reruns/", reruns.summary_reruns, name="summary-reruns"),
    path("settings/suites/", suites.suite_list, name="suites"),
    path("settings/suites/new/", suites.edit_suite, name="new-suite"),
    path("settings/suites/<id:id>/", suites.edit_suite, name="edit-suite"),
    path("settings/suites/<id:id>/delete/", suites.remove_suite, name="delete-suite"),
    path("settings/suites/autopilot/", suites.save_autopilot, name="save-autopilot"),
    path("compare/", compare.compare, name="compare"),
    path("compare/pulls/", compare.pull_list, name="pull-requests"),
    path("compare/pulls/<id:number>/", compare.pull_request, name="pull-request"),
    path("compare/experiments/", experiments.experiment_list, name="experiments"),
    path("compare/experiments/<id:id>/", experiments.experiment, name="experiment"),
    path("compare/experiments/<id:id>/figures/", experiments.figures, name="experiment-figures"),
    path("compare/experiments/<id:id>/delete/", experiments.delete, name="delete-experiment"),
    path("scheduling/", scheduling.backtest, name="scheduling"),
    path("scheduling/backtest/", scheduling.start_backtest, name="scheduling-backtest"),
    path("scheduling/strategies/", scheduling.strategies, name="scheduling-strategies"),
    path("scheduling/suites/<id:id>/clear/", scheduling.clear_suite, name="scheduling-clear"),
    path("scheduling/plans/", scheduling.plans, name="scheduling-plans"),
    path("scheduling/plans/<id:id>/", scheduling.plan, name="scheduling-plan"),
]
