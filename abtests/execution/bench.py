"""The arms, built and ready: runs one test in all of them, back to back, and checks that they were what they claim."""

import re
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from abtests.execution import clusters, coiled_clusters, dask_config
from abtests.execution.arms import Arm, Plan
from abtests.execution.environments import Environment
from abtests.execution.machine import Say, exclusive_machine
from abtests.execution.software import Resolved, digest
from abtests.execution.trials import Survey, Trial, Workload, run_trial
from abtests.experiments.model import NULL_ARM, Case, Run
from ingest.errors import InputError

METRICS = {"wall_time": "s", "average_memory": "B", "peak_memory": "B"}


@dataclass(frozen=True)
class ReadyArm:
    arm: Arm
    software: Resolved
    environment: Environment
    survey: Survey


class Bench:
    def __init__(self, plan: Plan, arms: list[ReadyArm], cluster: str, logs: Path, say: Say) -> None:
        self._plan, self._arms, self._cluster, self._logs, self._say = plan, arms, cluster, logs, say
        self._kind = clusters.kind_of(cluster)
        self._telling = dask_config.keys_that_differ(plan.arms)
        self._open = clusters.OpenClusters(plan.most_clusters)
        by_id = {workload.id: workload for ready in reversed(arms) for workload in ready.survey.workloads}
        self.workloads = sorted(by_id.values(), key=lambda workload: workload.cluster)
        self._have_run: set[str] = set()
        self.warnings: list[str] = []

    def check(self) -> None:
        """All that can be known without running a test."""
        if not self.workloads:
            raise self._plan.config.fault("the targets and markers select no test", "targets")
        names = sorted({workload.cluster for workload in self.workloads} - {""})
        self._warn(clusters.option_warnings(self._plan.arms, names, self._kind))
        for ready in self._arms:
            self._warn(dask_config.check_known(ready.arm, ready.survey.undeclared, self._telling))
            seen = {dask_config.TEST_PROCESS: ready.survey.place.config}
            self._warn(dask_config.check_applied(ready.arm, seen, self._telling))
            for name in names if self._kind == "coiled" else ():
                self._warn(coiled_clusters.check_options(ready.arm.cluster_options(name)))

    def run_pair(self, pair: int, workload: Workload, on_trial: Callable[[str, Trial], None]) -> list[Run]:
        """Odd pairs run the arms forwards and even ones backwards, which cancels a steady drift. Empty if skipped."""
        trials, runs = {}, []
        with exclusive_machine(self._say):
            for ready in self._arms if pair % 2 else reversed(self._arms):
                arm, started = ready.arm, time.time()
                request, log = self._request(ready, workload), self.log(pair, arm.name, workload)
                trial = trials[arm.name] = run_trial(self._plan, arm, ready.environment, workload, request, log)
                self._check_cluster(arm, trial, request, log)
                self._check_trial(arm, trial)
                on_trial(arm.name, trial)
                machine, os = self._hosts(trial, workload)
                for metric, unit in METRICS.items():
                    case, value = Case(workload.id, metric, unit), trial.values.get(metric)
                    runs.append(Run(arm.name, str(pair), case, value, trial.failure, 0, started, machine, os))
        self._check_apart(trials)
        if all(trial.skipped for trial in trials.values()):
            self._warn([f"{workload.id} is skipped in every arm."])
            return []
        return runs

    def close_clusters(self) -> None:
        """Due after each pair: one cluster is one draw of machines, and only fresh ones show how much those vary."""
        self._open.close()

    def log(self, pair: int, arm: str, workload: Workload) -> Path:
        name = re.sub(r"[^\w.-]+", "_", workload.id.rpartition("::")[2], flags=re.ASCII)[:100]
        return self._logs / f"pair-{pair:02}" / f"AB_{arm}" / f"{name}-{digest(workload.id)[:6]}.log"

    def _request(self, ready: ReadyArm, workload: Workload) -> clusters.Request:
        options = ready.arm.cluster_options(workload.cluster)
        if self._kind == "address":
            return clusters.address_request(options, self._cluster)
        if self._kind == "local" or not workload.cluster:
            return clusters.local_request(options)

        def start(stack: ExitStack) -> clusters.Request:
            self._say(f"{ready.arm.name}: starting the cluster {workload.cluster} on Coiled")
            software = ""
            if not options.keys() & {"software", "container"}:
                software = coiled_clusters.create_software(ready.software, ready.survey.python, ready.survey.pins)
            # Between two of its tests, a cluster waits for the other arms to run twice.
            idle = 2 * self._plan.time_limit * len(self._arms)
            busy = idle * sum(other.cluster == workload.cluster for other in self.workloads)
            variables = ready.software.software.variables | dask_config.as_variables(ready.arm.dask)
            arguments = coiled_clusters.cluster_arguments(options, software, variables, idle, busy)
            return stack.enter_context(coiled_clusters.open_coiled(arguments))

        return self._open.get(ready.arm.name, workload.cluster, start)

    def _check_cluster(self, arm: Arm, trial: Trial, request: clusters.Request, log: Path) -> None:
        """One that has worked before may have been unlucky. Otherwise every further run would fail too."""
        if len(trial.places) > 1:
            self._have_run.add(arm.name)
        elif trial.lacked_cluster and (self._kind == "address" or arm.name not in self._have_run):
            where = request.get("address", "this machine")
            raise clusters.ClusterError(f"On {where}, the arm {arm.name} {trial.failure}. See {log}.")

    def _check_trial(self, arm: Arm, trial: Trial) -> None:
        advice = dask_config.AT_START if self._kind == "address" else ""
        self._warn(dask_config.check_applied(arm, _configs(trial), self._telling, advice))
        versions = {place.version: name for name, place in trial.places.items()}
        if len(versions) > 1:
            found = "; ".join(f"{name} has {version}" for version, name in versions.items())
            if len({ready.survey.place.version for ready in self._arms}) > 1:
                raise InputError(f"Refusing to compare, as the cluster of {arm.name} lacks its Dask version: {found}.")
            self._warn([f"The cluster runs another version of Dask than the tests: {'; '.join(versions)}."])

    def _check_apart(self, trials: Mapping[str, Trial]) -> None:
        baseline, *others = self._arms
        base = trials[baseline.arm.name]
        for ready in others:
            arm, trial = ready.arm, trials[ready.arm.name]
            if arm.name == NULL_ARM or not (base.places and trial.places):
                continue
            self._warn(dask_config.check_apart(baseline.arm, _configs(base), arm, _configs(trial)))
            if ready.software.fingerprint != baseline.software.fingerprint and self._kind == "address":
                self._warn([f"The packages of {arm.name} reach the test process, but not a running cluster."])

    def _hosts(self, trial: Trial, workload: Workload) -> tuple[str, str]:
        """The workers' machine and OS, unless the arms ask Coiled for different ones."""
        places = [place for name, place in trial.places.items() if name.startswith("the worker")]
        options = {digest(ready.arm.cluster_options(workload.cluster)) for ready in self._arms}
        if not places or (self._kind == "coiled" and len(options) > 1):
            places = [self._arms[0].survey.place]
        return " + ".join(sorted({place.machine for place in places})), " + ".join(sorted({p.os for p in places}))

    def _warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            if warning not in self.warnings:
                self.warnings.append(warning)


def _configs(trial: Trial) -> dask_config.Seen:
    return {name: place.config for name, place in trial.places.items()}
