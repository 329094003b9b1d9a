"""Revisions belong to the project, and their positions to a branch."""

import secrets

from django.db import models

from ingest.display import short_revision, subject_of
from ingest.models.projects import Project


class Revision(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="revisions", db_index=False)
    name = models.TextField()
    first_parent = models.TextField(blank=True)
    merged = models.TextField(blank=True)  # A merge's other parents, with commas between.
    time = models.DateTimeField(null=True)
    received = models.DateTimeField()
    author = models.TextField(blank=True)
    message = models.TextField(blank=True)
    files = models.JSONField(null=True)  # Null when unknown.

    class Meta:
        # With the project first, a planner with old statistics would read all of a project's commits to find one.
        constraints = [models.UniqueConstraint(fields=["name", "project"], name="one_revision_per_name")]
        indexes = [models.Index(fields=["first_parent"]), models.Index(fields=["time"])]

    def __str__(self) -> str:
        return short_revision(self.name)

    @property
    def parent(self) -> str:
        return joined_parents(self.first_parent, self.merged)

    @property
    def subject(self) -> str:
        return subject_of(self.message)


def joined_parents(first_parent: str, merged: str) -> str:
    return f"{first_parent},{merged}" if merged else first_parent


def new_stamp() -> int:
    return secrets.randbits(31)


class BranchSettings(models.Model):
    name = models.TextField()
    alerts = models.BooleanField(default=False)
    priority = models.IntegerField(default=0)  # The inbox shows the highest first.

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name


class Branch(BranchSettings):
    project = models.ForeignKey(Project, models.CASCADE, related_name="branches", db_index=False)
    upstream = models.ForeignKey("self", models.SET_NULL, null=True, related_name="downstream")
    pull_request = models.PositiveIntegerField(null=True)
    configured = models.BooleanField(default=False)  # Set by name, so patterns leave it alone.
    # What `positions` says, so that a new commit can be appended without reading them.
    arrivals = models.PositiveIntegerField(default=0)  # How many commits it has had, with those that were dropped.
    length = models.PositiveIntegerField(default=0)
    last_commit = models.TextField(blank=True)
    latest_time = models.DateTimeField(null=True)
    order_stamp = models.IntegerField(default=new_stamp)  # It stays the same while commits are only appended.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_branch_per_name")]

    def with_upstreams(self) -> list["Branch"]:
        """Itself, its upstream, and so on."""
        branches = [self]
        while (upstream := branches[-1].upstream) and upstream not in branches:
            branches.append(upstream)
        return branches


class BranchPattern(BranchSettings):
    """Settings for the branches whose names match a glob such as `release/*`. The newest match wins."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="branch_patterns")
    upstream = models.ForeignKey(Branch, models.SET_NULL, null=True, related_name="+")


class Position(models.Model):
    branch = models.ForeignKey(Branch, models.CASCADE, related_name="positions", db_index=False)
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="positions", db_index=False)
    index = models.IntegerField(null=True)  # From 0, without gaps. Null once a force push has dropped the commit.
    arrival = models.IntegerField()
    abandoned = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "branch"], name="one_position_per_branch")]
        indexes = [models.Index(fields=["branch", "index"])]
