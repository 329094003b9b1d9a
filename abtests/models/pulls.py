"""What `sheriff check` was asked about a pull request, and what GitHub has been told of it."""

from django.db import models
from django.urls import reverse

from alerts.models.bugs import new_marker
from alerts.models.retries import Retried
from ingest.models import Branch, Revision


class PullRequest(Retried):
    """Its owed work is to bring its verdict, comment and statuses up to date."""

    branch = models.OneToOneField(Branch, models.CASCADE, related_name="+")
    checked = models.DateTimeField(db_index=True)
    latest = models.ForeignKey("Check", models.SET_NULL, null=True, related_name="+", db_index=False)

    repository = models.TextField(blank=True)  # The API address of the one that has the comment.
    shown = models.ForeignKey("Check", models.SET_NULL, null=True, related_name="+", db_index=False)  # In it.
    comment_id = models.BigIntegerField(null=True)
    comment_url = models.TextField(blank=True)
    comment_digest = models.CharField(max_length=64, blank=True)
    # The marker goes into the comment, so that it is found again if GitHub's answer is lost.
    marker = models.CharField(max_length=20, default=new_marker)
    unanswered_since = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"pull request {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("pull-request", args=[self.branch.project.name, self.number])

    @property
    def number(self) -> int:
        return self.branch.pull_request or 0


class Check(models.Model):
    """The question about one push. The answer is worked out afresh from the points, and only its gist is kept."""

    pull = models.ForeignKey(PullRequest, models.CASCADE, related_name="checks", db_index=False)
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+", db_index=False)
    head = models.TextField(blank=True)  # The pull request's own commit, when `revision` is a trial merge.
    base = models.TextField(blank=True)  # Empty for the merge base.
    target = models.TextField(blank=True)
    ancestors = models.JSONField(default=list)  # Of the base if it is given, else of the revision.
    merge_base = models.TextField(blank=True)  # As the checkout sees it.
    base_files = models.JSONField(default=list)  # A list of FileRuns for each job.
    strict = models.BooleanField(default=False)

    outcome = models.CharField(max_length=12, blank=True)
    headline = models.TextField(blank=True)
    # The commits whose results decide the answer, and a digest of all that did at the time.
    watched = models.JSONField(default=list)
    stamp = models.CharField(max_length=64, blank=True)
    sent_status = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pull", "revision"], name="one_check_per_push")]

    @property
    def commit(self) -> str:
        return self.head or self.revision.name
