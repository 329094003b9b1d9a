"""Turns the ids that a caller gave into this project's rows, or an error that names the stranger."""

from collections.abc import Sequence
from typing import TypeVar

from django.db.models import QuerySet

from alerts.models import Alert, Summary
from ingest.errors import InputError
from ingest.models import Project

Row = TypeVar("Row", Alert, Summary)


def alerts_of(project: Project, ids: Sequence[int]) -> list[Alert]:
    return _all(Alert.objects.filter(summary__project=project).select_related("series"), ids, "alert", "alerts")


def summaries_of(project: Project, ids: Sequence[int]) -> list[Summary]:
    return _all(project.summaries.all(), ids, "summary", "summaries")


def _all(rows: QuerySet[Row], ids: Sequence[int], noun: str, field: str) -> list[Row]:
    if not ids:
        raise InputError(f"{field}: select at least one")
    found = list(rows.filter(id__any=ids).order_by("id"))
    if strangers := set(ids) - {row.id for row in found}:
        raise InputError(f"{field}: there is no {noun} #{min(strangers)}")
    return found
