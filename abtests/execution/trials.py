"""Starts pytest in an arm's environment: to list its tests, or to measure one in a process of its own."""

import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from abtests.execution.arms import Arm, Plan
from abtests.execution.clusters import Request
from abtests.execution.dask_config import as_variables, settings_of
from abtests.execution.environments import Environment
from abtests.execution.processes import Outcome, run_command
from ingest.errors import InputError

INSIDE = Path(__file__).with_name("inside")
COLLECTION_TIME_LIMIT = 600
NO_TESTS = 5  # pytest's exit status.


class Workload(NamedTuple):
    id: str
    file: str
    cluster: str  # Empty if it uses none.


class Place(NamedTuple):
    """What the test process, the scheduler or a worker says of itself."""

    config: dict[str, Any]
    version: str
    machine: str
    os: str


@dataclass(frozen=True)
class Survey:
    workloads: list[Workload]
    python: str
    pins: list[str]
    undeclared: dict[str, str]
    place: Place


@dataclass(frozen=True)
class Trial:
    values: dict[str, float]  # Empty if it failed.
    failure: str
    places: dict[str, Place]
    skipped: bool = False
    lacked_cluster: bool = False


def survey(plan: Plan, arm: Arm, environment: Environment) -> Survey:
    arguments = ["--collect-only", "-q", *(["-m", plan.markers] if plan.markers else []), *plan.targets]
    outcome, answer = _pytest(plan, arm, environment, {}, arguments, COLLECTION_TIME_LIMIT)
    if "tests" not in answer or not (outcome.succeeded or outcome.returncode == NO_TESTS):
        ending = "\n".join(outcome.log.strip().splitlines()[-30:])
        raise InputError(f"pytest cannot collect the targets in the arm {arm.name}; it {outcome.ending}:\n{ending}")
    workloads = [Workload(**test) for test in answer["tests"]]
    (place,) = _places(answer).values()
    return Survey(workloads, answer["python"], answer["pins"], answer["undeclared"], place)


def run_trial(
    plan: Plan,
    arm: Arm,
    environment: Environment,
    workload: Workload,
    cluster: Request,
    log: Path,
    should_stop: Callable[[], bool] = lambda: False,
) -> Trial:
    task = {"test": workload.id, "cluster": cluster, "settings": settings_of(arm.dask)}
    # Without -s, a process that is killed would take its output with it.
    outcome, answer = _pytest(plan, arm, environment, task, ["-q", "-s", workload.file], plan.time_limit, should_stop)
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text(outcome.log, encoding="utf-8")
    failure = ""
    if "cluster_error" in answer:
        failure = f"got no cluster: {answer['cluster_error']}"
    elif "failure" in answer:
        failure = f"failed: {answer['failure']}"
    elif answer.get("skipped"):
        failure = "was skipped"
    elif outcome.returncode == NO_TESTS:
        failure = "has no such test"
    elif not outcome.succeeded or "wall_time" not in answer.get("values", {}):
        failure = outcome.ending if outcome.timed_out else f"crashed: it {outcome.ending}"
    values = {} if failure else answer["values"]
    return Trial(values, failure, _places(answer), failure == "was skipped", "cluster_error" in answer)


def _places(answer: dict[str, Any]) -> dict[str, Place]:
    return {name: Place(**found) for name, found in answer.get("places", {}).items()}


def _pytest(
    plan: Plan,
    arm: Arm,
    environment: Environment,
    task: dict[str, Any],
    arguments: Sequence[str],
    time_limit: float,
    should_stop: Callable[[], bool] = lambda: False,
) -> tuple[Outcome, dict[str, Any]]:
    with tempfile.TemporaryDirectory(prefix="sheriff-", ignore_cleanup_errors=True) as scratch:
        task_file, answer_file = Path(scratch, "task.json"), Path(scratch, "answer.json")
        keys = sorted({key for each in plan.arms for key in settings_of(each.dask)})
        task_file.write_text(json.dumps(task | {"keys": keys, "answer": str(answer_file)}))
        options = ["--rootdir=.", "-o", f"cache_dir={scratch}/cache"]
        outcome = run_command(
            environment.command([environment.python, INSIDE, task_file, *options, *arguments]),
            cwd=plan.root,
            time_limit=time_limit,
            should_stop=should_stop,
            # With TMPDIR, what a killed worker spilled to disk goes too.
            variables=environment.variables | as_variables(arm.dask) | {"TMPDIR": scratch, "SHERIFF_ARM": arm.name},
        )
        answered = answer_file.exists() and not outcome.timed_out
        return outcome, json.loads(answer_file.read_bytes()) if answered else {}
