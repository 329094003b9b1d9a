"""Reruns: what was asked, each run that was made, and what they show."""

from datetime import timedelta

from django.db import models
from django.db.models.functions import Abs
from django.urls import reverse

from abtests.models.suites import Suite
from alerts.models import Alert
from alerts.models.retries import Retried
from ingest.models import Branch, Project, Series


class Rerun(Retried):
    """It is owed while `due` is set, and whoever holds its lease conducts it."""

    LEASE = timedelta(seconds=15)  # Its driver renews it all the time, so a dead one is soon missed.

    class Kind(models.TextChoices):
        RETRIGGER = "retrigger"
        BACKFILL = "backfill"
        CONFIRM = "confirm"
        CULPRIT = "culprit", "Find culprit"
        PULL_REQUEST = "pull_request", "Pull request"

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    project = models.ForeignKey(Project, models.CASCADE, related_name="reruns")
    suite = models.ForeignKey(Suite, models.SET_NULL, null=True, related_name="reruns")
    suite_name = models.TextField()
    branch = models.ForeignKey(Branch, models.CASCADE, related_name="+", db_index=False)
    pull_request = models.PositiveIntegerField(null=True)
    kind = models.CharField(max_length=15, choices=Kind)
    actor = models.TextField(blank=True)  # Empty for autopilot.
    line = models.JSONField()  # The names of the commits, oldest first.
    is_traced = models.BooleanField()  # Each is known to be the parent of the next.
    repeats = models.IntegerField()  # Of a retrigger, on either side.
    expected_runs = models.IntegerField()
    max_runs = models.IntegerField()

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    stage = models.TextField(blank=True)  # What it is doing now.
    outcome = models.TextField(blank=True)  # Whether its points joined their series, and why.
    runs = models.IntegerField(default=0)
    seconds = models.FloatField(default=0)
    job_url = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
    ended = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"rerun {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("rerun", args=[self.project.name, self.id])

    @property
    def is_active(self) -> bool:
        return self.state in (self.State.WAITING, self.State.RUNNING)


class Verdict(models.TextChoices):
    CONFIRMED = "confirmed"
    NOT_REPRODUCED = "not_reproduced", "Did not reproduce"
    CLEARED = "cleared", "Not this commit"
    SEVERAL = "several", "Several culprits"
    CANNOT_TELL = "cannot_tell", "Cannot tell"
    MEASURED = "measured"  # A backfill compares nothing.
    # Where there is no alert to confirm:
    WORSE = "worse"
    BETTER = "better"
    SAME = "same"


class EvidenceQuerySet(models.QuerySet["Evidence"]):
    def paired_at(self, project: Project, revision: str) -> "EvidenceQuerySet":
        """Finished comparisons of a commit with its `base`, newest first. `series.key` finds twins on any branch."""
        found = self.filter(rerun__project=project, revision=revision, pairs__gt=0).exclude(verdict="")
        return found.select_related("series").order_by("-rerun_id", "id")


class Evidence(models.Model):
    """What a rerun shows of one series. Until it has a verdict, it is the question."""

    rerun = models.ForeignKey(Rerun, models.CASCADE, related_name="evidence", db_index=False)
    series = models.ForeignKey(Series, models.CASCADE, related_name="evidence")
    alert = models.ForeignKey(Alert, models.CASCADE, null=True, related_name="evidence")
    start = models.TextField()  # The range that was asked about.
    end = models.TextField()
    is_part = models.BooleanField(default=False)  # That is one suspect out of the alert's range.
    expected = models.FloatField(null=True)  # The alert's percentage.
    threshold = models.FloatField()  # Percent.
    lower_is_better = models.BooleanField()

    verdict = models.CharField(max_length=15, choices=Verdict, blank=True)
    reason = models.TextField(blank=True)
    # `revision` was compared with `base`. After a search, that is the range that it narrowed down to.
    base = models.TextField()
    revision = models.TextField(db_index=True)
    pairs = models.IntegerField(default=0)
    before = models.FloatField(null=True)  # Medians, in the series' unit.
    after = models.FloatField(null=True)
    percent = models.FloatField(null=True)
    low = models.FloatField(null=True)  # The 95% interval, in percent.
    high = models.FloatField(null=True)
    p = models.FloatField(null=True)
    culprit = models.TextField(blank=True)
    confidence = models.FloatField(null=True)  # That the search has its steps in the right places.
    steps = models.JSONField(default=list)  # {base, revision, commits, percent} for each that the search found.
    same_platform = models.BooleanField()
    is_current = models.BooleanField(default=False)  # The one that is shown with its alert.

    objects = EvidenceQuerySet.as_manager()

    class Meta:
        indexes = [models.Index("rerun", Abs("expected").desc(), name="evidence_largest_first")]


class Trial(models.Model):
    """One run of the command at one commit."""

    rerun = models.ForeignKey(Rerun, models.CASCADE, related_name="trials", db_index=False)
    sitting = models.TextField()
    number = models.IntegerField()
    paired = models.BooleanField()  # Its sitting is one pair, made to compare and not to search.
    revision = models.TextField()
    machine = models.TextField()
    cpu = models.TextField(blank=True)
    tools = models.JSONField(default=list)
    readings = models.JSONField(default=list)
    failure = models.TextField(blank=True)
    unusable = models.BooleanField(default=False)
    log = models.TextField(blank=True)
    seconds = models.FloatField()
    time = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rerun", "sitting", "number"], name="one_trial_per_turn")]


class LogLine(models.Model):
    rerun = models.ForeignKey(Rerun, models.CASCADE, related_name="log")
    time = models.DateTimeField(auto_now_add=True)
    text = models.TextField()


class Job(models.Model):
    """A CI job that was asked to do a rerun. It is the letter box between that job and the conductor."""

    rerun = models.OneToOneField(Rerun, models.CASCADE, related_name="job")
    key = models.CharField(max_length=32, unique=True)
    dispatched = models.DateTimeField(null=True)
    runner = models.TextField(blank=True)  # The first process to report, and the only one that is heard.
    heard = models.DateTimeField(null=True)
    order = models.JSONField(null=True)


class JobEvent(models.Model):
    """Something that a job has reported, until the conductor has taken it in."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="events")
    event = models.TextField()
