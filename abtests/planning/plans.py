"""Tells CI which suites to run on a push and why, and has each shadow record what it would have said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from abtests.models import PushPlan
from abtests.planning import backfills
from abtests.planning.past import Past
from abtests.planning.schedules import Setup, built, registry, series_by_task
from abtests.scheduling.model import Decision, Push, Task, decide
from ingest.branches import TRUNKS, branch_name, get_branch, trunk
from ingest.commits import Commit, record_commits
from ingest.errors import InputError
from ingest.lookup import find_revision
from ingest.models import Branch, Project, Revision

SHADOW_ROUNDS = 50  # Of backfill, for one suite on one push.


@dataclass
class Choice:
    """One scheduler's answer."""

    shadow: str
    version: str
    decisions: dict[str, Decision] = field(default_factory=dict)
    backfills: list[list[Any]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def plan(project: Project, wishes: Mapping[str, Any]) -> dict[str, Any]:
    """Takes a valid PlanRequest and gives a PlanBody. It is safe to repeat."""
    registry()  # Raises if the server's strategies do not load.
    branch, revision = _record_push(project, wishes)
    setup = Setup(project)
    past = Past(setup, branch, revision)
    names = list(dict.fromkeys(wishes.get("suites") or _known_suites(past)))
    live = _live(past, names)
    shadows = [_shadow(past, names, each) for each in setup.schedule.shadows if branch.pull_request is None]
    offered = live.backfills
    if not wishes.get("backfill"):  # Nobody has promised to measure them, so the next plan offers them again.
        live.backfills = []
    with project.locked():
        stored, *_ = [_store(past, each) for each in (live, *shadows)]
    offered = stored.backfills + [each for each in offered if each not in stored.backfills]
    owed = [
        {"suite": name, "revision": commit, "by": "rerun" if by_rerun else "ci"}
        for name, commit, by_rerun in backfills.outstanding(past, offered)
        if name in live.decisions
    ]
    suites = [
        {"name": name, "run": not each.skip, "strategy": setup.expression(name), "reason": each.reason}
        for name, each in live.decisions.items()
    ]
    return {
        "branch": branch.name,
        "revision": revision.name,
        "index": past.index,
        "version": live.version,
        "run": [each["name"] for each in suites if each["run"]],
        "suites": suites,
        "backfill": owed,
        "warnings": live.faults,
    }


def _known_suites(past: Past) -> list[str]:
    """With the trunk's, as a new branch has no results to tell them by."""
    project = past.branch.project
    on_trunk = series_by_task([main.id]) if (main := trunk(project)) and main.id not in past.branch_ids else {}
    rerunnable = (name for name in project.suites.values_list("name", flat=True) if "*" not in name)
    return sorted({*past.series, *on_trunk, *past.setup.suites, *rerunnable})


def _record_push(project: Project, wishes: Mapping[str, Any]) -> tuple[Branch, Revision]:
    name = wishes["revision"]
    commit = Commit(name, wishes.get("parent") or "", wishes.get("time"), files=wishes.get("files"))
    with project.locked():
        given = branch_name(wishes.get("branch", ""), wishes.get("pull_request"))
        branch = get_branch(project, given or _likeliest_branch(project, name))
        placed = record_commits(branch, [commit])[name]
        if branch.pull_request is None:  # A fork must not be able to make a suite look costly.
            for suite, minutes in wishes.get("minutes", {}).items():
                project.suite_schedules.update_or_create(name=suite, defaults={"reported_minutes": minutes})
    return branch, Revision.objects.get(id=placed.revision_id)


def _likeliest_branch(project: Project, revision: str) -> str:
    known = find_revision(project, revision, "revision")
    holders = list(project.branches.filter(positions__revision=known).values_list("name", flat=True)) if known else []
    main = str(trunk(project) or TRUNKS[0])
    if len(holders) > 1 and main not in holders:
        raise InputError(f"branch: the commit is on {', '.join(sorted(holders)[:5])}, so say which")
    return holders[0] if len(holders) == 1 else main


def _live(past: Past, names: Sequence[str]) -> Choice:
    choice = Choice("", past.setup.version())
    for name in names:
        _decide(choice, past.setup.expression(name), past.task(name, past.ran(name) - {past.index}), past)
    if past.branch.pull_request is None:
        earlier = PushPlan.objects.filter(branch=past.branch, revision=past.revision, shadow="").first()
        # Asking again before their results are in gives the same backfills, and no more.
        awaited = {name for name, _, _ in backfills.outstanding(past, earlier.backfills if earlier else [])}
        for_ci = sorted(set(names) - backfills.rerunnable(past) - awaited)
        for name, indexes in backfills.wanted(past, for_ci, choice.faults).items():
            choice.backfills += [[name, past.names[index], False] for index in indexes]
    return choice


def _shadow(past: Past, names: Sequence[str], expression: str) -> Choice:
    """From its first push on, it is shown only the runs that it would have made."""
    choice = Choice(expression, past.setup.version(expression))
    asked, first = past.decided(choice.version)
    for name in names:
        ran = {index for index in past.measured[name] if index < first} | asked[name]
        task = past.task(name, ran, first)
        for _ in range(SHADOW_ROUNDS):
            if not (indexes := backfills.ask(expression, expression, task, past, choice.faults)):
                break
            choice.backfills += [[name, past.names[index], False] for index in indexes]
            task = past.task(name, ran := ran.union(indexes), first)
        _decide(choice, expression, task, past)
    return choice


def _decide(choice: Choice, expression: str, task: Task, past: Past) -> None:
    name = task.name
    choice.decisions[name] = decision = _decision(expression, (past.branch.id, choice.shadow), task, past.push)
    if decision.failed and len(choice.faults) < backfills.MOST_FAULTS:
        choice.faults.append(f"{name} runs because {decision.reason}")


def _decision(expression: str, role: object, task: Task, push: Push) -> Decision:
    try:
        strategy, _ = built(expression, role)
    except InputError as error:
        return Decision(False, f"its strategy cannot be used: {error}", failed=True)
    return decide(strategy, task, push)


def _store(past: Past, choice: Choice) -> PushPlan:
    """Jobs may each ask about their own suite, so the answers for one push add up."""
    plans = PushPlan.objects.filter(branch=past.branch, revision=past.revision)
    earlier = plans.filter(version=choice.version) if choice.shadow else plans.filter(shadow="")
    stored = earlier.first() or PushPlan(branch=past.branch, revision=past.revision, shadow=choice.shadow)
    skips = dict.fromkeys(stored.skips, True) | {name: each.skip for name, each in choice.decisions.items()}
    skips |= dict.fromkeys(stored.runs, False)  # CI has been told to run these, and a later answer cannot undo that.
    stored.runs, stored.skips = ([name for name in skips if skips[name] == side] for side in (False, True))
    stored.reasons |= {name: each.reason for name, each in choice.decisions.items() if each.skip == skips[name]}
    stored.backfills += [each for each in choice.backfills if each not in stored.backfills]
    stored.run_count, stored.skip_count = len(stored.runs), len(stored.skips)
    stored.version, stored.error = choice.version, next(iter(choice.faults), stored.error)
    stored.save()
    return stored
