"""Ties a regression to the same one on the branch that its culprit came from."""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import chain

from django.db.models import Q

from alerts.analysis.routes import Routes
from alerts.detection.model import DEFAULT_PERCENT
from alerts.log import log_by_machine
from alerts.models import Alert, AlertStatus, Cause, Standing
from alerts.summaries import NOT_REAL
from ingest import bulk
from ingest.display import counted
from ingest.models import Project, Series

FIELDS = ("original_id", "excess", "status", "related_summary_id")

Twins = dict[int, list[Alert]]  # The regressions of one benchmark, by branch.


def link_downstream(project: Project, changed: Collection[Alert]) -> set[int]:
    """Links these alerts, and those that they led to on other branches.

    Returns the summaries affected.
    """
    if len((routes := Routes(project)).branches) < 2 or not (ids := {alert.id for alert in changed}):
        return set()
    places = Series.objects.filter(id__any={alert.series_id for alert in changed}, branch__any=routes.branches)
    pairs = list(places.values_list("key", "branch_id"))
    keys, loaded = {key for key, _ in pairs}, routes.kin_of({branch_id for _, branch_id in pairs})
    groups = _load_twins(keys, loaded, ids, routes)
    followers = [
        alert
        for group in groups
        for source in chain(*group.values())
        if source.id in ids
        for alert in _kin(source, group, routes)
        if alert.original_id == source.id or routes.led_to(source, alert)
    ]
    ids |= {alert.id for alert in followers}
    if further := routes.kin_of({alert.series.branch_id for alert in followers}) - loaded:
        groups = _load_twins(keys, loaded | further, ids, routes)
    edited, affected = [], set()
    for group in groups:
        for alert in (each for each in chain(*group.values()) if each.id in ids):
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


def _load_twins(keys: set[int], branch_ids: set[int], changed: set[int], routes: Routes) -> list[Twins]:
    """With the changed improvements, which a rule may have made out of linked regressions."""
    alerts = Alert.objects.filter(series__branch__any=branch_ids, series__key__any=keys).without_display()
    groups: dict[int, Twins] = defaultdict(lambda: defaultdict(list))
    for alert in alerts.filter(Q(is_regression=True) | Q(id__any=changed)).select_related("series").order_by("id"):
        groups[alert.series.key][alert.series.branch_id].append(alert)
    shared = [group for group in groups.values() if len(group) > 1]
    routes.load_commits(alert for group in shared for some in group.values() for alert in some)
    return list(groups.values())


def _kin(alert: Alert, group: Twins, routes: Routes) -> list[Alert]:
    """Its twins on the branches with which its own can exchange commits, oldest first."""
    branch_ids = routes.kin(alert.series.branch_id) & group.keys()
    return sorted((twin for branch_id in branch_ids for twin in group[branch_id]), key=lambda twin: twin.id)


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
