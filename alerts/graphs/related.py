"""The same benchmark on other branches and on other platforms."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Q

from ingest.models import Project, Series


class Related(NamedTuple):
    branches: dict[str, list[int]]  # Series ids by branch name, the most important branch first.
    platforms: dict[str, list[int]]  # By platform and options.


def related_series(project: Project, shown: Sequence[Series]) -> Related:
    """Leaves out those that are shown already, and pull requests, of which there may be thousands."""
    keys, benchmarks = {each.key for each in shown}, {(each.branch_id, each.name, each.metric) for each in shown}
    nearby = Q(branch__any={each.branch_id for each in shown}, name__any={each.name for each in shown})
    candidates = (
        Series.objects.filter(nearby | Q(key__any=keys, branch__pull_request=None), branch__project=project)
        .exclude(id__any=[each.id for each in shown])
        .select_related("branch")
        .order_by("-branch__alerts", "-branch__priority", "-branch_id", "platform", "options")
    )
    related = Related({}, {})
    for each in candidates:
        if each.key in keys:
            related.branches.setdefault(each.branch.name, []).append(each.id)
        elif (each.branch_id, each.name, each.metric) in benchmarks:
            related.platforms.setdefault(each.variant or "no platform", []).append(each.id)
    return related
