"""Works out which series and commits a button is about."""

from collections.abc import Iterable, Sequence

import numpy as np

from abtests.comparing.bases import find_base
from abtests.comparing.places import Place
from abtests.models import Rerun
from abtests.reruns import costs
from abtests.reruns.drafts import Draft, Question, make_drafts
from abtests.reruns.suites import load_suites, suite_for
from alerts.models import Alert, Summary
from alerts.summaries import NOT_REAL
from ingest.branches import branch_name, trunk
from ingest.errors import InputError
from ingest.histories import load_points
from ingest.lineage import OFF_BRANCH, Lineage, load_lineage
from ingest.lookup import find_revision
from ingest.models import Branch, Project, Revision, Series

Kind = Rerun.Kind
ASKED_OF_AN_ALERT = (
    *("series", "summary", "previous_revision", "revision", "status", "is_regression", "before", "after", "size"),
    *("threshold_amount", "threshold_kind", "threshold_source"),
)


def draft_for_summary(summary: Summary, kind: str, suspect: str = "", repeats: int = costs.REPEATS) -> list[Draft]:
    """Its regressions that nobody has dismissed, or else all its alerts."""
    alerts = _alerts_of(summary)
    real = [alert for alert in alerts if alert.is_regression and alert.status not in NOT_REAL]
    return draft_for_alerts(summary.branch, real or alerts, kind, suspect, repeats)


def draft_for_alert(alert: Alert, kind: str, suspect: str = "", repeats: int = costs.REPEATS) -> list[Draft]:
    """The runs cost little more with the like alerts of its summary and suite, so those are served too."""
    suites = load_suites(alert.summary.project)
    suite = suite_for(alert.series, suites)
    others = [
        other
        for other in _alerts_of(alert.summary)
        if other != alert and other.is_regression == alert.is_regression and other.status not in NOT_REAL
        if other.series.suite == alert.series.suite and suite_for(other.series, suites) == suite
    ]
    return draft_for_alerts(alert.summary.branch, [alert, *others], kind, suspect, repeats)


def _alerts_of(summary: Summary) -> list[Alert]:
    return list(Alert.objects.live().filter(summary=summary).select_related("series").only(*ASKED_OF_AN_ALERT))


def draft_for_alerts(
    branch: Branch, alerts: Sequence[Alert], kind: str, suspect: str = "", repeats: int = costs.REPEATS
) -> list[Draft]:
    """Each alert is rerun over its own range. To confirm a `suspect`, that is compared with its parent instead."""
    lineage = load_lineage(branch)
    ranges = [(alert, lineage.between(alert.previous_revision_id, alert.revision_id)) for alert in alerts]
    names = _names({id for alert in alerts for id in (alert.previous_revision_id, alert.revision_id)})
    if suspect:
        if kind != Kind.CONFIRM:
            raise InputError("revision: only Confirm takes a suspect")
        commit, parent = _with_parent(lineage, suspect)
        questions = [
            Question(
                alert.series,
                parent,
                commit.name,
                alert,
                is_part=parent != names[alert.previous_revision_id] or len(ids) > 1,
            )
            for alert, ids in ranges
            if commit.id in ids
        ]
        if not questions:
            raise InputError(f"revision: {commit} is not one of the suspects")
    else:
        questions = [
            Question(alert.series, names[alert.previous_revision_id], names[alert.revision_id], alert)
            for alert, ids in ranges
            if ids
        ]
    if not questions:
        raise InputError("There is nothing to rerun: no alert has a range of commits on the branch.")
    return make_drafts(branch, None if suspect else lineage, questions, kind, repeats)


def draft_for_point(series: Series, revision: str, kind: str, repeats: int = costs.REPEATS) -> list[Draft]:
    """The range runs from the series' point before the commit to its first point from the commit on."""
    lineage = load_lineage(series.branch)
    commit, parent = _with_parent(lineage, revision)
    alerts = series.alerts.filter(withdrawn=False).select_related("summary__project", "summary__branch")
    for alert in alerts:
        if commit.id in (suspects := lineage.between(alert.previous_revision_id, alert.revision_id)):
            return draft_for_alert(alert, kind, commit.name if kind == Kind.CONFIRM and suspects[1:] else "", repeats)
    if kind == Kind.CONFIRM:
        return make_drafts(series.branch, None, [Question(series, parent, commit.name)], kind, repeats)
    ranks, rank = load_points(lineage, [series], with_excluded=True)[series.id].ranks, lineage.rank(commit.id)
    at = int(np.searchsorted(ranks, rank))
    if not at:
        raise InputError(f"revision: the series has no point before {commit}")
    ids = lineage.revision_ids[[ranks[at - 1], ranks[at] if at < len(ranks) else rank]].tolist()
    names = _names(ids)
    return make_drafts(series.branch, lineage, [Question(series, names[ids[0]], names[ids[1]])], kind, repeats)


def draft_for_pull_request(
    project: Project, number: int, revision: str, base: str = "", suite: str = ""
) -> list[Draft]:
    """A paired comparison of every benchmark. Without `base`, it is the commit from which the pull request forked."""
    branch = project.branches.filter(name=branch_name("", number)).first()
    revision = _full_name(project, revision, "revision")
    base = _full_name(project, base, "base") if base else _merge_base(branch, revision)
    if not base:
        raise InputError(f"base: Sheriff does not know where pull request {number} forked, so name that commit")
    if base == revision:
        raise InputError("base: it is the same commit")
    if not branch or not branch.series.exists():  # A fork has no token to upload with.
        branch = trunk(project)
    series = branch.series.filter(retired=False, **({"suite": suite} if suite else {})) if branch else []
    if not branch or not (questions := [Question(each, base, revision) for each in series]):
        raise InputError(f"suite: there are no results{f' of {suite!r}' if suite else ''} that name its benchmarks")
    drafts = make_drafts(branch, None, questions, Kind.PULL_REQUEST, 0)
    for draft in drafts:
        draft.rerun.pull_request = number
    return drafts


def _names(revision_ids: Iterable[int]) -> dict[int, str]:
    return dict(Revision.objects.filter(id__any=revision_ids).values_list("id", "name"))


def _full_name(project: Project, name: str, field: str) -> str:
    """The repository may also have commits that no upload has named."""
    return known.name if (known := find_revision(project, name, field)) else name


def _merge_base(branch: Branch | None, revision: str) -> str:
    position = branch and branch.positions.filter(revision__name=revision).first()
    place = position and find_base(Place(position.branch, position.revision)).place
    return place.revision.name if place else ""


def _with_parent(lineage: Lineage, name: str) -> tuple[Revision, str]:
    commit = find_revision(lineage.branch.project, name, "revision")
    if not commit or (rank := lineage.rank(commit.id)) == OFF_BRANCH:
        raise InputError(f"revision: {name!r} is not a commit of {lineage.branch.name}")
    if not commit.first_parent and not rank:
        raise InputError(f"revision: nothing is known before {commit}")
    return commit, commit.first_parent or Revision.objects.get(id=int(lineage.revision_ids[rank - 1])).name
