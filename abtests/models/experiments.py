"""A/B tests that were run elsewhere and uploaded."""

from django.db import models
from django.urls import reverse

from alerts.models import Alert
from ingest.models import Project


class UploadedExperiment(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="experiments", db_index=False)
    digest = models.CharField(max_length=64)
    document = models.BinaryField()  # Its runs and settings as compressed JSON. The report is made from them.
    title = models.TextField()
    tally = models.TextField()
    outcome = models.CharField(max_length=12)
    alerts = models.ManyToManyField(Alert, related_name="experiments")
    uploader = models.TextField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_experiment_per_digest")]

    def __str__(self) -> str:
        return f"A/B test {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("experiment", args=[self.project.name, self.id])
