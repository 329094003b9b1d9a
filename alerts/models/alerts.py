"""An alert is one change of one series."""

from django.db import models
from django.db.models import Case, Q, When, Window
from django.db.models.functions import RowNumber

from alerts.models.series import WithThreshold
from ingest.models import Project, Revision, Series

SIZE_FROM_ZERO = 100.0  # A move from zero has no percentage, and sorts with the doublings.


class AlertStatus(models.TextChoices):
    UNTRIAGED = "untriaged"
    ACKNOWLEDGED = "acknowledged"
    INVALID = "invalid"
    INFRA = "infra"
    REASSIGNED = "reassigned"
    DOWNSTREAM = "downstream"


# Regressions first, and of those the ones that still need a verdict.
MOST_TELLING = ("-is_regression", Case(When(status=AlertStatus.UNTRIAGED, then=0), default=1), "-size", "id")
LEADING_ALERTS = 3


class Cause(models.TextChoices):
    """What the change is put down to. Only the first blames the commits in its range."""

    COMMIT = "commit", "A commit"
    MACHINE = "machine", "The machine model changed"
    TOOLS = "tools", "Tool versions changed"
    MEMBERS = "members", "The suite's members changed"
    NO_COMMIT = "no_commit", "No commit changed"


INFRA_CAUSES = (Cause.MACHINE, Cause.MEMBERS)


class Standing(models.TextChoices):
    DETECTED = "detected"
    BY_HAND = "by_hand", "Raised by hand"
    UNDETECTED = "undetected", "No longer detected"
    OFF_BRANCH = "off_branch", "No longer on the branch"


def revision_key() -> models.ForeignKey[Revision, Revision]:
    return models.ForeignKey(Revision, models.CASCADE, related_name="+", db_index=False)


class AlertQuerySet(models.QuerySet["Alert"]):
    def live(self) -> "AlertQuerySet":
        return self.filter(withdrawn=False)

    def without_display(self) -> "AlertQuerySet":
        """Leaves out what only pages show, and is slow to load."""
        return self.defer("created", "differences", "sparkline")

    def most_telling_first(self) -> "AlertQuerySet":
        return self.order_by(*MOST_TELLING)

    def leading(self) -> "AlertQuerySet":
        """The few most telling of each summary."""
        place = Window(RowNumber(), partition_by="summary", order_by=MOST_TELLING)
        return self.alias(place=place).filter(place__lte=LEADING_ALERTS)


class Alert(WithThreshold):
    project = models.ForeignKey(Project, models.CASCADE, related_name="alerts", db_index=False)
    series = models.ForeignKey(Series, models.CASCADE, related_name="alerts")
    summary = models.ForeignKey("Summary", models.CASCADE, related_name="alerts")
    created = models.DateTimeField(auto_now_add=True)

    # The change lies after `previous_revision`, up to and including `revision`. That is the range that the
    # detector found, unless a person has pinned another.
    previous_revision = revision_key()
    revision = revision_key()
    found_start = revision_key()
    found_end = revision_key()
    likeliest = revision_key()

    kind = models.CharField(max_length=10, default="step", choices=[("step", "Step"), ("drift", "Drift")])
    cause = models.CharField(max_length=10, choices=Cause, default=Cause.COMMIT)
    differences = models.JSONField(default=list)  # Sentences on what else changed there, such as a tool's version.
    before = models.FloatField()
    after = models.FloatField()
    low = models.FloatField()  # The 95% interval of after - before.
    high = models.FloatField()
    noise = models.FloatField()
    percent = models.FloatField(null=True)
    size = models.FloatField()  # The percentage without its sign, to sort by.
    is_regression = models.BooleanField()
    sparkline = models.TextField(blank=True)
    historical = models.BooleanField(default=False)  # It lies in imported results, so nobody is notified.

    standing = models.CharField(max_length=10, choices=Standing, default=Standing.DETECTED)
    withdrawn = models.BooleanField(default=False)
    recovered_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="recovers")
    is_recovery = models.BooleanField(default=False)
    original = models.ForeignKey("self", models.SET_NULL, null=True, related_name="copies", db_index=False)
    excess = models.FloatField(null=True)  # Percent of a regression that its original does not explain.

    status = models.CharField(max_length=15, choices=AlertStatus, default=AlertStatus.UNTRIAGED)
    related_summary = models.ForeignKey("Summary", models.SET_NULL, null=True, related_name="related_alerts")
    starred = models.BooleanField(default=False)
    # What a person has settled, and the machine therefore leaves alone: the status, the range, the summary.
    decided = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False)
    placed = models.BooleanField(default=False)

    objects = AlertQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["project", "id"], name="alerts_in_order"),
            # Every visit to the inbox looks for thresholds to suggest, and starts from these.
            models.Index("series", name="invalid_alerts", condition=Q(status=AlertStatus.INVALID)),
        ]

    @property
    def recovered(self) -> bool:
        return self.recovered_by_id is not None

    @property
    def is_kept_by_hand(self) -> bool:
        """Whether it stays even when the detector no longer finds it."""
        is_triaged = self.decided and self.status != AlertStatus.UNTRIAGED
        return is_triaged or self.starred or self.pinned or self.standing == Standing.BY_HAND

    def choose_status(self) -> None:
        """Sets the status that follows from the facts, unless a person has chosen one."""
        if self.decided:
            return
        self.status, self.related_summary_id = AlertStatus.UNTRIAGED, None
        if self.cause in INFRA_CAUSES:
            self.status = AlertStatus.INFRA
        elif self.is_recovery:
            self.status = AlertStatus.ACKNOWLEDGED
        elif self.original_id and self.excess is None:
            assert self.original
            self.status, self.related_summary_id = AlertStatus.DOWNSTREAM, self.original.summary_id
