"""Who wants to hear of what, and what each has been sent."""

from django.db import models
from django.utils import timezone

from alerts.models.alerts import Alert
from alerts.models.retries import Retried
from alerts.models.summaries import Summary
from ingest.encryption import SecretField
from ingest.models import Project

SETTLE_MINUTES = 5


class Subscription(models.Model):
    """In the patterns `*` stands for any text. An empty pattern covers everything."""

    class Channel(models.TextChoices):
        EMAIL = "email", "E-mail"
        SLACK = "slack"
        WEBHOOK = "webhook"

    project = models.ForeignKey(Project, models.CASCADE, related_name="subscriptions")
    name = models.TextField()
    url = SecretField()
    channel = models.CharField(max_length=10, choices=Channel)
    created = models.DateTimeField(default=timezone.now)  # It hears of no alert from before.

    branch = models.TextField(blank=True)
    test = models.TextField(blank=True)
    platform = models.TextField(blank=True)
    min_percent = models.FloatField(default=0)
    improvements = models.BooleanField(default=False)
    settle_minutes = models.IntegerField(default=SETTLE_MINUTES)
    owner_domains = models.JSONField(default=list)  # Also mails the addresses that a benchmark names, if in these.

    def __str__(self) -> str:
        return self.name


class Notice(Retried):
    class Kind(models.TextChoices):
        ANNOUNCEMENT = "announcement"
        WITHDRAWAL = "withdrawal"
        TEST = "test"

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="notices")
    recipient = models.TextField(blank=True)  # A benchmark's owner, instead of the subscription's own recipients.
    kind = models.CharField(max_length=15, choices=Kind)
    summary = models.ForeignKey(Summary, models.CASCADE, null=True, related_name="notices")
    alerts = models.ManyToManyField(Alert, related_name="notices")  # They outlast merges and moves.
    of_regressions = models.BooleanField(default=False)
    withdraws = models.OneToOneField("self", models.CASCADE, null=True, related_name="withdrawal")
    title = models.TextField()
    body = models.TextField()
    created = models.DateTimeField(auto_now_add=True)
    sent = models.DateTimeField(null=True)

    @property
    def status(self) -> str:
        if self.sent:
            return "sent"
        return "failed" if self.due is None else "retrying" if self.failures else "waiting"


class PendingNotice(models.Model):
    """A summary that has changed, and may be owed an announcement or a withdrawal."""

    summary = models.OneToOneField(Summary, models.CASCADE, primary_key=True, related_name="+")
    since = models.DateTimeField()
    stirred = models.DateTimeField()  # When it last changed in any way.
    due = models.DateTimeField(db_index=True)
