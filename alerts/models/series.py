"""What sheriffs have decided about series, and what analysis has learnt of them."""

from django.db import models

from alerts.detection.model import DEFAULT_PERCENT, Threshold
from ingest.models import Project, Revision, Series


class Rule(models.Model):
    """A threshold, a direction or both for the series that it covers. Of several, the newest wins.

    In the patterns `*` stands for any text and all else for itself. An empty pattern covers everything.
    """

    class Kind(models.TextChoices):
        PERCENT = "percent"
        ABSOLUTE = "absolute"
        OFF = "off"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rules")
    name = models.TextField()
    metric = models.TextField(blank=True)
    platform = models.TextField(blank=True)
    branch = models.TextField(blank=True)
    kind = models.CharField(max_length=10, choices=Kind, blank=True)  # Empty leaves the threshold alone.
    amount = models.FloatField(null=True, blank=True)
    lower_is_better = models.BooleanField(null=True, blank=True)
    exact = models.BooleanField(default=False)  # Its name, metric and platform are no patterns, even when empty.
    suggested = models.BooleanField(default=False)  # Sheriff proposed it.


class WithThreshold(models.Model):
    threshold_amount = models.FloatField(default=DEFAULT_PERCENT)
    threshold_kind = models.CharField(max_length=10, default="percent")
    threshold_source = models.CharField(max_length=10, default="default")

    class Meta:
        abstract = True

    @property
    def threshold(self) -> Threshold:
        return Threshold(self.threshold_amount, self.threshold_kind, self.threshold_source)  # type: ignore[arg-type]


def threshold_columns(threshold: Threshold) -> dict[str, object]:
    return {
        "threshold_amount": float(threshold.amount),
        "threshold_kind": threshold.kind,
        "threshold_source": threshold.source,
    }


class SeriesProfile(WithThreshold):
    """Written anew by each analysis. Amounts are in the series' unit."""

    series = models.OneToOneField(Series, models.CASCADE, primary_key=True, related_name="profile", db_constraint=False)
    level = models.FloatField(null=True)
    noise = models.FloatField(null=True)
    shape = models.TextField(blank=True)
    sensitivity = models.FloatField(null=True)
    last_revision = models.ForeignKey(
        Revision, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    # Loading from here is enough to analyse a new point. Null while the whole history is.
    window_start = models.ForeignKey(
        Revision, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    error = models.TextField(blank=True)  # Why the last analysis failed.
    paused_until = models.DateTimeField(null=True)  # Its analysis ends workers, so new results do not start one.
