"""Works out what a button would rerun: one plan for each suite. Nothing here changes anything."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from abtests.execution.orders import MOST_COMMITS
from abtests.models import Evidence, Rerun, Suite
from abtests.reruns import costs
from abtests.reruns.suites import load_suites, suite_for
from alerts.detection.model import DEFAULT_PERCENT, Settings
from alerts.models import Alert, Summary
from alerts.rules import load_rules, settings_for
from alerts.summaries import NOT_REAL
from ingest.branches import branch_name, trunk
from ingest.errors import InputError
from ingest.histories import load_points
from ingest.lineage import OFF_BRANCH, Lineage, load_lineage
from ingest.models import Branch, Point, Project, Revision, Series

Kind = Rerun.Kind


class NoSuite(InputError):
    """Nobody has said how to run these benchmarks."""


class Question(NamedTuple):
    """Did the series change after `start`, up to and including `end`?"""

    series: Series
    start: str
    end: str
    alert: Alert | None = None
    is_part: bool = False


@dataclass
class Plan:
    """A rerun and its evidence, neither saved yet."""

    rerun: Rerun
    evidence: list[Evidence]

    @cached_property
    def cost(self) -> costs.Cost:
        return costs.cost_of(self.rerun)

    @property
    def adds_points(self) -> bool:
        return self.rerun.kind != Kind.PULL_REQUEST and any(each.same_platform for each in self.evidence)

    @property
    def suspects(self) -> int:
        return len(self.rerun.line) - 1


def plan_for_summary(summary: Summary, kind: str, suspect: str = "", repeats: int = costs.REPEATS) -> list[Plan]:
    """Its regressions that nobody has dismissed, or else all its alerts."""
    alerts = _alerts_of(summary)
    real = [alert for alert in alerts if alert.is_regression and alert.status not in NOT_REAL]
    return plan_for_alerts(summary.branch, real or alerts, kind, suspect, repeats)


def plan_for_alert(alert: Alert, kind: str, suspect: str = "", repeats: int = costs.REPEATS) -> list[Plan]:
    """The runs cost little more with the like alerts of its summary and suite, so those are served too."""
    suites = load_suites(alert.summary.project)
    suite = suite_for(alert.series, suites)
    others = [
        other
        for other in _alerts_of(alert.summary)
        if other != alert and other.is_regression == alert.is_regression and other.status not in NOT_REAL
        if other.series.suite == alert.series.suite and suite_for(other.series, suites) == suite
    ]
    return plan_for_alerts(alert.summary.branch, [alert, *others], kind, suspect, repeats)


def _alerts_of(summary: Summary) -> list[Alert]:
    alerts = summary.alerts.filter(withdrawn=False).select_related("series").defer("sparkline")
    return list(alerts.prefetch_related("revision", "previous_revision"))


def plan_for_alerts(
    branch: Branch, alerts: Sequence[Alert], kind: str, suspect: str = "", repeats: int = costs.REPEATS
) -> list[Plan]:
    """Each alert is rerun over its own range. To confirm a `suspect`, that is compared with its parent instead."""
    lineage = load_lineage(branch)
    ranges = [(alert, lineage.between(alert.previous_revision_id, alert.revision_id)) for alert in alerts]
    if suspect:
        if kind != Kind.CONFIRM:
            raise InputError("revision: only Confirm takes a suspect")
        commit, parent = _with_parent(lineage, suspect)
        questions = [
            Question(
                alert.series, parent, commit.name, alert, is_part=parent != alert.previous_revision.name or len(ids) > 1
            )
            for alert, ids in ranges
            if commit.id in ids
        ]
        if not questions:
            raise InputError(f"revision: {commit} is not one of the suspects")
    else:
        questions = [
            Question(alert.series, alert.previous_revision.name, alert.revision.name, alert)
            for alert, ids in ranges
            if ids
        ]
    if not questions:
        raise InputError("There is nothing to rerun: no alert has a range of commits on the branch.")
    return _plans(branch, None if suspect else lineage, questions, kind, repeats)


def plan_for_point(series: Series, revision: str, kind: str, repeats: int = costs.REPEATS) -> list[Plan]:
    """The range runs from the series' point before the commit to its first point from the commit on."""
    lineage = load_lineage(series.branch)
    commit, parent = _with_parent(lineage, revision)
    alerts = series.alerts.filter(withdrawn=False).select_related("summary__project", "summary__branch")
    for alert in alerts:
        if commit.id in (suspects := lineage.between(alert.previous_revision_id, alert.revision_id)):
            return plan_for_alert(alert, kind, commit.name if kind == Kind.CONFIRM and suspects[1:] else "", repeats)
    if kind == Kind.CONFIRM:
        return _plans(series.branch, None, [Question(series, parent, commit.name)], kind, repeats)
    ranks, rank = load_points(lineage, [series], with_excluded=True)[series.id].ranks, lineage.rank(commit.id)
    at = int(np.searchsorted(ranks, rank))
    if not at:
        raise InputError(f"revision: the series has no point before {commit}")
    ids = lineage.revision_ids[[ranks[at - 1], ranks[at] if at < len(ranks) else rank]].tolist()
    names = dict(Revision.objects.filter(id__in=ids).values_list("id", "name"))
    return _plans(series.branch, lineage, [Question(series, names[ids[0]], names[ids[1]])], kind, repeats)


def plan_for_pull_request(project: Project, number: int, revision: str, base: str = "", suite: str = "") -> list[Plan]:
    """A paired comparison of every benchmark. Without `base`, it is the commit from which the pull request forked."""
    branch = project.branches.filter(name=branch_name("", number)).first()
    if not base:
        lineage = branch and load_lineage(branch)
        if not lineage or not lineage.shared:
            raise InputError(f"base: Sheriff does not know where pull request {number} forked, so name that commit")
        base = Revision.objects.get(id=int(lineage.revision_ids[lineage.shared - 1])).name
    if base == revision:
        raise InputError("base: it is the same commit")
    if not branch or not branch.series.exists():  # A fork has no token to upload with.
        branch = (branch and branch.upstream) or trunk(project)
    series = branch.series.filter(retired=False, **({"suite": suite} if suite else {})) if branch else []
    if not branch or not (questions := [Question(each, base, revision) for each in series]):
        raise InputError(f"suite: there are no results{f' of {suite!r}' if suite else ''} that name its benchmarks")
    plans = _plans(branch, None, questions, Kind.PULL_REQUEST, 0)
    for plan in plans:
        plan.rerun.pull_request = number
    return plans


def _with_parent(lineage: Lineage, name: str) -> tuple[Revision, str]:
    commit = lineage.branch.project.revisions.filter(name=name).first()
    if not commit or (rank := lineage.rank(commit.id)) == OFF_BRANCH:
        raise InputError(f"revision: {name!r} is not a commit of {lineage.branch.name}")
    if not commit.first_parent and not rank:
        raise InputError(f"revision: nothing is known before {commit}")
    return commit, commit.first_parent or Revision.objects.get(id=int(lineage.revision_ids[rank - 1])).name


def _plans(branch: Branch, lineage: Lineage | None, questions: list[Question], kind: str, repeats: int) -> list[Plan]:
    """Without a lineage, all the questions are about the same two commits."""
    suites, rules, by_suite = load_suites(branch.project), load_rules(branch.project), defaultdict(list)
    for question in questions:
        if suite := suite_for(question.series, suites):
            settings = settings_for(question.series, branch.name, rules)
            by_suite[suite].append(_evidence(question, suite, settings))
    if not by_suite:
        name = questions[0].series.suite
        raise NoSuite(
            f"An administrator must first say how to run the suite {name!r}, under Settings, Suites."
            if name
            else "These results name no suite. An administrator can set up the suite * for them, under Settings."
        )
    plans = []
    for suite, evidence in by_suite.items():
        rerun = Rerun(project=branch.project, suite=suite, suite_name=str(suite), branch=branch, kind=kind)
        rerun.pull_request, rerun.repeats, rerun.max_runs = branch.pull_request, repeats, suite.max_runs
        rerun.line, rerun.is_traced = _line(lineage, evidence) if lineage else ([*questions[0][1:3]], False)
        missing = unmeasured(rerun, evidence) if kind == Kind.BACKFILL else []
        if kind != Kind.BACKFILL or missing or not rerun.is_traced:
            rerun.expected_runs = costs.expected_runs(rerun, evidence, len(missing))
            plans.append(Plan(rerun, evidence))
    if not plans:
        raise InputError("There is nothing to backfill: every commit in the range has data.")
    return plans


def _evidence(question: Question, suite: Suite, settings: Settings) -> Evidence:
    series, alert = question.series, question.alert
    threshold = alert.threshold if alert else settings.threshold
    return Evidence(
        series=series,
        alert=alert,
        start=question.start,
        end=question.end,
        base=question.start,
        revision=question.end,
        is_part=question.is_part,
        # A move from zero has no percentage.
        expected=alert and (alert.size if alert.after > alert.before else -alert.size),
        threshold=threshold.amount if threshold.kind == "percent" else DEFAULT_PERCENT,
        lower_is_better=settings.lower_is_better,
        same_platform=suite.is_platform(series.platform),
    )


def _line(lineage: Lineage, evidence: Sequence[Evidence]) -> tuple[list[str], bool]:
    """The commits that span all the ranges, and whether each is known to be a parent of the next."""
    commits = lineage.branch.project.revisions
    ends = commits.filter(name__any={name for each in evidence for name in (each.start, each.end)})
    ranks = lineage.ranks(list(ends.values_list("id", flat=True)))
    ids = lineage.revision_ids[ranks.min() : ranks.max() + 1].tolist()
    if len(ids) > MOST_COMMITS:
        raise InputError(f"The range has {len(ids):,} commits, and the limit is {MOST_COMMITS:,}.")
    known = {row[0]: row[1:] for row in commits.filter(id__any=ids).values_list("id", "name", "first_parent")}
    is_traced = all(known[older][0] == known[newer][1] for older, newer in pairwise(ids))
    return [known[id][0] for id in ids], is_traced


def unmeasured(rerun: Rerun, evidence: Sequence[Evidence]) -> list[str]:
    """The commits inside a range at which its series has no point, oldest first."""
    places = {name: place for place, name in enumerate(rerun.line)}
    ids = rerun.project.revisions.filter(name__any=rerun.line).values_list("id", flat=True)
    points = Point.objects.filter(series__any=[each.series_id for each in evidence], revision__any=list(ids))
    measured = set(points.values_list("series_id", "revision__name"))
    missing = {
        name
        for each in evidence
        for name in rerun.line[places[each.start] + 1 : places[each.end] + 1]
        if (each.series_id, name) not in measured
    }
    return sorted(missing, key=places.__getitem__)
