"""Holds each series of a revision against the base."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import median
from typing import NamedTuple

import numpy as np

from abtests.comparing.loading import Past, Runs, Stretch, load_revision, load_series
from abtests.comparing.matching import match, move_since, noise_runs, on_model
from abtests.comparing.model import FileRuns, Report, Row, worst_first
from abtests.comparing.places import Place
from abtests.stats.against_history import EARLIER_RUNS, NOTHING, Judgement, Sides, judge
from abtests.stats.noise import FEWEST_JUMPS
from alerts.detection.profiles import FEWEST
from alerts.detection.thresholds import least
from alerts.rules import load_rules, settings_for
from ingest.branches import trunk
from ingest.display import short_revision
from ingest.formats import units
from ingest.models import Point, Revision, Series
from ingest.models.results import unpack_samples

NO_RUNS = Stretch({}, [], {}, {})
MOVED_NOISES = 5  # Standard deviations between two runs that are hardly ever luck.
MOST_SAMPLES = 32  # Of a side, where samples are all that tells the noise.


class _Question(NamedTuple):
    row: Row
    sides: Sides
    move: float = 0.0  # Of the series between the row's base and the real one.
    samples: Sequence[float] = ()  # The base file's.


def compare(
    new: Place, base: Place | None, *, nearest: bool = True, files: Sequence[FileRuns] = (), strict: bool = False
) -> Report:
    """With `nearest`, a series that the base lacks on the new run's machine model is held against an ancestor."""
    comparer = _Comparer(new, base, nearest, files)
    rows = [row for runs in comparer.fresh.runs.values() for row in comparer.rows_of(runs)]
    questions = _with_samples(comparer.questions, new)
    for question, judgement in zip(questions, judge([each.sides for each in questions]), strict=True):
        _settle(question, judgement)
    rows += comparer.missing()
    names = dict(Revision.objects.filter(id__any={row.base_id or 0 for row in rows}).values_list("id", "name"))
    for row in rows:
        if row.verdict == "missing" and row.base_id and base and row.base_id != base.revision.id:
            row.note, row.named = row.note + "; last measured at {}", (short_revision(names[row.base_id]),)
    return Report(new, base, worst_first(rows), names, strict)


class _Comparer:
    def __init__(self, new: Place, base: Place | None, nearest: bool, files: Sequence[FileRuns]) -> None:
        self.questions: list[_Question] = []
        series_of = cache(load_series)  # Both sides are often on one branch.
        self.fresh = load_revision(new, series_of)
        self.files: dict[int, list[FileRuns]] = defaultdict(list)
        for each in files:
            self.files[each.key].append(each)
        # With no base, the trunk still knows the noise of what a file is compared with.
        origin = base or (_trunk_head(new) if files else None)
        past = Past(origin, without=new) if origin else None
        self.has_base = base is not None
        self.nearest = nearest or not (past and past.has_base)
        self.recent = past.recent(series_of) if past else NO_RUNS
        seldom = self._seldom(past) if past else set()
        self.whole = NO_RUNS
        if past and seldom:
            self.whole = past.whole(lambda branch: [each for each in series_of(branch) if each.key in seldom])
        self.rules = load_rules(new.branch.project)
        # A change is held to its target's rules and settings, so that it cannot lift its own threshold.
        self.is_own_judge = new.branch.pull_request is None and new.branch.alerts
        lines = [each for each in (past.branches if past else []) if each.pull_request is None]
        self.branch_name = lines[0].name if lines and not self.is_own_judge else new.branch.name

    def _seldom(self, past: Past) -> set[int]:
        """The series that have few like runs among the recent commits, and may have more further back."""
        short = {}
        for key, runs in self.fresh.runs.items():
            known, machine = self.recent.runs.get(key), self.fresh.machines[runs.machines[-1]]
            if key not in self.files and (not known or len(on_model(known, self.recent, machine).values) < FEWEST):
                short[key] = machine
        deeper = past.deeper_machines() if short else set()
        return {key for key, machine in short.items() if deeper and (not machine or deeper & {machine, ""})}

    def rows_of(self, fresh: Runs) -> list[Row]:
        """A row for each machine model that it ran on. Those with nothing like them count only if all are so."""
        by_machine = defaultdict(list)
        for number, value in zip(fresh.machines.tolist(), fresh.values.tolist(), strict=True):
            by_machine[self.fresh.machines[number]].append(value)
        rows = [self._row(fresh.series, machine, values) for machine, values in by_machine.items()]
        if len(rows) > 1 and any(row.verdict == "inconclusive" for row in rows):  # That is, yet to be judged.
            for row in rows:
                row.is_gap = False
        return rows

    def _row(self, own: Series, machine: str, values: list[float]) -> Row:
        stretch = self.whole if own.key in self.whole.runs else self.recent
        known = stretch.runs.get(own.key)
        series = known.series if known else own
        is_own = self.is_own_judge and series.unit == own.unit
        settings = settings_for(own if is_own else series, self.branch_name, self.rules)
        values = _converted(values, own.unit, series.unit)
        row = Row(series, "new", (), values, None, machine, settings.lower_is_better, settings.threshold, own.id)
        files = self.files.get(own.key, [])
        file = next((each for each in files if each.machine == machine or not (machine and each.machine)), None)
        found = match(known, stretch, machine, self.nearest, EARLIER_RUNS) if known and self.has_base else None
        other_machine, earlier, later, move = "", NOTHING, math.nan, 0.0
        if file or (files and not (found and found.is_like)):
            other_machine = "" if file else files[0].machine
            file = file or files[0]
            row.base_values, row.same_job = _converted(file.values, file.unit, series.unit), True
        elif found and known:
            row.base_values, row.base_id = found.values, stretch.revision_ids[found.push]
            other_machine = "" if found.is_like else found.machine or "(unnamed)"
            earlier, later, move = found.earlier, found.later, move_since(known, found.push) if found.push else 0.0

        if row.base_values and not other_machine and settings.threshold.kind != "off":
            row.verdict = "inconclusive"
            past, pushes = noise_runs(known, stretch, machine) if known else (NOTHING, NOTHING)
            is_duration = units.kind_of(series.unit) == "s"
            history = (past, pushes, earlier, later, is_duration, row.same_job)
            samples = _converted(file.samples, file.unit, series.unit) if file else ()
            sides = Sides(row.base_values, values, row.lower_is_better, row.threshold, *history)
            self.questions.append(_Question(row, sides, move, samples))
            return row
        row.base, row.new = median(row.base_values) if row.base_values else None, median(values)
        if row.base_values and settings.threshold.kind == "off":
            row.verdict, row.note = "off", "its threshold is turned off"
        elif other_machine:
            row.verdict, row.is_gap = "incomparable", True
            row.note, row.named = "measured on {}, and the base on {}", (machine, other_machine)
        return row

    def missing(self) -> Iterator[Row]:
        """It is the new revision's gap only if the job ran there, and still had the benchmark at the base."""
        for key, (file, *_) in self.files.items():
            if key not in self.fresh.runs:
                series = Series(key=key, name=file.name, metric=file.metric, unit=file.unit)
                row = Row(series, "missing", file.values, base=median(file.values), is_gap=True, same_job=True)
                row.note = "only the base's file has it"
                yield row
        ran = cache(self._jobs_that_ran)
        for key, runs in self.recent.runs.items():
            if key in self.fresh.runs or key in self.files or not self.has_base:
                continue
            if not (found := match(runs, self.recent, "", True, 0)) or (runs.series.retired and found.push):
                continue
            series, job = runs.series, (runs.series.suite, runs.series.platform)
            row = Row(series, "missing", found.values, (), self.recent.revision_ids[found.push], found.machine)
            row.base = median(found.values)
            if found.push < self.recent.jobs.get(job, found.push):
                row.note = "the base lacks it too"
            elif job in ran():
                row.note, row.is_gap = "its job ran and gave no usable result", not (series.retired or self.files)
            else:
                row.note = "its job did not run"
            yield row

    def _jobs_that_ran(self) -> set[tuple[str, str]]:
        """Those that the new revision names, and those of the base whose benchmarks it has under another name."""
        known, ran = self.recent, set(self.fresh.jobs)
        moved = defaultdict(list)
        for key, runs in self.fresh.runs.items():
            if key in known.runs and (series := known.runs[key].series).suite != runs.series.suite:
                moved[runs.series.suite, runs.series.platform].append(series)
        for job, others in moved.items():
            shared = set()
            if job in known.jobs:  # What the base runs in this job too is no sign of the other one.
                points = Point.objects.filter(series__any=[each.id for each in others], run__suite=job[0])
                latest = points.filter(revision=known.revision_ids[known.jobs[job]])
                shared = set(latest.values_list("series", flat=True))
            ran |= {(each.suite, each.platform) for each in others if each.id not in shared}
        return ran


def _trunk_head(new: Place) -> Place | None:
    branch = trunk(new.branch.project)
    head = branch.positions.exclude(index=None).order_by("-index").first() if branch else None
    return Place(branch, head.revision) if branch and head else None


def _converted(values: list[float], from_unit: str, to_unit: str) -> list[float]:
    return values if from_unit == to_unit else [units.convert(value, from_unit, to_unit) for value in values]


def _with_samples(questions: list[_Question], new: Place) -> list[_Question]:
    """A benchmark with no history has only its samples. A run counts as no surer than one of them."""
    unknown = {each.row.new_series_id for each in questions if each.samples and len(each.sides.past) <= FEWEST_JUMPS}
    if not unknown:
        return questions
    points = Point.objects.filter(series__any=unknown, revision=new.revision)
    stored = {row[0]: row[1:] for row in points.values_list("series_id", "packed_samples", "series__unit")}
    chance = np.random.default_rng(0)  # Some harnesses sort their samples.

    def with_samples(question: _Question) -> _Question:
        packed, unit = stored[question.row.new_series_id or 0]
        own = np.array(unpack_samples(packed)) * units.factor(unit, question.row.series.unit)
        old, own = (chance.permutation(np.asarray(side))[:MOST_SAMPLES] for side in (question.samples, own))
        past = np.concatenate([old, [np.nan], own])
        return question._replace(sides=question.sides._replace(past=past, pushes=np.full(len(past), np.nan)))

    return [with_samples(each) if each.row.new_series_id in unknown and each.samples else each for each in questions]


def _settle(question: _Question, judgement: Judgement) -> None:
    row, level = question.row, abs(judgement.base)
    row.judgement, row.verdict, row.threshold = judgement, judgement.verdict, judgement.threshold
    row.base, row.new, row.is_gap = judgement.base, judgement.new, judgement.doubt == "unknown noise"
    # An old ancestor would have the change answer for what the branch has done since.
    moved, change = question.move * (level or 1), judgement.new - judgement.base
    if not moved or abs(moved) < max(least(row.threshold, level), MOVED_NOISES * (judgement.noise or 0)):
        return
    if row.verdict not in ("worse", "better") or moved / change > 0.5:
        row.verdict, row.is_gap = "inconclusive", row.is_gap or row.verdict == "worse"
        row.note = "the branch has moved since this machine model last ran it"
