"""Records an action's edits field by field, so that it can be undone and two sheriffs never overwrite each other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from django.apps import apps
from django.db.models import Model, QuerySet

from alerts.analysis.grouping import regroup
from alerts.analysis.ties import retie
from alerts.log import log
from alerts.models import Action, Alert, Summary
from alerts.summaries import NOT_REAL, refresh
from ingest.errors import InputError
from ingest.lineage import load_lineages
from ingest.models import Project

PLACE = {"summary_id", "revision_id", "previous_revision_id", "withdrawn"}
LABELS = {"status", "related_summary_id", "decided", "starred"}
Fields = dict[str, list[Any]]  # The old and the new value of each.


class Change(NamedTuple):
    """What happened to some rows alike. The log stores these."""

    model: str
    ids: list[int]
    fields: Fields

    @property
    def rows(self) -> QuerySet[Any]:
        return apps.get_model(self.model).objects.filter(id__any=self.ids)

    @property
    def old(self) -> dict[str, Any]:
        return {name: old for name, (old, _) in self.fields.items()}

    @property
    def new(self) -> dict[str, Any]:
        return {name: new for name, (_, new) in self.fields.items()}


class Edit:
    def __init__(self, project: Project, actor: str) -> None:
        self.project, self.actor = project, actor
        self._edited: dict[tuple[str, int], Fields] = {}

    def set(self, row: Model, **values: Any) -> None:
        """Changes a row that was read inside the lock. Name a foreign key by its id, as in `assignee_id`."""
        self._note(row._meta.label, row.pk, [getattr(row, name) for name in values], values)
        for name, value in values.items():
            setattr(row, name, value)

    def set_all(self, rows: QuerySet[Any], **values: Any) -> int:
        """Changes rows without building their models, since there may be a flood. Returns how many they are."""
        label, stored = rows.model._meta.label, rows.values_list("id", *values)
        for id, *olds in stored:
            self._note(label, id, olds, values)
        return len(stored)

    def _note(self, model: str, id: int, olds: Sequence[Any], values: dict[str, Any]) -> None:
        for (name, new), old in zip(values.items(), olds, strict=True):
            if old != new:
                self._edited.setdefault((model, id), {}).setdefault(name, [old, new])[1] = new

    def save(self, text: str) -> Action | None:
        """Stores the edits and logs them as `text`, which follows the actor's name. None if nothing changed."""
        if not (changes := self._changes()):
            return None
        for change in changes:
            change.rows.update(**change.new)
        of_alerts = [change for change in changes if change.model == Alert._meta.label]
        summary_ids = frozenset(_summary_ids(changes, of_alerts))
        if self.actor:
            Summary.objects.filter(id__any=summary_ids).update(touched=True)
        action = log(self.project, self.actor, text, summary_ids, edits=changes, can_undo=True)
        is_moved = any(PLACE & change.fields.keys() for change in of_alerts)
        moved = _regroup(self.project, summary_ids) if is_moved else frozenset()
        loosened = _alerts([change for change in of_alerts if _may_change_ties(change)])
        series_ids = dict(loosened.values_list("id", "series_id"))
        retied = retie(self.project, {*series_ids.values()}, None if is_moved else series_ids)
        refresh(self.project, summary_ids | moved | retied, moved)
        return action

    def _changes(self) -> list[Change]:
        alike: dict[tuple[str, str], Change] = {}
        for (model, id), fields in self._edited.items():
            if (key := (model, repr(fields))) not in alike:
                alike[key] = Change(model, [], fields)
            alike[key].ids.append(id)
        return list(alike.values())


def _alerts(changes: list[Change]) -> QuerySet[Alert]:
    ids = {id for change in changes for id in change.ids}
    return Alert.objects.filter(id__any=ids) if ids else Alert.objects.none()


def _summary_ids(changes: list[Change], of_alerts: list[Change]) -> set[int]:
    """Those that were edited, and those that the edited alerts are in, are put down to, or have left."""
    links = ("summary_id", "related_summary_id")
    edited = [id for change in changes if change.model == Summary._meta.label for id in change.ids]
    present = [id for pair in _alerts(of_alerts).values_list(*links).distinct() for id in pair]
    former = [change.old.get(name) for change in of_alerts for name in links]
    return set(filter(None, edited + present + former))


def _may_change_ties(change: Change) -> bool:
    """A star, or a verdict that leaves an alert real, bears on no recovery and on no copy downstream."""
    is_handed_back = change.new.get("decided") is False  # The machine chooses its status again.
    is_dismissal = any(status in NOT_REAL for status in change.fields.get("status", ()))
    return is_handed_back or is_dismissal or not change.fields.keys() <= LABELS


def _regroup(project: Project, summary_ids: frozenset[int]) -> frozenset[int]:
    by_branch = defaultdict(set)
    for id, branch_id in Summary.objects.filter(id__any=summary_ids).values_list("id", "branch_id"):
        by_branch[branch_id].add(id)
    lineages = load_lineages(project.branches.filter(id__any=by_branch))
    return frozenset(id for branch_id, lineage in lineages.items() for id in regroup(lineage, [], by_branch[branch_id]))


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
        kept = 0
        for change in map(Change._make, action.edits):
            kept += len(change.ids) - edit.set_all(change.rows.filter(**change.new), **change.old)
        undoing = edit.save(f"undid “{action.text}”" + (f", except {kept} changed since" if kept else ""))
        if not undoing:
            raise InputError("It cannot be undone, because all that it changed has been changed again.")
        project.actions.filter(id=action.id).update(can_undo=False, undone=True)
        return undoing
