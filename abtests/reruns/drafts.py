"""Groups questions about series into a rerun for each suite. Nothing here changes anything."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from abtests.execution.orders import MOST_COMMITS
from abtests.models import Evidence, Rerun, Suite
from abtests.reruns import costs
from abtests.reruns.suites import load_suites, suite_for
from alerts.detection.model import DEFAULT_PERCENT, Settings
from alerts.models import Alert
from alerts.rules import load_rules, settings_for
from ingest.errors import InputError
from ingest.lineage import Lineage
from ingest.models import Branch, Point, Series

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
class Draft:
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
    def series_count(self) -> int:
        return len(self.evidence)

    @property
    def suspects(self) -> int:
        return len(self.rerun.line) - 1


def make_drafts(
    branch: Branch, lineage: Lineage | None, questions: list[Question], kind: str, repeats: int
) -> list[Draft]:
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
            else "These results name no suite. An administrator can set up the suite * for them."
        )
    drafts = []
    for suite, evidence in by_suite.items():
        rerun = Rerun(project=branch.project, suite=suite, suite_name=str(suite), branch=branch, kind=kind)
        rerun.pull_request, rerun.repeats, rerun.max_runs = branch.pull_request, repeats, suite.max_runs
        rerun.line, rerun.is_traced = _line(lineage, evidence) if lineage else ([*questions[0][1:3]], False)
        missing = unmeasured(rerun, evidence) if kind == Kind.BACKFILL else []
        if kind != Kind.BACKFILL or missing or not rerun.is_traced:
            rerun.expected_runs = costs.expected_runs(rerun, evidence, len(missing))
            drafts.append(Draft(rerun, evidence))
    if not drafts:
        raise InputError("There is nothing to backfill: every commit in the range has data.")
    return drafts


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
        expected=math.copysign(alert.size, alert.after - alert.before) if alert else None,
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
