"""The changes that a page's form or an API call can ask for, and the function that does each."""

from typing import Any

from rest_framework import serializers

from alerts.models import Action, AlertStatus
from alerts.triage import labels, placing, statuses
from ingest.api import fields
from ingest.models import Project

LONGEST_NOTE = 10_000


def _tags() -> serializers.ListField:
    return serializers.ListField(child=serializers.RegexField(r"^[\w.:/-]{1,40}$"), required=False)


class AlertChanges(serializers.Serializer):
    status = serializers.ChoiceField(AlertStatus.choices, required=False)
    related_summary = fields.row_id(required=False, allow_null=True, help_text="With reassigned or downstream.")
    starred = serializers.BooleanField(required=False)
    revision = fields.label(required=False, help_text="Moves it to this push.")


class SummaryChanges(serializers.Serializer):
    status = serializers.ChoiceField(list(statuses.VERDICTS), required=False)
    related_summary = fields.row_id(required=False, allow_null=True, help_text="With reassigned or downstream.")
    assignee = fields.optional_label(allow_null=True)
    starred = serializers.BooleanField(required=False)
    add_tags = _tags()
    remove_tags = _tags()
    note = serializers.CharField(required=False, max_length=LONGEST_NOTE)
    merge_into = fields.row_id(required=False)


def change_alerts(project: Project, actor: str, ids: list[int], wishes: dict[str, Any]) -> list[Action]:
    """Does what valid AlertChanges ask for, all or nothing."""
    done = []
    with project.locked():
        if "revision" in wishes:
            done.append(placing.move_alerts(project, actor, ids, wishes["revision"]))
        if "status" in wishes:
            done.append(statuses.set_alert_status(project, actor, ids, wishes["status"], wishes.get("related_summary")))
        if "starred" in wishes:
            done.append(labels.star_alerts(project, actor, ids, wishes["starred"]))
    return [action for action in done if action]


def change_summaries(
    project: Project, actor: str, ids: list[int], wishes: dict[str, Any], seen_untriaged: dict[int, int] | None = None
) -> list[Action]:
    """Does what valid SummaryChanges ask for, all or nothing."""
    done = []
    with project.locked():
        if "status" in wishes:
            related = wishes.get("related_summary")
            done.append(statuses.set_summary_status(project, actor, ids, wishes["status"], related, seen_untriaged))
        if "assignee" in wishes:
            done.append(labels.assign(project, actor, ids, wishes["assignee"]))
        if "starred" in wishes:
            done.append(labels.star_summaries(project, actor, ids, wishes["starred"]))
        if wishes.get("add_tags") or wishes.get("remove_tags"):
            done.append(labels.tag(project, actor, ids, wishes.get("add_tags", ()), wishes.get("remove_tags", ())))
        if "note" in wishes:
            done.append(labels.add_note(project, actor, ids, wishes["note"]))
        if "merge_into" in wishes:
            done.append(placing.merge_summaries(project, actor, ids, wishes["merge_into"]))
    return [action for action in done if action]
