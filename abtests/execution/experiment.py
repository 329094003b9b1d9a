"""Runs an AB_environments folder as a paired experiment: checks it, builds its arms, and starts or resumes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from abtests.execution import clusters
from abtests.execution.arms import Arm, Plan
from abtests.execution.bench import Bench, ReadyArm
from abtests.execution.dask_config import settings_of
from abtests.execution.environments import prepare_environment
from abtests.execution.machine import Say, exclusive_machine, locked
from abtests.execution.pair_runner import PairRunner
from abtests.execution.software import Resolved, digest, resolve, source_digest
from abtests.execution.trials import survey
from abtests.experiments.model import DOCUMENT_NAME, Experiment, Settings
from ingest.errors import InputError

START_AGAIN = "Choose another --out, or discard them with --fresh."


@dataclass(frozen=True)
class Job:
    plan: Plan
    out: Path
    cache: Path  # For environments.
    settings: Settings
    cluster: str = "local"
    max_pairs: int | None = None
    fresh: bool = False
    rebuild: bool = False


def describe_plan(plan: Plan, cluster: str) -> Iterator[str]:
    for arm in plan.arms:
        installer = arm.software.installer
        yield f"{arm.name}: {f'built by {installer}' if installer else 'this interpreter'}{_dask_settings(arm)}"
    yield f"targets: {', '.join(plan.targets)}" + (f", marked: {plan.markers}" if plan.markers else "")
    names = sorted({name for arm in plan.arms for name in arm.clusters})
    for warning in (*plan.warnings, *clusters.option_warnings(plan.arms, names, clusters.kind_of(cluster))):
        yield f"Warning: {warning}"


def looks_at(repeat: int, max_pairs: int | None) -> list[int]:
    """The numbers of pairs at which to judge. They double, as every look makes each one stricter."""
    if max_pairs and max_pairs < repeat:
        raise InputError(f"--max-pairs is {max_pairs}, fewer than the {repeat} pairs that every test gets.")
    looks = [repeat]
    while max_pairs and looks[-1] < max_pairs:
        looks.append(min(2 * looks[-1], max_pairs))
    return looks


def run_experiment(job: Job, say: Say) -> Experiment:
    plan, looks = job.plan, looks_at(job.plan.repeat, job.max_pairs)
    if len(plan.arms) < 2:
        raise InputError("There is nothing to compare: it takes AB_baseline, and another arm or test_null_hypothesis.")
    kind = clusters.kind_of(job.cluster)
    # A test file's conftest and helpers are beside it.
    sources = [source_digest(path if path.is_dir() else path.parent) for path in plan.target_paths()]
    software = {arm.name: resolve(arm.software) for arm in plan.arms}
    arms = [
        [arm.name, software[arm.name].fingerprint, arm.software.variables, arm.dask, arm.clusters] for arm in plan.arms
    ]
    fingerprint = digest([arms, kind, plan.targets, plan.markers, sources])

    def refuse() -> None:
        raise InputError(f"Another `sheriff ab run` is writing to {job.out}.")

    try:
        job.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {job.out} cannot be made: {error.strerror}.") from error
    with locked(job.out, refuse):
        experiment = _earlier(job, fingerprint) or Experiment(
            f"A/B test of {plan.root.name}", (), fingerprint=fingerprint
        )
        ready = _prepare(job, software, say)
        descriptions = {each.arm.name: _description(each) for each in ready}
        if experiment.runs and experiment.arms != descriptions:
            raise InputError(f"The results in {job.out} are from other versions of Python or Dask. {START_AGAIN}")
        # Whoever saw a finished run and came back for more pairs has looked once more.
        reached = max((int(run.pair) for run in experiment.runs), default=0)
        all_looks = tuple(sorted({*looks, *(look for look in experiment.looks if look <= reached)}))
        experiment = replace(experiment, settings=job.settings, looks=all_looks, arms=descriptions, finished=False)
        bench = Bench(plan, ready, job.cluster, job.out / "logs", say)
        bench.check()
        return PairRunner(plan, job.out, bench, experiment, say).run(looks)


def _earlier(job: Job, fingerprint: str) -> Experiment | None:
    path = job.out / DOCUMENT_NAME
    if job.fresh or not path.exists():
        return None
    experiment = Experiment.from_json(path.read_bytes(), str(path))
    if experiment.fingerprint != fingerprint:
        raise InputError(f"The arms, tests or cluster have changed since the results in {job.out}. {START_AGAIN}")
    return experiment


def _prepare(job: Job, software: dict[str, Resolved], say: Say) -> list[ReadyArm]:
    ready: list[ReadyArm] = []
    for arm in job.plan.arms:
        wanted = software[arm.name]
        if ready and arm == replace(ready[0].arm, name=arm.name):
            ready.append(replace(ready[0], arm=arm))
            continue
        rebuild = job.rebuild and all(other.software.fingerprint != wanted.fingerprint for other in ready)
        try:
            environment = prepare_environment(wanted, job.cache, partial(_about, say, arm), rebuild=rebuild)
        except InputError as error:
            raise InputError(f"The environment of the arm {arm.name} cannot be built. {error}") from error
        with exclusive_machine(say):
            ready.append(ReadyArm(arm, wanted, environment, survey(job.plan, arm, environment)))
        _about(say, arm, _description(ready[-1]))
    return ready


def _about(say: Say, arm: Arm, text: str) -> None:
    say(f"{arm.name}: {text}")


def _description(ready: ReadyArm) -> str:
    return f"Python {ready.survey.python}, {ready.survey.place.version}{_dask_settings(ready.arm)}"


def _dask_settings(arm: Arm) -> str:
    return "".join(f", {key}={value}" for key, value in settings_of(arm.dask).items())
