"""A branch's pushes up to one commit, and what a strategy is shown of them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from abtests.models import PushPlan
from abtests.planning.schedules import Setup, series_by_task, task_name
from abtests.scheduling import model
from abtests.scheduling.globs import touched_components
from abtests.scheduling.pushes import Commit, changed_files, push_of
from abtests.scheduling.recording import relative_costs
from alerts.models import Alert, Rule
from alerts.rules import load_rules, settings_for
from alerts.summaries import NOT_REAL
from ingest.branches import trunk
from ingest.histories import Points, load_points
from ingest.lineage import OFF_BRANCH, load_lineage
from ingest.models import Branch, Exclusion, Position, Revision, Run, Series

HORIZON = 1000  # The pushes of which a strategy is told.
MOST_VALUES, FEWEST_RUNS = 150_000, 64  # A large project's series are shown only their last runs.
RUNS_TO_ALERT = 4  # A shadow learns of an alert only after this many runs of its own since the change.
MOST_COMMITS = 1000  # The files of a longer push count as unknown.


def load_commits(revision_ids: Sequence[int]) -> list[Commit]:
    rows = Revision.objects.filter(id__any=revision_ids).values_list("id", "name", "first_parent", "time", "files")
    commits = {row[0]: Commit(*row[1:]) for row in rows}
    return [commits[each] for each in revision_ids]


class Past:
    """A push is a commit that was planned for or measured. A pull request comes after the trunk's last one."""

    def __init__(self, setup: Setup, branch: Branch, revision: Revision) -> None:
        self.setup, self.branch, self.revision = setup, branch, revision
        home = branch if branch.pull_request is None else trunk(branch.project) or branch
        self.lineage = lineage = load_lineage(home)
        self.branch_ids = [each.id for each in home.with_upstreams()]
        rank = lineage.rank(revision.id) if home == branch else OFF_BRANCH
        self.rank = len(lineage.revision_ids) if rank == OFF_BRANCH else rank
        started = [
            kind.objects.filter(branch__any=self.branch_ids).values_list("revision_id", flat=True)
            for kind in (Run, PushPlan)
        ]
        ranks = np.unique(lineage.ranks(list(started[0].union(started[1]))))
        self.ranks = np.append(ranks[(ranks >= 0) & (ranks < self.rank)], self.rank)  # Of each push.
        self.index = len(self.ranks) - 1
        self.first = max(0, self.index - HORIZON)
        ids = [*lineage.revision_ids[self.ranks[self.first : -1]].tolist(), revision.id]
        self.indexes = {each: index for index, each in enumerate(ids, self.first)}
        names = Revision.objects.filter(id__any=ids).values_list("id", "name")
        self.names = {self.indexes[each]: name for each, name in names}
        self.series = series_by_task(self.branch_ids)

    @cached_property
    def push(self) -> model.Push:
        components, pull_request = self.setup.schedule.components, self.branch.pull_request
        pushed = Commit(self.revision.name, self.revision.first_parent, self.revision.time, self.revision.files)
        if pull_request is not None:
            files = self._files_of_pull_request()
            touched = touched_components(files, components)
            return model.Push(self.index, pushed.revision, pushed.time, None, files, touched, pull_request)
        previous_rank = int(self.ranks[-2]) if self.index else self.rank - 1
        if previous_rank < 0:
            return push_of(self.index, None, [pushed], components)
        ids = self.lineage.revision_ids[previous_rank : self.rank].tolist()
        if len(ids) > MOST_COMMITS or not self.index:
            ids, pushed = ids[:1], pushed._replace(files=None)
        previous, *between = load_commits(ids)
        return push_of(self.index, previous if self.index else None, [*between, pushed], components)

    def _files_of_pull_request(self) -> tuple[str, ...] | None:
        own = load_lineage(self.branch)
        ids = own.revision_ids[own.inherited : own.rank(self.revision.id) + 1].tolist()
        landed = Position.objects.filter(revision__any=ids, branch__pull_request=None, index__isnull=False)
        shared = set(landed.values_list("revision_id", flat=True))
        ids = [each for each in ids if each not in shared]
        if not 0 < len(ids) <= MOST_COMMITS:
            return None
        commits = load_commits(ids)
        # Unless it is known to start at a branch, it may have earlier commits that change other files.
        base = Position.objects.filter(revision__project=self.branch.project_id, revision__name=commits[0].first_parent)
        is_whole = not commits[0].first_parent or base.filter(branch__pull_request=None).exists()
        return changed_files(None, commits) if is_whole else None

    @cached_property
    def measured(self) -> dict[str, set[int]]:
        """The pushes on which each task has a result."""
        measured = defaultdict(set)
        runs = Run.objects.filter(branch__any=self.branch_ids, revision__any=self.indexes).exclude(suite="")
        for suite, revision_id in runs.values_list("suite", "revision_id").distinct():
            measured[suite].add(self.indexes[revision_id])
        alone = [each for some in self.series.values() for each in some if not each.suite]
        for each, points in zip(alone, self._load(alone, lambda _: self.first), strict=True):
            measured[each.name].update(self._pushes_of(points)[0].tolist())
        return measured

    def decided(self, version: str | None = None) -> tuple[dict[str, set[int]], int]:
        """What the live strategies, or a shadow's version, have asked for, and the first push that they planned.

        Runs that were asked for on this very push are left out, as they are being decided again.
        """
        plans = PushPlan.objects.filter(branch__any=self.branch_ids, revision__any=self.indexes)
        plans = plans.filter(shadow="") if version is None else plans.filter(version=version)
        asked, first = defaultdict(set), self.index
        by_name = {name: index for index, name in self.names.items()}
        for revision_id, runs, backfills in plans.values_list("revision_id", "runs", "backfills"):
            index = self.indexes[revision_id]
            first = min(first, index)
            for name in runs if index < self.index else ():
                asked[name].add(index)
            for name, revision, _ in backfills:
                if revision in by_name:
                    asked[name].add(by_name[revision])
        return asked, first

    def ran(self, name: str) -> set[int]:
        """The pushes on which a task has a result, or the live strategies have asked for one."""
        return self.measured[name] | self._asked[name]

    @cached_property
    def _asked(self) -> dict[str, set[int]]:
        return self.decided()[0]

    def task(self, name: str, ran: Iterable[int], shadow_from: int | None = None) -> model.Task:
        """As it looks to a strategy that has paid for these pushes. A shadow has been choosing from `shadow_from`."""
        paid, suite = set(ran), self.setup.suite(name)
        in_order = sorted(paid)
        skipped = [index for index in range(in_order[0], self.index) if index not in paid] if paid else []
        hidden_from = self.index + 1
        if shadow_from is not None:
            hidden_from = max(shadow_from, in_order[-RUNS_TO_ALERT] + 1 if len(paid) >= RUNS_TO_ALERT else 0)
        series = Lazy(lambda: self._shown(name, paid, hidden_from))
        alerts = [alert for alert in self._alerts_of(name) if alert.push < hidden_from]
        return model.Task(
            name,
            in_order,
            skipped,
            series,
            alerts,
            minutes=self.setup.minutes(name),
            cost=self._costs.get(name, 1.0),
            paths=tuple(suite.paths),
            components=tuple(suite.components),
            existing=self._existing.get(name, ""),
        )

    @cached_property
    def _costs(self) -> dict[str, float]:
        return dict(zip(self.series, relative_costs(map(self.setup.minutes, self.series)), strict=True))

    @cached_property
    def _existing(self) -> dict[str, str]:
        """A pull request's results are anybody's word, so only it may reuse them."""
        runs = Run.objects.filter(branch__project=self.branch.project_id, revision=self.revision).exclude(suite="")
        doubted = Exclusion.objects.filter(series__branch__project=self.branch.project_id).values("run_id")
        rows = runs.exclude(id__in=doubted).values_list("suite", "branch__name", "branch__pull_request")
        found = {suite: name for suite, name, number in rows if number in (None, self.branch.pull_request)}
        alone = (name for name, series in self.series.items() if not series[0].suite)
        return found | {name: self.branch.name for name in alone if self.index in self.measured[name]}

    @cached_property
    def _alerts(self) -> dict[int, list[model.Alert]]:
        """By the key of their series."""
        alerts = Alert.objects.live().filter(series__branch__any=self.branch_ids).exclude(status__in=NOT_REAL)
        rows = alerts.values_list("series__key", "likeliest_id", "likeliest__time", "is_regression")
        found, ranks = defaultdict(list), self.ranks.tolist()
        for key, revision_id, time, is_regression in rows:
            if 0 <= (rank := self.lineage.rank(revision_id)) <= self.rank:
                found[key].append(model.Alert(bisect_left(ranks, rank), time, is_regression))
        return found

    def _alerts_of(self, name: str) -> list[model.Alert]:
        """Series that moved together count once."""
        found = (alert for each in self.series.get(name, ()) for alert in self._alerts.get(each.key, ()))
        distinct = {(alert.push, alert.is_regression): alert for alert in found}
        return [distinct[key] for key in sorted(distinct)]

    def _shown(self, name: str, paid: set[int], hidden_from: int) -> list[model.Series]:
        is_paid, shown = np.zeros(self.index + 1, bool), []
        is_paid[list(paid)] = True
        for each in self.series.get(name, ()):
            settings, (pushes, values) = (
                settings_for(each, self.lineage.branch.name, self._rules),
                self._values[each.id],
            )
            own = is_paid[pushes]
            known = pushes[own].tolist(), values[own].tolist()
            changed = max((it.push for it in self._alerts.get(each.key, ()) if it.push < hidden_from), default=-1)
            shown.append(model.Series(each.name, settings.lower_is_better, settings.threshold, *known, changed))
        return shown

    @cached_property
    def _rules(self) -> list[Rule]:
        return load_rules(self.branch.project)

    @cached_property
    def _values(self) -> dict[int, tuple[Any, Any]]:
        series = [each for some in self.series.values() for each in some]
        count = max(FEWEST_RUNS, MOST_VALUES // len(series))
        starts = {name: min(sorted(self.measured[name])[-count:], default=self.first) for name in self.series}
        loaded = self._load(series, lambda each: starts[task_name(each)])
        return {each.id: self._pushes_of(points) for each, points in zip(series, loaded, strict=True)}

    def _load(self, series: list[Series], first_push: Callable[[Series], int]) -> list[Points]:
        starts = {each.id: int(self.ranks[first_push(each)]) for each in series}
        points = load_points(self.lineage, series, starts) if series else {}
        return [points[each.id] for each in series]

    def _pushes_of(self, points: Points) -> tuple[Any, Any]:
        """The push and the value of each point, up to this push."""
        count = points.ranks.searchsorted(self.rank, "right")
        return self.ranks.searchsorted(points.ranks[:count]), points.values[:count]


class Lazy(Sequence[model.Series]):
    """Most strategies never look at values, and then none are loaded."""

    def __init__(self, load: Callable[[], list[model.Series]]) -> None:
        self._load = load

    @cached_property
    def _items(self) -> list[model.Series]:
        return self._load()

    def __getitem__(self, at: Any) -> Any:
        return self._items[at]

    def __iter__(self) -> Iterator[model.Series]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)
