"""Bugs. For the built-in tracker these rows are the bugs; for another, they are Sheriff's copy and its outbox."""

import secrets

from django.conf import settings
from django.db import models
from django.urls import reverse

from alerts.models.retries import Retried
from ingest.encryption import SecretField
from ingest.models import Project


def new_marker() -> str:
    return f"sheriff-{secrets.token_hex(6)}"  # Twenty characters, the most that any Bugzilla takes as an alias.


class Tracker(Retried):
    """Another service that holds bugs. Its owed work is to read what has changed there."""

    class Kind(models.TextChoices):
        GITHUB = "github", "GitHub Issues"
        BUGZILLA = "bugzilla"

    project = models.ForeignKey(Project, models.CASCADE, related_name="trackers")
    is_current = models.BooleanField(default=True)  # New bugs go here. With none, they go to the built-in tracker.
    kind = models.CharField(max_length=10, choices=Kind)
    url = models.TextField()
    key = SecretField()
    repository = models.TextField(blank=True)
    product = models.TextField(blank=True)
    component = models.TextField(blank=True)
    version = models.TextField(blank=True)
    labels = models.JSONField(default=list)
    read_at = models.DateTimeField(null=True)
    paused_until = models.DateTimeField(null=True)  # It asked for a rest, or does not answer.

    def __str__(self) -> str:
        return f"{self.get_kind_display()} ({self.repository or self.url})"


class BugResolution(models.TextChoices):
    FIXED = "fixed"
    BACKED_OUT = "backedout", "Backed out"
    WONTFIX = "wontfix", "Won't fix"
    INVALID = "invalid"
    DUPLICATE = "duplicate"
    CLOSED = "closed"  # For a reason that says nothing about the regression.


class Bug(Retried):
    project = models.ForeignKey(Project, models.CASCADE, related_name="bugs")
    tracker = models.ForeignKey(Tracker, models.RESTRICT, null=True, related_name="bugs")  # Null: the built-in one.
    number = models.IntegerField(null=True)  # In its tracker. Null until it is filed there.
    url = models.TextField(blank=True)  # Its page in another tracker.
    title = models.TextField()
    description = models.TextField(blank=True)  # Markdown that Sheriff wrote.
    resolution = models.CharField(max_length=10, choices=BugResolution, blank=True)  # Empty while it is open.
    author = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
    filed_for = models.ForeignKey("Summary", models.SET_NULL, null=True, related_name="+")

    # The marker goes into its text, so that it is found again if the tracker's answer is lost.
    marker = models.CharField(max_length=20, default=new_marker)
    unanswered_since = models.DateTimeField(null=True)

    is_meta = models.BooleanField(default=False)
    depends_on = models.ManyToManyField("self", symmetrical=False, related_name="blocks")
    sent_dependencies = models.JSONField(default=list)  # The numbers that the tracker has been given.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tracker", "number"], name="one_bug_per_number")]

    def __str__(self) -> str:
        return f"bug {self.number}" if self.number else "a new bug"

    def get_absolute_url(self) -> str:
        return reverse("bug", args=[self.project.name, self.id])

    @property
    def public_url(self) -> str:
        return self.url or settings.SITE_URL + self.get_absolute_url()

    @property
    def status(self) -> str:
        return "filing" if self.number is None else "closed" if self.resolution else "open"


class BugComment(models.Model):
    bug = models.ForeignKey(Bug, models.CASCADE, related_name="comments")
    author = models.TextField(blank=True)  # Empty for Sheriff, whose text is Markdown. A person's is plain.
    text = models.TextField()
    time = models.DateTimeField(auto_now_add=True)
    marker = models.CharField(max_length=20, default=new_marker)
    is_owed = models.BooleanField(default=False)  # The tracker does not have it yet.


class BugKnowledge(models.Model):
    """What a bug last heard of a summary, so that it hears of each change once."""

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="+")
    summary = models.OneToOneField("Summary", models.CASCADE, related_name="+")
    state = models.CharField(max_length=15)
    recovered = models.BooleanField(default=False)
