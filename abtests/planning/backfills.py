"""Measures the skipped pushes that a strategy asks for: by a rerun where the suite has one, else through CI."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db.models import Exists, Max, OuterRef
from django.utils import timezone

from abtests.models import Evidence, PushPlan, Rerun, Schedule, Suite
from abtests.planning.past import Past
from abtests.planning.schedules import Setup, built
from abtests.reruns.asking import start
from abtests.reruns.autopilot import MOST_TRIES, REST_AFTER_FAILURE
from abtests.reruns.drafts import Question, make_drafts
from abtests.reruns.suites import load_suites, suite_for
from abtests.scheduling.model import FAULTS, Task, describe_fault, wanted_backfill
from ingest.chores import Chore
from ingest.errors import InputError
from ingest.lineage import load_lineage
from ingest.models import Branch, Run

logger = logging.getLogger(__name__)

ACTOR = "scheduling"
MOST_FAULTS = 10
STILL_WANTED = timedelta(days=1)  # After a backfill has failed.


def ask(expression: str, shadow: str, task: Task, past: Past, faults: list[str]) -> list[int]:
    try:
        indexes = wanted_backfill(built(expression, (past.branch.id, shadow))[0], task, past.push)
    except FAULTS as error:
        if len(faults) < MOST_FAULTS:
            faults.append(f"{task.name} is not backfilled because its strategy raised {describe_fault(error)}")
        return []
    return [index for index in indexes if index in past.names]


def wanted(past: Past, names: Iterable[str], faults: list[str]) -> dict[str, list[int]]:
    """What the live strategies ask for now, and have not asked for before."""
    return {
        name: ask(expression, "", past.task(name, past.ran(name)), past, faults)
        for name in names
        if _may_backfill(expression := past.setup.expression(name))
    }


def _may_backfill(expression: str) -> bool:
    with suppress(*FAULTS):  # `ask` reports them.
        return hasattr(built(expression)[0], "backfill")
    return True


def outstanding(past: Past, backfills: list[list[Any]]) -> list[list[Any]]:
    """Those of a plan's backfills that have no result yet, newest commit first."""
    indexes = {name: index for index, name in past.names.items()}
    owed = [each for each in backfills if each[1] in indexes and indexes[each[1]] not in past.measured[each[0]]]
    return sorted(owed, key=lambda each: -indexes[each[1]])


def rerunnable(past: Past) -> set[str]:
    """The tasks to all of whose series a rerun can add points."""
    suites = load_suites(past.branch.project) if past.setup.schedule.rerun_backfills else []
    return {
        name
        for name, series in past.series.items()
        if suites and all((suite := suite_for(each, suites)) and suite.is_platform(each.platform) for each in series)
    }


def follow_up() -> None:
    """Starts the reruns that new results call for."""
    newest = Run.objects.aggregate(id=Max("id"))["id"] or 0
    has_suites = Exists(Suite.objects.filter(project=OuterRef("project")))
    for schedule in Schedule.objects.filter(has_suites, rerun_backfills=True, followed_run__lt=newest):
        runs = Run.objects.filter(id__gt=schedule.followed_run, branch__project=schedule.pk)
        # By project, as its lock makes its runs appear in the order of their ids.
        if not (last := runs.aggregate(id=Max("id"))["id"]):
            continue
        for branch in Branch.objects.filter(id__in=runs.values("branch"), pull_request=None):
            _follow_up_on(branch)
        Schedule.objects.filter(pk=schedule.pk).update(followed_run=last)


def _follow_up_on(branch: Branch) -> None:
    planned = branch.plans.filter(shadow="").values("revision")
    latest = branch.positions.filter(revision__in=planned).exclude(index=None).order_by("-index").first()
    if not latest:
        return
    past, faults = Past(Setup(branch.project), branch, latest.revision), list[str]()
    for name, indexes in wanted(past, sorted(rerunnable(past)), faults).items():
        measured = past.measured[name]
        gaps = {
            (max(each for each in measured if each < index), min((e for e in measured if e > index), default=index))
            for index in indexes
            if min(measured, default=index) < index
        }
        for older, newer in sorted(gaps):
            _rerun(past, name, older, newer)
    for fault in faults:
        logger.warning("In %s, %s", branch.project, fault)


def _rerun(past: Past, name: str, older: int, newer: int) -> None:
    """A rerun pays for a machine and for runs at both ends, so it takes the whole gap and not one push."""
    project = past.branch.project
    questions = [Question(each, past.names[older], past.names[newer]) for each in past.series[name]]
    try:
        drafts = make_drafts(past.branch, past.lineage, questions, Rerun.Kind.BACKFILL, 0)
    except InputError as error:
        logger.warning("In %s, %s is not backfilled: %s", project, name, error)
        return
    with project.locked():
        start(project, ACTOR, drafts)
        stored = PushPlan.objects.get(branch=past.branch, revision=past.revision, shadow="")
        gap = (index for index in range(older + 1, newer + 1) if index not in past.measured[name])
        stored.backfills += [[name, past.names[index], True] for index in gap]
        stored.save(update_fields=["backfills"])


def try_again() -> None:
    """A strategy asks for each push only once, so a backfill that fails is repeated here."""
    rested = timezone.now() - REST_AFTER_FAILURE
    same = {field: OuterRef(field) for field in ("series", "start", "end")}
    tries = Evidence.objects.filter(rerun__kind=Rerun.Kind.BACKFILL, **same)
    unanswered = Evidence.objects.filter(~Exists(tries.filter(id__gt=OuterRef("id"))), ~Exists(tries[MOST_TRIES - 1 :]))
    failed = Rerun.objects.filter(actor=ACTOR, state=Rerun.State.FAILED, ended__range=(rested - STILL_WANTED, rested))
    for rerun in failed.filter(kind=Rerun.Kind.BACKFILL, project__schedule__rerun_backfills=True):
        if evidence := list(unanswered.filter(rerun=rerun).select_related("series")):
            _repeat(rerun.branch, [Question(each.series, each.start, each.end) for each in evidence])


def _repeat(branch: Branch, questions: list[Question]) -> None:
    lineage, commits = load_lineage(branch), branch.project.revisions
    if lineage.between(
        commits.get(name=questions[0].start).id, commits.get(name=questions[0].end).id
    ):  # A force push may have dropped them.
        with suppress(InputError):  # The gap has been filled meanwhile, or the suite is gone.
            drafts = make_drafts(branch, lineage, questions, Rerun.Kind.BACKFILL, 0)
            if drafts := [each for each in drafts if each.adds_points]:
                start(branch.project, ACTOR, drafts)


chore = Chore("abtests.backfill", follow_up, every_seconds=5)
retrying = Chore("abtests.backfill_again", try_again, every_seconds=60)
