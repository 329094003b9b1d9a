"""Records an action's edits field by field, so that it can be undone and two sheriffs never overwrite each other."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.db.models import Model

from alerts.analysis.grouping import regroup
from alerts.analysis.ties import retie
from alerts.log import log
from alerts.models import Action, Alert, Summary
from alerts.summaries import refresh
from ingest import bulk
from ingest.errors import InputError
from ingest.lineage import load_lineage
from ingest.models import Project

PLACE = {"summary_id", "revision_id", "previous_revision_id", "withdrawn"}


class Edit:
    def __init__(self, project: Project, actor: str) -> None:
        self.project, self.actor = project, actor
        self.changes: dict[Model, dict[str, list[Any]]] = defaultdict(dict)

    def set(self, row: Model, **values: Any) -> None:
        """Changes a row that was read inside the lock. Name a foreign key by its id, as in `assignee_id`."""
        for name, value in values.items():
            if (old := getattr(row, name)) != value:
                self.changes[row].setdefault(name, [old, value])[1] = value
                setattr(row, name, value)

    def save(self, text: str) -> Action | None:
        """Stores the edits and logs them as `text`, which follows the actor's name. None if nothing changed."""
        if not self.changes:
            return None
        for model in {type(row) for row in self.changes}:
            rows = [row for row in self.changes if type(row) is model]
            bulk.update(rows, {name for row in rows for name in self.changes[row]})
        summary_ids = self._summary_ids()
        if self.actor:
            Summary.objects.filter(id__any=summary_ids).update(touched=True)
        edits = [[row._meta.label_lower, row.pk, fields] for row, fields in self.changes.items()]
        action = log(self.project, self.actor, text, summary_ids, edits=edits, can_undo=True)
        moved = self._regroup()
        series_ids = {row.series_id for row in self.changes if isinstance(row, Alert)}
        refresh(self.project, summary_ids | moved | retie(self.project, series_ids), moved)
        return action

    def _summary_ids(self) -> "frozenset[int]":
        ids: list[int | None] = []
        for row, fields in self.changes.items():
            if isinstance(row, Summary):
                ids.append(row.id)
            elif isinstance(row, Alert):
                ids += [row.summary_id, row.related_summary_id]
                ids += [*fields.get("summary_id", ()), *fields.get("related_summary_id", ())]
        return frozenset(filter(None, ids))

    def _regroup(self) -> "frozenset[int]":
        moved = [row for row, fields in self.changes.items() if isinstance(row, Alert) and PLACE & fields.keys()]
        if not moved:
            return frozenset()
        stirred = Summary.objects.filter(id__any=self._summary_ids()).values_list("id", "branch_id")
        regrouped = frozenset[int]()
        for branch in self.project.branches.filter(id__any={branch_id for _, branch_id in stirred}):
            regrouped |= regroup(load_lineage(branch), [], {id for id, branch_id in stirred if branch_id == branch.id})
        return regrouped


@contextmanager
def editing(project: Project, actor: str) -> Iterator[Edit]:
    """An empty `actor` is Sheriff itself."""
    with project.locked():
        yield Edit(project, actor)


def undo(project: Project, actor: str, action_id: int) -> Action | None:
    """Reverts an action, except on rows that someone has changed since."""
    with editing(project, actor) as edit:
        action = project.actions.filter(id=action_id, can_undo=True).first()
        if not action:
            raise InputError("There is nothing to undo.")
        labels = {label for label, _, _ in action.edits}
        rows = {
            (label, row.pk): row
            for label in labels
            for row in apps.get_model(label).objects.filter(
                pk__any=[id for name, id, _ in action.edits if name == label]
            )
        }
        kept = 0
        for label, id, fields in action.edits:
            row = rows.get((label, id))
            if row and all(getattr(row, name) == new for name, (_, new) in fields.items()):
                edit.set(row, **{name: old for name, (old, _) in fields.items()})
            else:
                kept += 1
        if not edit.changes:
            raise InputError("It cannot be undone, because all that it changed has been changed again.")
        project.actions.filter(id=action.id).update(can_undo=False, undone=True)
        return edit.save(f"undid “{action.text}”" + (f", except {kept} changed since" if kept else ""))
