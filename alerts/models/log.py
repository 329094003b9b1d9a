from django.db import models

from alerts.models.summaries import Summary
from ingest.models import Project

MACHINE = "Sheriff"


class Action(models.Model):
    """One thing that a person, a token or Sheriff itself did. A note is an action that changes nothing."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="actions")
    summaries = models.ManyToManyField(Summary, related_name="actions")
    time = models.DateTimeField(auto_now_add=True)
    actor = models.TextField(blank=True)  # Empty for Sheriff itself.
    text = models.TextField()
    is_note = models.BooleanField(default=False)
    edits = models.JSONField(default=list)  # A list of `triage.edits.Change`, to undo it by.
    can_undo = models.BooleanField(default=False)
    undone = models.BooleanField(default=False)

    @property
    def who(self) -> str:
        return self.actor or MACHINE
