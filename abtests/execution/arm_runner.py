"""Measures a commit with its own AB_environments folder: the folder's targets, in one of its arms."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from abtests.execution.arms import Arm, Plan, load_plan
from abtests.execution.bench import METRICS
from abtests.execution.clusters import local_request
from abtests.execution.commands import Cancelled, Measurement, RunFailed, Runner, Unusable
from abtests.execution.environments import Environment, prepare_environment
from abtests.execution.machine import exclusive_machine
from abtests.execution.software import resolve
from abtests.execution.trials import run_trial, survey
from ingest.errors import InputError
from ingest.formats.results import Benchmark, Result, Run


@dataclass
class ArmRunner(Runner):
    folder: str = ""  # In the repository.
    arm: str = ""

    def measure(self, revision: str, benchmarks: Sequence[str] = ()) -> Measurement:
        try:
            with exclusive_machine(self.on_progress):
                tree = self._built(revision)
            plan = load_plan(tree / self.folder)
            arm = next((each for each in plan.arms if each.name == self.arm), None)
            if arm is None:
                raise InputError(f"{self.folder} has no arm AB_{self.arm}.")
            software = resolve(arm.software)
            # One that only this checkout can use is removed with it.
            cache = (tree if software.has_own_files else self.checkouts.store).with_name("environments")
            environment = prepare_environment(software, cache, self.on_progress)
            with exclusive_machine(self.on_progress):
                return self._run_targets(plan, arm, environment, benchmarks)
        except InputError as error:
            raise Unusable(f"does not build: {str(error).splitlines()[0].rstrip('.')}", str(error)) from error

    def _run_targets(self, plan: Plan, arm: Arm, environment: Environment, wanted: Sequence[str]) -> Measurement:
        started, results, logs, failure = time.monotonic(), [], [], ""
        with tempfile.TemporaryDirectory() as scratch:
            log = Path(scratch, "log")
            for workload in survey(plan, arm, environment).workloads:
                if not wanted or workload.id in wanted:
                    cluster = local_request(arm.cluster_options(workload.cluster))
                    trial = run_trial(plan, arm, environment, workload, cluster, log, self.should_stop)
                    if self.should_stop():
                        raise Cancelled
                    logs.append(log.read_text(encoding="utf-8"))
                    failure = failure or trial.failure
                    for metric, value in trial.values.items():
                        results.append(Result(Benchmark(workload.id, metric, METRICS[metric]), Run(), value))
        if failure and not results:
            raise RunFailed(failure, "".join(logs))
        return Measurement(results, time.monotonic() - started, "".join(logs))
