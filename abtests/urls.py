from django.urls import path

from abtests.views import reruns, suites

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
]
