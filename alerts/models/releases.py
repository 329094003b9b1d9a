from django.db import models
from django.urls import reverse

from alerts.models.alerts import revision_key
from alerts.models.bugs import Bug
from ingest.models import Branch, Project


class Release(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="releases", db_index=False)
    name = models.TextField()
    branch = models.ForeignKey(Branch, models.RESTRICT, related_name="releases")
    revision = revision_key()
    fork = revision_key()  # Its last commit that the branch's upstream has too.
    bug = models.OneToOneField(Bug, models.CASCADE, related_name="release")
    created = models.DateTimeField(auto_now_add=True)

    # What its meta-bug was last given. By summary id, the other fields of a Regression, which start with its state.
    regressions = models.JSONField(default=dict)
    commits_checksum = models.BigIntegerField(null=True)  # Of the commits that it had then. Null during a check.
    checked = models.DateTimeField(null=True)  # Null once a summary, or its own branch's results, changed since.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_release_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("release", args=[self.project.name, self.id])

    @property
    def counts(self) -> dict[str, int]:
        states = [state for state, *_ in self.regressions.values()]
        return {state: states.count(state) for state in ("open", "fixed", "accepted")}
