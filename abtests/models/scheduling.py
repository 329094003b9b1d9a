"""Which strategies a project uses, what they decided on each push, and how they would have fared."""

from django.db import models

from alerts.models.retries import Retried
from ingest.models import Branch, Project, Revision


class Schedule(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="schedule")
    strategy = models.TextField(default="never")
    shadows = models.JSONField(default=list)
    components = models.JSONField(default=dict)  # Globs by name.
    rerun_backfills = models.BooleanField(default=True)
    followed_run = models.IntegerField(default=0)  # The newest run after which backfills have been looked for.


class SuiteSchedule(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="suite_schedules", db_index=False)
    name = models.TextField()
    strategy = models.TextField(blank=True)  # Empty for the project's.
    paths = models.JSONField(default=list)
    components = models.JSONField(default=list)
    minutes = models.FloatField(null=True)
    reported_minutes = models.FloatField(null=True)  # By CI.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_schedule_per_suite")]


class PushPlan(models.Model):
    """What the live strategies, or one shadow, decided on a push."""

    branch = models.ForeignKey(Branch, models.CASCADE, related_name="plans")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+", db_index=False)
    shadow = models.TextField(blank=True)
    version = models.CharField(max_length=12)
    time = models.DateTimeField(auto_now_add=True)
    runs = models.JSONField(default=list)  # Names of suites.
    skips = models.JSONField(default=list)
    reasons = models.JSONField(default=dict)
    backfills = models.JSONField(default=list)  # [suite, revision, whether a rerun does it]
    run_count = models.IntegerField(default=0)
    skip_count = models.IntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "branch", "version"], name="one_plan_per_version")]


class Backtest(Retried):
    """It is owed while `due` is set."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="backtests")
    branch = models.ForeignKey(Branch, models.CASCADE, related_name="+", db_index=False)
    strategies = models.JSONField(default=list)  # Besides those that are always compared.
    actor = models.TextField()
    created = models.DateTimeField(auto_now_add=True)
    comparisons = models.JSONField(default=list)

    @property
    def state(self) -> str:
        if self.due:
            return "running" if self.leased_until else "waiting"
        return "failed" if self.error else "done"
