"""Notices that a pull request's answer is out of date: results came late, a rerun ended, a rule changed."""

import hashlib
from datetime import timedelta
from functools import cache

from django.db.models import Count, Max, Q
from django.utils import timezone

from abtests.comparing.bases import Base
from abtests.comparing.places import Place
from abtests.models import Check, PullRequest, Rerun
from alerts.models import Rule, Tracker
from ingest.models import Exclusion, Position, Run

FOLLOWED_FOR = timedelta(days=7)  # After its last check.
MOST_WATCHED = 50


def watch(new: Place, base: Base) -> list[str]:
    places = [new, *filter(None, [base.place])]
    return [*(place.revision.name for place in places), *base.nearer[:MOST_WATCHED]]


def stamp_of(check: Check, settings: object = None) -> str:
    branch = check.pull.branch
    placed = Position.objects.filter(
        Q(branch=branch) | Q(branch__pull_request=None),
        revision__project_id=branch.project_id,
        revision__name__any=check.watched,
    )
    places = sorted(placed.values_list("branch_id", "revision_id"))
    runs = Run.objects.filter(branch__any={each[0] for each in places}, revision__any={each[1] for each in places})
    reruns = Rerun.objects.filter(project_id=branch.project_id, pull_request=branch.pull_request)
    parts = (places, runs.count(), reruns.aggregate(Max("ended")), settings or _settings(branch.project_id))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _settings(project_id: int) -> object:
    rules = Rule.objects.filter(project_id=project_id).order_by("id").values_list()
    excluded = Exclusion.objects.filter(series__branch__project_id=project_id).aggregate(Count("id"), Max("id"))
    trackers = Tracker.objects.filter(project_id=project_id).order_by("id").values_list("id", "is_current")
    return list(rules), excluded, list(trackers)


def owe_stale() -> None:
    settings = cache(_settings)
    recent = PullRequest.objects.filter(checked__gt=timezone.now() - FOLLOWED_FOR, due=None, failures=0)
    checks = Check.objects.filter(id__in=recent.values("latest")).select_related("pull__branch")
    stale = [
        check.pull_id
        for check in checks.defer("base_files", "ancestors")
        if check.stamp != stamp_of(check, settings(check.pull.branch.project_id))
    ]
    if stale:
        PullRequest.objects.filter(id__any=stale, due=None).update(due=timezone.now())
