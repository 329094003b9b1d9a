"""Groups questions about series into a rerun for each suite. Nothing here changes anything."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from abtests.execution.orders import MOST_COMMITS
from abtests.models import Evidence, Rerun
from abtests.reruns import costs
from abtests.reruns.suites import load_suites, suite_for
from alerts.models import Alert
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
    """A rerun that is not saved yet, and what it would answer."""

    rerun: Rerun
    questions: list[Question]

    @cached_property
    def cost(self) -> costs.Cost:
        return costs.cost_of(self.rerun)

    @property
    def adds_points(self) -> bool:
        suite = self.rerun.suite
        assert suite
        is_like = any(suite.is_platform(each.series.platform) for each in self.questions)
        return is_like and self.rerun.kind != Kind.PULL_REQUEST

    @property
    def series_count(self) -> int:
        return len(self.questions)

    @property
    def suspects(self) -> int:
        return len(self.rerun.line) - 1


def make_drafts(
    branch: Branch, lineage: Lineage | None, questions: list[Question], kind: str, repeats: int
) -> list[Draft]:
    """Without a lineage, all the questions are about the same two commits."""
    suites, by_suite = load_suites(branch.project), defaultdict(list)
    for question in questions:
        if suite := suite_for(question.series, suites):
            by_suite[suite].append(question)
    if not by_suite:
        name = questions[0].series.suite
        raise NoSuite(
            f"An administrator must first say how to run the suite {name!r}, under Settings, Suites."
            if name
            else "These results name no suite. An administrator can set up the suite * for them."
        )
    drafts = []
    for suite, own in by_suite.items():
        rerun = Rerun(project=branch.project, suite=suite, suite_name=str(suite), branch=branch, kind=kind)
        rerun.pull_request, rerun.repeats, rerun.max_runs = branch.pull_request, repeats, suite.max_runs
        rerun.line, rerun.is_traced = _line(lineage, own) if lineage else ([*questions[0][1:3]], False)
        missing = unmeasured(rerun, own) if kind == Kind.BACKFILL else []
        if kind != Kind.BACKFILL or missing or not rerun.is_traced:
            ranges = {(each.start, each.end) for each in own}
            rerun.expected_runs = costs.expected_runs(rerun, len(ranges), len(missing))
            drafts.append(Draft(rerun, own))
    if not drafts:
        raise InputError("There is nothing to backfill: every commit in the range has data.")
    return drafts


def _line(lineage: Lineage, questions: Sequence[Question]) -> tuple[list[str], bool]:
    """The commits that span all the ranges, and whether each is known to be a parent of the next."""
    commits = lineage.branch.project.revisions
    ends = commits.filter(name__any={name for each in questions for name in (each.start, each.end)})
    ranks = lineage.ranks(list(ends.values_list("id", flat=True)))
    ids = lineage.revision_ids[ranks.min() : ranks.max() + 1].tolist()
    if len(ids) > MOST_COMMITS:
        raise InputError(f"The range has {len(ids):,} commits, and the limit is {MOST_COMMITS:,}.")
    known = {row[0]: row[1:] for row in commits.filter(id__any=ids).values_list("id", "name", "first_parent")}
    is_traced = all(known[older][0] == known[newer][1] for older, newer in pairwise(ids))
    return [known[id][0] for id in ids], is_traced


def unmeasured(rerun: Rerun, questions: Sequence[Question | Evidence]) -> list[str]:
    """The commits inside a range at which its series has no point, oldest first."""
    places = {name: place for place, name in enumerate(rerun.line)}
    ids = rerun.project.revisions.filter(name__any=rerun.line).values_list("id", flat=True)
    points = Point.objects.filter(series__any=[each.series.id for each in questions], revision__any=list(ids))
    measured = set(points.values_list("series_id", "revision__name"))
    missing = {
        name
        for each in questions
        for name in rerun.line[places[each.start] + 1 : places[each.end] + 1]
        if (each.series.id, name) not in measured
    }
    return sorted(missing, key=places.__getitem__)
