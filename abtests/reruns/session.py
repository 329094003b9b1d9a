"""One conductor's hold on a rerun: gives orders, stores what comes back, and answers questions about the runs."""

import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Protocol

import msgspec
from django.db import transaction
from django.db.models import F, QuerySet

from abtests.execution.bisection import TRIES
from abtests.execution.orders import Done, Event, Order, Ran, RerunFailed, Said, Traced
from abtests.execution.performing import LONGEST_LOG
from abtests.models import Evidence, Rerun
from abtests.reruns import costs
from abtests.reruns.readings import Readings
from ingest.commits import Commit, record_commits
from ingest.display import FULL_HASH, short_revision
from ingest.formats.units import format_value

LONGEST_LINE = 2000


class Machines(Protocol):
    def carry_out(self, order: Order, hear: Callable[[Event], None], check: Callable[[], None]) -> None: ...


class Stopped(Exception):
    """The rerun was cancelled, or is no longer this conductor's."""


class Session:
    def __init__(self, rerun: Rerun, machines: Machines, stop: threading.Event) -> None:
        assert rerun.suite
        self.rerun, self.suite, self._machines, self._stop = rerun, rerun.suite, machines, stop
        found = rerun.evidence.select_related("series", "alert").defer("alert__sparkline")
        self.evidence = sorted(found, key=lambda each: (-abs(each.expected or 0), each.id))
        self._renames = dict(rerun.project.renames.values_list("old", "new"))
        self.runs = [Readings(trial, self._renames, self.suite.options) for trial in rerun.trials.order_by("id")]

    def run(self, revisions: Sequence[str], paired: bool = False) -> None:
        """Runs the commits in turn on one machine."""
        before = len(self.runs)
        self._give(self._order(revisions), paired)
        if len(self.runs) == before:
            raise RerunFailed("The machine finished its job without a run.")

    def trace(self) -> None:
        """Asks the repository for commits that no upload has mentioned, since any of them may be the culprit."""
        if not self.rerun.is_traced:
            self.stage("Listing the commits in the range")
            self._give(msgspec.structs.replace(self._order(self.rerun.line), trace=True), paired=False)

    def runs_left(self) -> int:
        is_automatic = self._row.filter(actor="").exists()
        if is_automatic and costs.left_today(self.rerun.project_id) <= 0:
            return 0
        return max(0, self.rerun.max_runs - len(self.runs))

    def why_no_more(self) -> str:
        if len(self.runs) + costs.KEPT_TO_CONFIRM >= self.rerun.max_runs:
            return f"It reached the suite's limit of {self.rerun.max_runs} runs."
        return "" if self.runs_left() else "Autopilot's machine time for the day ran out."

    def skipped(self, evidence: Evidence | None = None) -> dict[str, str]:
        """The commits that give no values, or none for one series, each with the reason."""
        by_commit, reasons = defaultdict(list), {}
        for run in self.runs:
            by_commit[run.trial.revision].append(run)
        for name, runs in by_commit.items():
            last = runs[-TRIES:]
            failed = [run for run in last if run.trial.failure or (evidence and run.value(evidence.series) is None)]
            if len(failed) == TRIES or last[-1].trial.unusable:
                reason = last[-1].trial.failure or f"does not report {evidence.series if evidence else 'it'}"
                reasons[name] = f"{short_revision(name)} {reason}."
        return reasons

    def pairs(self, base: str, revision: str) -> list[tuple[Readings, Readings]]:
        """Those in which both runs succeeded."""
        sittings: dict[str, dict[str, Readings]] = defaultdict(dict)
        for run in self.runs:
            if run.trial.paired and not run.trial.failure:
                sittings[run.trial.sitting][run.trial.revision] = run
        return [(pair[base], pair[revision]) for pair in sittings.values() if pair.keys() == {base, revision}]

    def stage(self, text: str) -> None:
        if text != self.rerun.stage:
            self.rerun.stage = text
            self._row.update(stage=text)

    def say(self, text: str) -> None:
        self.rerun.log.create(text=_storable(text)[:LONGEST_LINE])

    def check(self) -> None:
        if self._stop.is_set():
            raise Stopped

    @property
    def _row(self) -> QuerySet[Rerun]:
        return Rerun.objects.filter(id=self.rerun.id).exclude(due=None)

    def _order(self, revisions: Sequence[str]) -> Order:
        names = {each.series.name for each in self.evidence}
        names |= {old for old, new in self._renames.items() if new in names}
        settings = ("repository", "build", "command", "format", "environments", "arm", "time_limit")
        return Order(
            id=f"rerun-{self.rerun.id}-{uuid.uuid4().hex}",
            revisions=tuple(revisions),
            benchmarks=() if self.rerun.kind == Rerun.Kind.PULL_REQUEST else tuple(sorted(names)),
            with_samples=self.rerun.kind != Rerun.Kind.PULL_REQUEST
            and any(each.same_platform for each in self.evidence),
            allow_forks=self.rerun.pull_request is not None,
            **{name: getattr(self.suite, name) for name in settings},
        )

    def _give(self, order: Order, paired: bool) -> None:
        def hear(event: Event) -> None:
            match event:
                case Said():
                    self.say(event.text)
                case Ran() if event.revision in order.revisions:
                    self._store(event, paired)
                case Traced() if order.trace:
                    self._take_line(event)
                case Done() if event.error:
                    raise RerunFailed(_storable(event.error)[:LONGEST_LINE])

        self.check()
        self._machines.carry_out(order, hear, self.check)

    @transaction.atomic
    def _store(self, ran: Ran, paired: bool) -> None:
        facts = {name: getattr(ran, name) for name in ("revision", "machine", "cpu", "tools", "unusable", "seconds")}
        facts["readings"] = [each for each in msgspec.to_builtins(ran.readings) if "\\x00" not in repr(each)]
        facts |= {"failure": _storable(ran.failure)[:LONGEST_LINE], "log": _storable(ran.log)[-LONGEST_LOG:]}
        facts["paired"] = paired
        trial, is_new = self.rerun.trials.get_or_create(sitting=ran.sitting, number=ran.number, defaults=facts)
        if not is_new:
            return
        self.runs.append(run := Readings(trial, self._renames, self.suite.options))
        self._row.update(runs=len(self.runs), seconds=F("seconds") + ran.seconds, failures=0)
        series = self.evidence[0].series
        value = run.value(series)
        result = trial.failure or ("ran" if value is None else f"gave {format_value(value, series.unit)}")
        self.say(f"Run {len(self.runs)}: {short_revision(ran.revision)} {result}")

    def _take_line(self, traced: Traced) -> None:
        rerun, line = self.rerun, [commit.revision for commit in traced.commits]
        if strangers := {name for each in self.evidence for name in (each.start, each.end)} - set(line):
            raise RerunFailed(
                f"In the repository, {short_revision(min(strangers))} is not on the way through the range."
            )
        with rerun.project.locked():
            is_own = rerun.branch.positions.filter(revision__name=rerun.line[0]).exclude(index=None).exists()
            # Under another name, such as a short hash, a parent would be stored as a second commit.
            if is_own and all(map(FULL_HASH.fullmatch, line)):
                described = [
                    Commit(
                        each.revision,
                        ",".join(each.parents),
                        datetime.fromtimestamp(each.time, UTC),
                        _storable(each.author),
                        _storable(each.message),
                    )
                    for each in traced.commits
                ]
                rerun.branch.refresh_from_db()
                record_commits(rerun.branch, described)
            if more := len(set(line) - set(rerun.line)):
                self.say(f"The repository has {more} more commits in the range than were uploaded")
            rerun.line, rerun.is_traced = line, True
            self._row.update(line=line, is_traced=True)


def _storable(text: str) -> str:
    return text.replace("\0", "\ufffd")  # PostgreSQL stores no NUL.
