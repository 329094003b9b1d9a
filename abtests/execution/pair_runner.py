"""Runs the pairs that an experiment is owed, look by look, and saves it after each."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from abtests.execution.arms import Plan
from abtests.execution.bench import Bench
from abtests.execution.machine import Say
from abtests.execution.trials import Trial, Workload
from abtests.experiments.analysis import analyse
from abtests.experiments.model import DOCUMENT_NAME, NULL_ARM, Experiment
from ingest.formats.units import format_value


class PairRunner:
    def __init__(self, plan: Plan, out: Path, bench: Bench, experiment: Experiment, say: Say) -> None:
        self._plan, self._out, self._bench, self._experiment, self._say = plan, out, bench, experiment, say
        self._skipped: set[str] = set()
        self._started, self._done, self._total = time.monotonic(), 0, 0

    def run(self, looks: Sequence[int]) -> Experiment:
        if kept := len({(run.pair, run.case.benchmark) for run in self._experiment.runs}):
            self._say(f"Resuming from {self._out}, where {kept} pairs of runs are done. --fresh would start again.")
        try:
            for previous, look in zip([0, *looks], looks, strict=False):
                workloads = self._undecided(previous) if previous else self._bench.workloads
                if previous and workloads:
                    self._say(f"Undecided after {previous} pairs: {len(workloads)} tests. Going on to {look}.")
                self._run_pairs(range(previous + 1, look + 1), workloads)
        finally:
            self._bench.close_clusters()
        self._save(replace(self._experiment, finished=True))
        return self._experiment

    def _undecided(self, pairs: int) -> list[Workload]:
        """Judged on the pairs up to the last look alone, so that resuming does not add a look."""
        runs = tuple(run for run in self._experiment.runs if int(run.pair) <= pairs)
        results = analyse(replace(self._experiment, runs=runs)).comparisons
        judged = [item for item in results if item.arm != NULL_ARM] or results
        names = {item.name for item in judged if item.change.verdict == "inconclusive" and item.change.pairs}
        return [workload for workload in self._bench.workloads if workload.id in names]

    def _run_pairs(self, pairs: range, workloads: Sequence[Workload]) -> None:
        done = {(int(run.pair), run.case.benchmark) for run in self._experiment.runs}
        owed = {pair: [workload for workload in workloads if (pair, workload.id) not in done] for pair in pairs}
        arms = len(self._plan.arms)
        self._total += arms * sum(map(len, owed.values()))
        for pair, due in owed.items():
            for workload in due:
                if workload.id in self._skipped:
                    self._total -= arms
                elif runs := self._bench.run_pair(pair, workload, partial(self._progress, pair, workload)):
                    self._save(replace(self._experiment, runs=(*self._experiment.runs, *runs)))
                else:
                    self._skipped.add(workload.id)
            self._bench.close_clusters()

    def _progress(self, pair: int, workload: Workload, arm: str, trial: Trial) -> None:
        self._done += 1
        left = (time.monotonic() - self._started) / self._done * (self._total - self._done)
        if trial.failure:
            result = f"{trial.failure}; see {self._bench.log(pair, arm, workload)}"
        else:
            result = format_value(trial.values["wall_time"], "s")
        count = f"{self._done}/{self._total}, {int(left) // 60}:{int(left) % 60:02} left"
        self._say(f"[{count}] pair {pair}, {arm}, {workload.id}: {result}")

    def _save(self, experiment: Experiment) -> None:
        warnings = dict.fromkeys([*experiment.warnings, *self._plan.warnings, *self._bench.warnings])
        self._experiment = replace(experiment, warnings=tuple(warnings))
        draft = self._out / f"{DOCUMENT_NAME}.part"
        draft.write_bytes(self._experiment.to_json())
        draft.replace(self._out / DOCUMENT_NAME)
