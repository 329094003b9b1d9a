"""Ties a regression to the same one on the branch that its culprit came from."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from alerts.analysis.routes import Routes
from alerts.detection.model import DEFAULT_PERCENT
from alerts.log import log_by_machine
from alerts.models import Alert, AlertStatus, Cause, Standing
from alerts.summaries import NOT_REAL
from ingest import bulk
from ingest.display import counted
from ingest.models import Project

FIELDS = ("original_id", "excess", "status", "related_summary_id")

Twins = dict[int, list[Alert]]  # The regressions of one benchmark, by branch.


def link_downstream(project: Project, keys: Sequence[int], branch_ids: set[int]) -> set[int]:
    """Links the regressions of series that changed on these branches, and those that they led to on others.

    Returns the summaries affected.
    """
    routes = Routes(project)
    if len(routes.branches) < 2 or not (stirred := branch_ids & routes.branches.keys()):
        return set()
    groups = _load_twins(keys, stirred, routes)
    if followers := {branch for group in groups for branch in _followers(group, stirred, routes)}:
        loaded, stirred = routes.kin_of(stirred), stirred | followers
        groups = groups if routes.kin_of(stirred) == loaded else _load_twins(keys, stirred, routes)
    edited, affected = [], set()
    for group in groups:
        for alert in (each for branch_id in stirred & group.keys() for each in group[branch_id]):
            old = [getattr(alert, name) for name in FIELDS]
            originals = [
                other for other in _kin(alert, group, routes) if _is_blamed(other) and routes.led_to(other, alert)
            ]
            alert.original = max(originals, key=lambda original: original.size, default=None)
            alert.excess = _excess(alert, originals) if originals else None
            alert.choose_status()
            if old != [getattr(alert, name) for name in FIELDS]:
                edited += [(alert, old[2] != alert.status)]
                affected |= {alert.summary_id, old[-1], alert.related_summary_id}
    bulk.update([alert for alert, _ in edited], FIELDS)
    _log(project, [alert for alert, is_news in edited if is_news and alert.status == AlertStatus.DOWNSTREAM])
    return set(filter(None, affected))


def _load_twins(keys: Sequence[int], branch_ids: set[int], routes: Routes) -> list[Twins]:
    """On these branches and their kin."""
    alerts = Alert.objects.filter(series__branch__any=routes.kin_of(branch_ids), series__key__any=keys)
    groups: dict[int, Twins] = defaultdict(lambda: defaultdict(list))
    for alert in alerts.filter(is_regression=True).select_related("series").order_by("id"):
        groups[alert.series.key][alert.series.branch_id].append(alert)
    shared = [group for group in groups.values() if len(group) > 1]
    routes.load_commits(alert for group in shared for some in group.values() for alert in some)
    return list(groups.values())


def _kin(alert: Alert, group: Twins, routes: Routes) -> list[Alert]:
    """Its twins on the branches with which its own can exchange commits, oldest first."""
    branch_ids = routes.kin(alert.series.branch_id) & group.keys()
    return sorted((twin for branch_id in branch_ids for twin in group[branch_id]), key=lambda twin: twin.id)


def _followers(group: Twins, branch_ids: set[int], routes: Routes) -> set[int]:
    """The other branches with an alert that came, or now comes, from one on these."""
    sources = [alert for branch_id in branch_ids & group.keys() for alert in group[branch_id]]
    return {
        alert.series.branch_id
        for source in sources
        for alert in _kin(source, group, routes)
        if alert.original_id == source.id or routes.led_to(source, alert)
    } - branch_ids


def _is_blamed(alert: Alert) -> bool:
    is_current = not alert.withdrawn and alert.standing != Standing.OFF_BRANCH
    return is_current and alert.kind == "step" and alert.cause == Cause.COMMIT and alert.status not in NOT_REAL


def _excess(alert: Alert, originals: list[Alert]) -> float | None:
    """The percent that the originals leave unexplained, if that alone would deserve an alert."""
    if not alert.before or not all(original.before for original in originals):
        return None
    growth = 1.0
    for original in originals:
        growth *= 1 + (original.after - original.before) / abs(original.before)
    expected = abs(growth - 1)
    # The near end of the interval, so that noise makes no excess.
    surely = min(abs(alert.low), abs(alert.high)) / abs(alert.before) if alert.low * alert.high > 0 else 0.0
    threshold = alert.threshold_amount if alert.threshold_kind == "percent" else DEFAULT_PERCENT
    excess = alert.size - 100 * expected
    return excess if excess >= threshold and surely > expected else None


def _log(project: Project, alerts: list[Alert]) -> None:
    counts = Counter((alert.summary_id, alert.related_summary_id) for alert in alerts)
    entries = [
        (
            summary_id,
            f"marked {counted(count, 'alert')} downstream of #{original_id}, whose culprit reached this branch",
        )
        for (summary_id, original_id), count in counts.items()
    ]
    log_by_machine(project, entries)
