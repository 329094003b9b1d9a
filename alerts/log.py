"""Writes the log of who did what to which summary."""

from collections.abc import Iterable, Sequence
from typing import Any

from alerts.models import Action
from ingest.models import Project

Link = Action.summaries.through


def log(project: Project, actor: str, text: str, summary_ids: Iterable[int] = (), **fields: Any) -> Action:
    action = Action.objects.create(project=project, actor=actor, text=text, **fields)
    Link.objects.bulk_create(Link(action_id=action.id, summary_id=summary_id) for summary_id in set(summary_ids))
    return action


def log_by_machine(project: Project, entries: Sequence[tuple[int, str]]) -> None:
    """Logs what Sheriff did by itself. Each entry is a summary's id and a sentence."""
    actions = Action.objects.bulk_create(Action(project=project, text=text) for _, text in entries)
    Link.objects.bulk_create(
        Link(action_id=action.id, summary_id=entry[0]) for action, entry in zip(actions, entries, strict=True)
    )
