"""A summary gathers the alerts of one range of pushes."""

from datetime import date
from functools import lru_cache

import numpy as np
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from alerts.models.alerts import Cause, revision_key
from ingest.models import Branch, Project

WEEKDAYS_TO_TRIAGE = 2
WEEKDAYS_TO_FILE = 4


class SummaryStatus(models.TextChoices):
    UNTRIAGED = "untriaged"
    INVESTIGATING = "investigating"
    IMPROVEMENT = "improvement"
    INVALID = "invalid"
    INFRA = "infra"
    REASSIGNED = "reassigned"
    DOWNSTREAM = "downstream"
    WONTFIX = "wontfix", "Won't fix"
    FIXED = "fixed"
    BACKED_OUT = "backedout", "Backed out"


class Resolution(models.TextChoices):
    WONTFIX = "wontfix", "Won't fix"
    FIXED = "fixed"
    BACKED_OUT = "backedout", "Backed out"


class Behind(models.IntegerChoices):
    """What of a summary is out of date while a flood of alerts is being analysed."""

    NOT = 0
    COUNTS = 1
    MEMBERS = 2  # Its range, and who belongs in it, as well.


class Summary(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="summaries", db_index=False)
    branch = models.ForeignKey(Branch, models.CASCADE, related_name="summaries")
    created = models.DateTimeField(default=timezone.now)

    # The pushes that can explain all of its alerts.
    previous_revision = revision_key()
    revision = revision_key()
    kind = models.CharField(max_length=10, default="step")
    cause = models.CharField(max_length=10, choices=Cause, default=Cause.COMMIT)
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+", db_index=False)

    resolution = models.CharField(max_length=15, choices=Resolution, blank=True)
    assignee = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="summaries")
    bug = models.ForeignKey("Bug", models.SET_NULL, null=True, related_name="summaries")
    starred = models.BooleanField(default=False)
    tags = models.JSONField(default=list)
    touched = models.BooleanField(default=False)  # A person has worked on it, so the machine never merges it away.

    # Derived from its alerts by `alerts.summaries.refresh`, so that the inbox reads one table.
    status = models.CharField(max_length=15, choices=SummaryStatus, default=SummaryStatus.UNTRIAGED)
    withdrawn = models.BooleanField(default=False)  # No alert is left.
    regressions = models.IntegerField(default=0)
    improvements = models.IntegerField(default=0)
    untriaged_regressions = models.IntegerField(default=0)
    size = models.FloatField(default=0)  # Of its worst regression, or else of its best improvement.
    recovered = models.BooleanField(default=False)  # All of its regressions have been undone.
    historical = models.BooleanField(default=False)
    last_alert_id = models.IntegerField(default=0)
    leading_alert_ids = models.JSONField(default=list)  # Those that its row in the inbox shows.
    ranges = models.JSONField(default=list)  # [previous revision, revision] of its regressions, or else improvements.
    suspect_job = models.TextField(blank=True)  # A sentence, when so much of one job moved that it may be the machine.
    changed = models.DateTimeField(default=timezone.now)  # When alerts last came, went or moved.
    behind = models.SmallIntegerField(choices=Behind, default=Behind.NOT.value)

    class Meta:
        indexes = [
            models.Index(fields=["project", "status"]),
            models.Index(fields=["project"], name="summaries_behind", condition=models.Q(behind__gt=Behind.NOT.value)),
        ]
        verbose_name_plural = "summaries"

    def __str__(self) -> str:
        return f"#{self.id}"

    def get_absolute_url(self) -> str:
        return reverse("summary", args=[self.project.name, self.id])

    @property
    def blames_commits(self) -> bool:
        return self.kind == "step" and self.cause == Cause.COMMIT

    @property
    def triage_due(self) -> date:
        return _weekdays_after(self.created.date(), WEEKDAYS_TO_TRIAGE)

    @property
    def bug_due(self) -> date:
        return _weekdays_after(self.created.date(), WEEKDAYS_TO_FILE)


@lru_cache(maxsize=4096)
def _weekdays_after(day: date, count: int) -> date:
    return np.busday_offset(day, count, roll="forward").astype(date)
