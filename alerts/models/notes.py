from django.db import models

from ingest.models import Revision


class CommitNote(models.Model):
    """What a person knows about a commit, such as "new compiler". Every graph that holds the commit marks it."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="notes")
    text = models.TextField()
    author = models.TextField()
    created = models.DateTimeField(auto_now_add=True)
