"""What an administrator has said about how to run a project's benchmarks."""

from django.db import models
from django.utils import timezone

from abtests.execution.orders import NO_PLATFORM
from ingest.encryption import SecretField
from ingest.models import Project


class Place(models.TextChoices):
    LOCAL = "local", "This server"
    RUNNERS = "runners", "Runners"
    COILED = "coiled", "Coiled"
    GITHUB = "github", "A GitHub workflow"
    WEBHOOK = "webhook", "A CI job, by webhook"


class Suite(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="suites", db_index=False)
    name = models.TextField()  # As uploads name it. A star stands for any text.
    # The series that these machines can add points to. For all others they are other hardware.
    platform = models.TextField(blank=True)
    options = models.TextField(blank=True)

    repository = models.TextField(blank=True)
    build = models.TextField(blank=True)
    command = models.TextField(blank=True)
    format = models.TextField(blank=True)
    arm = models.TextField(blank=True)  # Its targets run instead of a command.
    environments = models.TextField(default="AB_environments")
    time_limit = models.IntegerField(default=3600)  # Seconds, for a build and for each run.
    max_runs = models.IntegerField(default=120)  # Of one rerun.

    place = models.CharField(max_length=10, choices=Place, default=Place.LOCAL)
    wait_minutes = models.FloatField(default=30)  # For a runner to join, or a CI job to report.
    coiled_options = models.JSONField(default=dict, blank=True)
    github_repository = models.TextField(blank=True)
    github_workflow = models.TextField(blank=True)
    github_ref = models.TextField(default="main")
    github_url = models.TextField(default="https://api.github.com")
    webhook_url = SecretField()
    token = SecretField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name", "platform", "options"], name="one_suite_per_platform")
        ]

    def __str__(self) -> str:
        variant = f"{self.platform} {self.options}".strip()
        return f"{self.name} ({variant})" if variant else self.name

    @property
    def runs_in_ci(self) -> bool:
        return self.place in (Place.GITHUB, Place.WEBHOOK)

    def is_platform(self, platform: str) -> bool:
        return self.platform == (platform or NO_PLATFORM)


class Autopilot(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="autopilot")
    enabled = models.BooleanField(default=False)
    since = models.DateTimeField(default=timezone.now)  # Earlier alerts are left alone.
    daily_minutes = models.IntegerField(default=120)
    notice_wait_minutes = models.IntegerField(default=60)
