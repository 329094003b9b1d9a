"""Which regressions a release has, and whether each is open, fixed or accepted there."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import Count, F, Sum

from alerts.detection import recoveries
from alerts.models import Alert, AlertStatus, Bug, Release, Resolution, Standing, Summary
from alerts.releases.ancestry import Ancestry, is_release_branch, load_ancestry, shared_length
from alerts.summaries import NOT_REAL
from ingest.formats import units
from ingest.lineage import OFF_BRANCH

OPEN, FIXED, ACCEPTED = "open", "fixed", "accepted"
POINTS_TO_TELL = 6  # With this many, a release's branch would have raised its own alert.
QUICK_TO_READ = 2000  # Alerts, in about 20 ms.
PUT_DOWN_TO_ANOTHER = (AlertStatus.REASSIGNED, AlertStatus.DOWNSTREAM)


class Move(NamedTuple):
    """An alert, with what `recoveries` needs. Amounts are in one unit per series, though branches may differ."""

    rank: int
    id: int
    before: float
    after: float
    noise: float
    is_regression: bool
    size: float
    summary_id: int  # That of its culprit, which may be another than its own.
    counts: bool  # It is put down to the code.
    straddles: bool  # Its range starts in the release and ends after it.


class Regression(NamedTuple):
    summary: Summary
    state: str
    worst_alert_id: int
    size: float
    alerts: int
    is_carried: bool  # It is older than the previous release.
    remark: str

    @property
    def bug(self) -> Bug | None:
        return self.summary.bug


def current_regressions(ancestry: Ancestry) -> list[Regression]:
    """Finding them reads every alert in the release, so those stored serve until something changes."""
    return find_regressions(ancestry) if _has_changed(ancestry) else stored_regressions(ancestry.release)


def is_slow_to_find(ancestry: Ancestry) -> bool:
    """Whether `current_regressions` would keep a page waiting."""
    if not _has_changed(ancestry):
        return False
    summaries = Summary.objects.filter(branch__in=ancestry.branches)
    return summaries.aggregate(alerts=Sum(F("regressions") + F("improvements"), default=0))["alerts"] > QUICK_TO_READ


def _has_changed(ancestry: Ancestry) -> bool:
    return ancestry.release.checked is None or ancestry.release.commits_checksum != ancestry.checksum


def stored_regressions(release: Release) -> list[Regression]:
    """As its last check found them."""
    return _largest_first(
        Regression(each, *release.regressions[str(each.id)]) for each in _summaries(map(int, release.regressions))
    )


def find_regressions(ancestry: Ancestry) -> list[Regression]:
    """Largest first. What was fixed or accepted before the previous release is left to that one."""
    release = ancestry.release
    inherited = shared_length(ancestry, load_ancestry(ancestry.previous)) if ancestry.previous else 0
    by_summary: dict[int, list[tuple[Move, Move | None]]] = defaultdict(list)
    for moves in _moves_by_series(ancestry):
        undone = recoveries(moves) if len(moves) > 1 else {}
        for at, move in enumerate(moves):
            if move.is_regression and move.counts:
                by_summary[move.summary_id].append((move, moves[undone[at]] if at in undone else None))
    found = []
    for summary in _summaries(by_summary):
        pairs = by_summary[summary.id]
        standing = [move for move, recovery in pairs if not recovery]
        state = _state(ancestry, summary, standing)
        is_old = all(move.rank < inherited for move, _ in pairs)
        if is_old and not standing and all(recovery and recovery.rank < inherited for _, recovery in pairs):
            continue
        if is_old and standing and state != OPEN and str(summary.id) not in release.regressions:
            continue
        shown = standing or [move for move, _ in pairs]
        worst = max(shown, key=lambda move: move.size)
        remark = _remark(ancestry, summary, standing, len(pairs)) if state == OPEN else ""
        found.append(Regression(summary, state, worst.id, worst.size, len(shown), is_old, remark))
    return _largest_first(found)


def _summaries(ids: Iterable[int]) -> Iterable[Summary]:
    summaries = Summary.objects.filter(id__any=list(ids)).select_related("bug", "assignee")
    return summaries.prefetch_related("branch", "project", "bug__project").defer(
        "bug__description", "ranges", "leading_alert_ids", "tags"
    )


def _largest_first(regressions: Iterable[Regression]) -> list[Regression]:
    return sorted(regressions, key=lambda regression: (-regression.size, regression.summary.id))


def _state(ancestry: Ancestry, summary: Summary, standing: list[Move]) -> str:
    """A sheriff's "fixed" speaks of the summary's own branch. For a release elsewhere, only its results count."""
    if not standing:
        return FIXED
    if summary.resolution == Resolution.WONTFIX:
        return ACCEPTED
    is_own = summary.branch_id == ancestry.release.branch_id and is_release_branch(summary.branch)
    return FIXED if summary.resolution and is_own and not summary.recovered else OPEN


def _remark(ancestry: Ancestry, summary: Summary, standing: list[Move], total: int) -> str:
    if all(move.straddles for move in standing):
        return "It may have landed after the cut"
    if summary.recovered or summary.resolution:
        is_own = summary.branch_id == ancestry.release.branch_id
        if summary.recovered:
            return "Fixed after this release" if is_own else f"Fixed on {summary.branch}, but not here"
        return f"Marked {summary.get_resolution_display().lower()}, but the results have not recovered"
    return f"{total - len(standing):,} of {total:,} have recovered" if len(standing) < total else ""


def _moves_by_series(ancestry: Ancestry) -> Iterable[list[Move]]:
    """The changes of each series and its twins within the release, oldest first."""
    lineage, branch_ids = ancestry.lineage, [branch.id for branch in ancestry.branches]
    alerts = Alert.objects.live().filter(summary__branch__any=branch_ids).exclude(status=AlertStatus.INVALID)
    rows = alerts.values_list(
        *("id", "series__key", "series__unit", "series__branch_id", "summary_id", "related_summary_id", "status"),
        *("previous_revision_id", "revision_id", "before", "after", "noise", "is_regression", "size", "standing"),
        named=True,
    )
    by_key: dict[int, dict[tuple[int, bool], Move]] = defaultdict(dict)
    first_units: dict[int, str] = {}
    unsure = _straddling(ancestry, rows)
    # The furthest upstream first: where two branches measured one commit, its alert is the original.
    for row in sorted(rows, key=lambda row: (-branch_ids.index(row.series__branch_id), row.id)):
        start, end = lineage.rank(row.previous_revision_id), lineage.rank(row.revision_id)
        straddles = end == OFF_BRANCH
        if straddles and (row.id not in unsure or row.standing == Standing.OFF_BRANCH):
            continue
        factor = units.factor(row.series__unit, first_units.setdefault(row.series__key, row.series__unit))
        move = Move(
            start + 1 if straddles else end,
            row.id,
            factor * row.before,
            factor * row.after,
            factor * row.noise,
            row.is_regression,
            row.size,
            row.related_summary_id if row.status in PUT_DOWN_TO_ANOTHER and row.related_summary_id else row.summary_id,
            row.status not in NOT_REAL,
            straddles,
        )
        by_key[row.series__key].setdefault((move.rank, move.is_regression), move)
    return (sorted(moves.values()) for moves in by_key.values())


def _straddling(ancestry: Ancestry, alerts: Iterable[Any]) -> set[int]:
    """The regressions with suspects on both sides of the release's end, unless its own results can tell."""
    lineage, release = ancestry.lineage, ancestry.release
    keys = {}
    for alert in alerts:
        is_own = alert.series__branch_id == release.branch_id
        last = len(lineage.revision_ids) - 1 if is_own else lineage.rank(release.fork_id)
        ends_outside = alert.is_regression and lineage.rank(alert.revision_id) == OFF_BRANCH
        if ends_outside and OFF_BRANCH < lineage.rank(alert.previous_revision_id) < last:
            keys[alert.id] = None if is_own else alert.series__key
    if not keys:
        return set()
    twins = release.branch.series.filter(key__any=set(filter(None, keys.values()))).alias(runs=Count("points__run"))
    measured = set(twins.filter(runs__gte=POINTS_TO_TELL).values_list("key", flat=True))
    return {id for id, key in keys.items() if key not in measured}
