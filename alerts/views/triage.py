"""The forms that the inbox, a summary and a graph post to."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import QueryDict
from rest_framework import serializers

from alerts.api.alerts import ManyAlertChanges, NewAlert
from alerts.api.summaries import ManySummaryChanges
from alerts.inbox import SummaryFilter
from alerts.models import Action, SummaryStatus
from alerts.triage.commands import change_alerts, change_summaries
from alerts.triage.edits import undo
from alerts.triage.placing import raise_alert
from ingest.access import ProjectRequest
from ingest.api import fields
from ingest.errors import InputError
from ingest.pages import form_action, posted


class SeenForm(serializers.Serializer):
    seen = serializers.ListField(child=serializers.RegexField(r"^[0-9]{1,9}:[0-9]{1,9}$"), required=False)


class SummaryForm(ManySummaryChanges, SeenForm):
    matching = serializers.CharField(required=False)  # The inbox's query string, to act on all of its pages.
    drawn = fields.Time()


class UndoForm(serializers.Serializer):
    action = fields.row_id(required=False)


def seen_untriaged(form: dict[str, Any]) -> dict[int, int]:
    pairs = (pair.split(":") for pair in form.get("seen", ()))
    return {int(summary_id): int(last_alert_id) for summary_id, last_alert_id in pairs}


def report(request: ProjectRequest, actions: Sequence[Action | None]) -> None:
    """Tells the user what was done, with a button to undo it."""
    done = [action for action in actions if action]
    if not done:
        messages.info(request, "Nothing changed. Someone else may have been quicker.")
    for action in done:
        text = "Note added." if action.is_note else f"You {action.text}."
        messages.success(request, text, extra_tags=str(action.id) if action.can_undo else "")


@form_action()
def triage_summaries(request: ProjectRequest) -> None:
    wishes = posted(request, SummaryForm)
    ids, seen = wishes["ids"], seen_untriaged(wishes)
    if "matching" in wishes and wishes.get("drawn"):
        # What came or changed after the page was drawn was not among those that the user counted.
        counted = request.project.summaries.filter(changed__lte=wishes["drawn"])
        matching = SummaryFilter(QueryDict(wishes["matching"].removeprefix("?")), counted).qs
        rows = list(matching.values_list("id", "status", "last_alert_id"))
        ids = [*ids, *(row[0] for row in rows)]
        seen = {id: last for id, status, last in rows if status == SummaryStatus.UNTRIAGED} | seen
    report(request, change_summaries(request.project, request.user.username, ids, wishes, seen))


@form_action()
def triage_alerts(request: ProjectRequest) -> None:
    if "ids" not in request.POST:
        raise InputError("Select some alerts first.")
    wishes = posted(request, ManyAlertChanges)
    report(request, change_alerts(request.project, request.user.username, wishes["ids"], wishes))


@form_action()
def raise_by_hand(request: ProjectRequest) -> None:
    given = posted(request, NewAlert)
    report(request, [raise_alert(request.project, request.user.username, given["series"], given["revision"])[1]])


@form_action()
def undo_action(request: ProjectRequest) -> None:
    """Undoes the given action, or else the user's latest one, and so on back."""
    own = request.project.actions.filter(actor=request.user.username, can_undo=True).exclude(text__startswith="undid ")
    action_id = posted(request, UndoForm).get("action") or own.order_by("-id").values_list("id", flat=True).first()
    if action := undo(request.project, request.user.username, action_id or 0):
        messages.success(request, f"You {action.text}.")
