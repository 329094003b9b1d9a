"""Series and their points."""

import json
from array import array

from django.db import models

from ingest.formats.results import Alerting
from ingest.models.commits import Branch, Revision
from ingest.models.projects import Project


class Upload(models.Model):
    """The fingerprint of an upload's parameters and bytes, by which a repeat is known."""

    project = models.ForeignKey(Project, models.CASCADE, db_index=False)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_upload_per_digest")]


class Series(models.Model):
    branch = models.ForeignKey(Branch, models.CASCADE, related_name="series", db_index=False)
    key = models.BigIntegerField()  # A hash of its identity, shared by its twins on other branches.
    name = models.TextField()
    metric = models.TextField(blank=True)
    platform = models.TextField(blank=True)
    options = models.TextField(blank=True)
    unit = models.TextField(blank=True)
    # These four follow the latest upload.
    lower_is_better = models.BooleanField(default=True)
    alerting_json = models.TextField(blank=True)  # Empty for the defaults. Text, as uploads compare it in bulk.
    suite = models.TextField(blank=True)
    part_of = models.TextField(blank=True)
    retired = models.BooleanField(default=False)  # Nobody expects more results. The next one clears it.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["branch", "key"], name="one_series_per_key")]
        indexes = [models.Index(fields=["branch", "part_of"], name="members", condition=~models.Q(part_of=""))]
        verbose_name_plural = "series"

    def __str__(self) -> str:
        return f"{self.name} {self.metric}".strip()

    @property
    def variant(self) -> str:
        return f"{self.platform} {self.options}".strip()

    @property
    def alerting(self) -> Alerting:
        if not self.alerting_json:
            return Alerting()
        alerting = Alerting(**json.loads(self.alerting_json))
        return alerting._replace(notify=tuple(alerting.notify))


class Rename(models.Model):
    """Sends results that still come under a benchmark's old name to its new one."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="renames")
    old = models.TextField()
    new = models.TextField()


class Run(models.Model):
    """One execution of a suite at a revision. It gives each series one point at most."""

    branch = models.ForeignKey(Branch, models.CASCADE, related_name="runs", db_index=False)
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="runs", db_index=False)
    suite = models.TextField(blank=True)
    platform = models.TextField(blank=True)
    label = models.TextField(blank=True)
    job_url = models.TextField(blank=True)
    machine = models.TextField(blank=True)
    tools = models.JSONField(default=dict)
    imported = models.BooleanField(default=False)
    received = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["branch", "revision"])]


class Point(models.Model):
    """The big table. Its key holds the value so that histories load from its only index, and it has no
    foreign-key constraints, whose checks would cost more than the insert."""

    pk = models.CompositePrimaryKey("series", "revision", "run", "value")
    series = models.ForeignKey(Series, models.CASCADE, related_name="points", db_index=False, db_constraint=False)
    revision = models.ForeignKey(Revision, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    run = models.ForeignKey(Run, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    value = models.FloatField()
    packed_samples = models.BinaryField(null=True)  # Doubles, in the series' unit.

    @property
    def samples(self) -> list[float]:
        return unpack_samples(self.packed_samples)


def unpack_samples(packed: bytes | memoryview | None) -> list[float]:
    return array("d", bytes(packed)).tolist() if packed else []


class Exclusion(models.Model):
    """A point that is still shown, but left out of detection and comparisons."""

    series = models.ForeignKey(Series, models.CASCADE, related_name="exclusions", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    reason = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["series", "run"], name="one_exclusion_per_point")]


class PendingAnalysis(models.Model):
    """An analysis that is owed. The row goes only when no change has come since the worker read `version`."""

    series = models.OneToOneField(Series, models.CASCADE, primary_key=True, db_constraint=False)
    branch = models.ForeignKey(Branch, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    version = models.IntegerField()
    from_index = models.IntegerField()  # Nothing has changed before this position on the branch,
    to_index = models.IntegerField()  # or after this one.
    since = models.DateTimeField()
    attempts = models.IntegerField(db_default=0)  # Claims that were never settled.
    leased_until = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["since", "series"], name="longest_owed")]
