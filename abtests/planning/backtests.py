"""A project's back-test: asked for on a page, replayed in the background, and stored."""

import json
import logging
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from django.conf import settings
from django.utils import timezone

from abtests.models import Backtest
from abtests.planning.past import load_commits
from abtests.planning.schedules import Setup, registry, series_by_task
from abtests.scheduling.job import Job, Recorded
from abtests.scheduling.pushes import pushes_of
from abtests.scheduling.recording import Recording, Track
from abtests.scheduling.registry import COMPARED
from alerts.detection import History
from alerts.models.retries import is_due
from alerts.rules import load_rules, settings_for
from ingest.branches import trunk
from ingest.chores import Chore
from ingest.errors import InputError
from ingest.histories import load_points, machine_numbers
from ingest.lineage import load_lineage
from ingest.models import Branch, Project

logger = logging.getLogger(__name__)

KEPT = 10
MOST_PUSHES, FEWEST_PUSHES, MOST_VALUES = 5000, 200, 1_000_000  # A larger history is replayed from later on.
HEARTBEAT_SECONDS, MOST_SECONDS = 10, 2 * 3600


def ask(project: Project, actor: str, wishes: Mapping[str, Any]) -> Backtest:
    """Takes a valid BacktestRequest. One that has not begun gives way to this one."""
    branch_name, strategies = wishes.get("branch", ""), wishes.get("strategies", ())
    branches = project.branches.filter(pull_request=None, series__isnull=False).distinct().order_by("id")
    branch = branches.filter(name=branch_name or str(trunk(project))).first()
    if not (branch := branch or (None if branch_name else branches.first())):
        raise InputError(f"branch: there are no results{f' on {branch_name!r}' if branch_name else ''} to replay")
    with project.locked():
        project.backtests.exclude(due=None).filter(leased_until=None).delete()
        backtest = project.backtests.create(branch=branch, strategies=list(strategies), actor=actor, due=timezone.now())
        old = list(project.backtests.order_by("-id").values_list("id", flat=True)[KEPT:])
        project.backtests.filter(id__in=old).delete()
        chore.wake()
    return backtest


def replay_owed() -> None:
    while backtest := Backtest.objects.filter(is_due()).order_by("id").first():
        try:
            if backtest.claim():
                backtest.succeed(comparisons=[_perform(backtest, job) for job in _jobs(backtest)])
        except InputError as error:
            backtest.fail(error, give_up=True)
        except Exception as error:  # It would fail again, and keep the others waiting.
            logger.exception("Back-test %s failed", backtest.id)
            backtest.fail(f"It failed with {type(error).__name__}. The server's log has more.", give_up=True)


def _jobs(backtest: Backtest) -> list[Job]:
    """Shadows have seen only the latest pushes, so they get a comparison of their own on those."""
    setup = Setup(backtest.project)
    schedule, recording = setup.schedule, record(setup, backtest.branch)
    expressions = [*COMPARED, *registry().given, schedule.strategy, *schedule.shadows, *backtest.strategies]
    own = {name: each.strategy for name, each in setup.suites.items() if each.strategy}
    whole = Job(recording, settings.STRATEGIES, list(dict.fromkeys(expressions)), schedule.strategy, own)
    shadows, start = _shadows(setup, backtest.branch, recording)
    replayed = list(dict.fromkeys([*COMPARED, schedule.strategy, *backtest.strategies]))
    return [whole, *([replace(whole, expressions=replayed, shadows=shadows, start=start)] if shadows else [])]


def record(setup: Setup, branch: Branch) -> Recording:
    lineage, tasks, rules = load_lineage(branch), series_by_task([branch.id]), load_rules(branch.project)
    series = [each for some in tasks.values() for each in some]
    measured = np.unique(lineage.ranks(list(branch.runs.values_list("revision_id", flat=True).distinct())))
    count = min(MOST_PUSHES, max(FEWEST_PUSHES, MOST_VALUES // max(1, len(series))))
    first = int(measured[-count]) if np.count_nonzero(measured >= 0) > count else 0
    points = load_points(lineage, series, {each.id: first for each in series}) if series else {}
    if not (filled := {key: each for key, each in points.items() if len(each)}):
        raise InputError(f"There are no results on {branch.name} to replay.")
    ranks = np.unique(np.concatenate([each.ranks for each in filled.values()]))
    numbers = machine_numbers(np.concatenate([each.runs for each in filled.values()]))
    machines = dict(zip(filled, np.split(numbers, np.cumsum(list(map(len, filled.values())))[:-1]), strict=True))
    commits = load_commits(lineage.revision_ids[ranks[0] : ranks[-1] + 1].tolist())
    earlier = int(np.count_nonzero((measured >= 0) & (measured < first)))
    pushes = pushes_of(commits, (ranks - ranks[0]).tolist(), setup.schedule.components, earlier)
    tracks = []
    for name, some in tasks.items():
        histories = []
        for each in (each for each in some if each.id in filled):
            own, rule = filled[each.id], settings_for(each, branch.name, rules)
            histories.append((each.name, History(own.values, ranks.searchsorted(own.ranks), machines[each.id], rule)))
        if histories:
            suite = setup.suite(name)
            tracks.append(Track(name, histories, setup.minutes(name), tuple(suite.paths), tuple(suite.components)))
    return Recording(branch.name, pushes, tracks, branch.project.detector)


def _shadows(setup: Setup, branch: Branch, recording: Recording) -> tuple[dict[str, Recorded], int]:
    """What the shadows' present versions recorded, and the place from which all of them did."""
    places = {push.revision: place for place, push in enumerate(recording.pushes)}
    shadows, starts = {}, [0]
    for expression in setup.schedule.shadows:
        version, recorded = setup.version(expression), Recorded()
        plans = branch.plans.filter(version=version).values_list("revision__name", "skips", "backfills")
        for revision, skips, backfills in (plan for plan in plans if plan[0] in places):
            recorded.skips[revision] = set(skips)
            for name, earlier, _ in (each for each in backfills if each[1] in places):
                recorded.backfills.setdefault((name, revision), []).append(recording.pushes[places[earlier]].index)
        if recorded.skips:
            shadows[f"shadow {expression} ({version[:7]})"] = recorded
            starts.append(min(places[revision] for revision in recorded.skips))
    return shadows, max(starts)


def _perform(backtest: Backtest, job: Job) -> Mapping[str, Any]:
    deadline = time.monotonic() + MOST_SECONDS
    with tempfile.TemporaryFile() as question, tempfile.TemporaryFile() as answer:
        pickle.dump(job, question)
        question.seek(0)
        process = subprocess.Popen([sys.executable, "-m", "abtests.scheduling.job"], stdin=question, stdout=answer)
        try:
            while not _has_ended(process):
                if time.monotonic() > deadline:
                    raise InputError(f"It was stopped after {MOST_SECONDS // 3600} hours.")
                if not backtest.renew():
                    raise InputError("Another worker has taken it over.")
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            raise InputError(f"The replay ended with status {process.returncode}. The server's log has more.")
        answer.seek(0)
        if "error" in (comparison := json.load(answer)):
            raise InputError(comparison["error"])
    return comparison


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.wait(HEARTBEAT_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return True


chore = Chore("abtests.backtest", replay_owed, every_seconds=15)
