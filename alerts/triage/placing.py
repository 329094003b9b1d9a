"""Overruling the detector: moving alerts, merging summaries, and raising an alert by hand."""

from collections.abc import Sequence

import numpy as np
from django.db.models import QuerySet

from alerts.analysis.findings import facts_of
from alerts.analysis.grouping import regroup
from alerts.detection import Change
from alerts.models import Action, Alert, Cause, Standing, Summary
from alerts.rules import load_rules, settings_for
from alerts.triage.edits import editing
from alerts.triage.lookup import alerts_of, summaries_of
from alerts.wording import named
from ingest.display import counted
from ingest.errors import InputError
from ingest.histories import load_points
from ingest.lineage import OFF_BRANCH, Lineage, load_lineage
from ingest.lookup import find_revision
from ingest.models import Project, Series

CARRIED_BY_MERGE = ("assignee_id", "bug_id", "resolution", "starred")  # Unless the target has its own.
RUNS_BEFORE, RUNS_AFTER = 24, 12


def move_alerts(project: Project, actor: str, alert_ids: Sequence[int], revision: str) -> Action | None:
    """Pins alerts to one push, and puts them in its summary."""
    with editing(project, actor) as edit:
        alerts = alerts_of(project, alert_ids)
        branch, *others = project.branches.filter(id__in=alerts.values("series__branch"))
        if others:
            raise InputError("alerts: they are on several branches")
        lineage = load_lineage(branch)
        rank = _rank_of(lineage, revision)
        previous_id, revision_id = lineage.revision_ids[rank - 1 : rank + 1].tolist()
        target = _summary_at(lineage, rank, alerts) or Summary.objects.create(
            project=project, branch=lineage.branch, previous_revision_id=previous_id, revision_id=revision_id
        )
        place = {"previous_revision_id": previous_id, "revision_id": revision_id, "summary_id": target.id}
        count = edit.set_all(alerts, **place, pinned=True, placed=False, kind="step", cause=Cause.COMMIT.value)
        return edit.save(f"moved {counted(count, 'alert')} to {revision}")


def _rank_of(lineage: Lineage, revision: str) -> int:
    commit = find_revision(lineage.branch.project, revision, "revision")
    if not commit or (rank := lineage.rank(commit.id)) == OFF_BRANCH:
        raise InputError(f"revision: {revision!r} does not name one commit of {lineage.branch.name}")
    if rank == 0:
        raise InputError(f"revision: nothing is known before {revision!r}")
    return rank


def _summary_at(lineage: Lineage, rank: int, alerts: QuerySet[Alert]) -> Summary | None:
    """The summary that holds the push. Failing that, one that the alerts would leave empty moves with them."""
    for summary in lineage.branch.summaries.filter(withdrawn=False, kind="step", cause=Cause.COMMIT).order_by("id"):
        if lineage.rank(summary.previous_revision_id) < rank <= lineage.rank(summary.revision_id):
            return summary
    home = alerts[0].summary
    return None if home.alerts.filter(withdrawn=False).exclude(id__in=alerts).exists() else home


def merge_summaries(project: Project, actor: str, summary_ids: Sequence[int], into: int) -> Action | None:
    with editing(project, actor) as edit:
        sources = summaries_of(project, [id for id in summary_ids if id != into])
        [target] = summaries_of(project, [into])
        if target.merged_into_id:
            raise InputError(f"into: {target} has itself been merged into #{target.merged_into_id}")
        for source in sources:
            if source.branch_id != target.branch_id:
                raise InputError(f"into: {source} is on another branch; mark it downstream instead")
            edit.set(source, merged_into_id=target.id)
            edit.set(target, tags=sorted({*target.tags, *source.tags}))
            edit.set(target, **{name: getattr(target, name) or getattr(source, name) for name in CARRIED_BY_MERGE})
        ids = [source.id for source in sources]
        edit.set_all(Alert.objects.filter(summary__any=ids), summary_id=target.id, placed=True)
        edit.set_all(Alert.objects.filter(related_summary__any=ids), related_summary_id=target.id)
        return edit.save(f"merged {named(sources)} into {target}")


def raise_alert(project: Project, actor: str, series_id: int, revision: str) -> tuple[Alert, Action | None]:
    """Raises an alert at the first push with the new level. It stays whether or not the detector agrees."""
    with editing(project, actor) as edit:
        series = Series.objects.filter(branch__project=project, id=series_id).select_related("branch").first()
        if series is None:
            raise InputError(f"series: there is no series {series_id}")
        lineage = load_lineage(series.branch)
        points = load_points(lineage, [series])[series.id]
        rank = _rank_of(lineage, revision)
        at = int(points.ranks.searchsorted(rank))
        if not 0 < at < len(points) or points.ranks[at] != rank:
            raise InputError(f"revision: the series needs a point at {revision!r} and one before it")
        if twin := series.alerts.filter(withdrawn=False, revision_id=int(lineage.revision_ids[rank])).first():
            raise InputError(f"revision: the series already has an alert there, in #{twin.summary_id}")
        facts = facts_of(lineage, points, _change_at(points.values, at, series))
        place = {"previous_revision_id": facts["found_start_id"], "revision_id": facts["found_end_id"]}
        alert = Alert(series=series, standing=Standing.BY_HAND, withdrawn=True, **facts, **place)
        regroup(lineage, [alert], set())
        edit.set(alert, withdrawn=False)  # As an edit, so that undoing it withdraws the alert.
        return alert, edit.save(f"raised an alert on {series} by hand")


def _change_at(values: np.ndarray, at: int, series: Series) -> Change:
    old, new = values[max(0, at - RUNS_BEFORE) : at], values[at : at + RUNS_AFTER]
    before, after = float(np.median(old)), float(np.median(new))
    if before == after:
        raise InputError("revision: the level is the same before it and after it")
    # The median absolute deviation, and the error of a median, both scaled for normal noise.
    noise = 1.4826 * float(np.median(np.abs(np.append(old - before, new - after))))
    margin = 1.96 * 1.2533 * noise * (1 / len(old) + 1 / len(new)) ** 0.5
    settings = settings_for(series, series.branch.name, load_rules(series.branch.project))
    is_regression = (after > before) == settings.lower_is_better
    low, high = after - before - margin, after - before + margin
    return Change(at - 1, at, at, "step", before, after, low, high, noise, settings.threshold, is_regression)
