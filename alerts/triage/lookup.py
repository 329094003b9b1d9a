"""Turns the ids that a caller gave into this project's rows, or an error that names the stranger."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from alerts.models import Alert, Summary
from ingest.errors import InputError
from ingest.models import Project


def alerts_of(project: Project, ids: Sequence[int]) -> QuerySet[Alert]:
    return _all(Alert.objects.filter(project=project), ids, "alert", "alerts")


def summaries_of(project: Project, ids: Sequence[int]) -> list[Summary]:
    return list(_all(project.summaries.all(), ids, "summary", "summaries"))


def _all(rows: QuerySet[Any], ids: Sequence[int], noun: str, field: str) -> QuerySet[Any]:
    if not ids:
        raise InputError(f"{field}: select at least one")
    found = rows.filter(id__any=ids).order_by("id")
    if strangers := set(ids).difference(found.values_list("id", flat=True)):
        raise InputError(f"{field}: there is no {noun} #{min(strangers)}")
    return found
