"""Decides where each run's cluster is. The arm's own process connects, with `inside/sheriff_cluster.py`."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from abtests.execution.arms import Arm, Options, merged
from ingest.errors import InputError

Request = dict[str, Any]  # The keyword arguments of `sheriff_cluster.connect`.

ADDRESS = re.compile(r"((tcp|tls|wss?|ucx)://)?(\[[\da-fA-F:]+\]|[\w.-]+):\d+/?")
LOCAL_DEFAULTS = {"n_workers": 2, "threads_per_worker": 1}
LOCAL_OPTIONS = ("n_workers", "threads_per_worker", "memory_limit", "processes", "resources")
NESTED_OPTIONS = ("worker_options", "scheduler_options")


class ClusterError(Exception):
    """A cluster could not be started or reached."""


def kind_of(choice: str) -> str:
    """ "local", "coiled" or "address", for the value of `--cluster`."""
    if choice.lower() in ("local", "coiled"):
        return choice.lower()
    if not ADDRESS.fullmatch(choice):
        raise InputError(f"The cluster must be local, coiled or an address such as tcp://host:8786, not {choice!r}.")
    return "address"


def worker_count(options: Options, default: int) -> int:
    """Fixed: an autoscaling range would measure the autoscaler."""
    count = options.get("n_workers", default)
    return max(count) if isinstance(count, list) else count


def local_request(options: Options) -> Request:
    workers = dict(options.get("worker_options", {}))
    if "nthreads" in workers:
        workers["threads_per_worker"] = workers.pop("nthreads")
    arguments = merged(LOCAL_DEFAULTS, workers, {key: options[key] for key in LOCAL_OPTIONS if key in options})
    arguments["n_workers"] = worker_count(options, LOCAL_DEFAULTS["n_workers"])
    return {"local": arguments | {"scheduler_kwargs": options.get("scheduler_options", {})}}


def address_request(options: Options, address: str) -> Request:
    """A cluster's `address` option gives an arm a scheduler of its own."""
    return {"address": options.get("address", address)}


def option_warnings(arms: Sequence[Arm], names: Sequence[str], kind: str) -> Iterator[str]:
    """About the clusters called `names`, which are those that the tests use."""
    for name in names:
        if not any(name in arm.clusters for arm in arms):
            yield f"No file describes the cluster {name}, so its tests get the default one."
    if kind == "coiled":
        return
    used = [arm.cluster_options(name) for arm in arms for name in names]
    meaningful = (*LOCAL_OPTIONS, *NESTED_OPTIONS) if kind == "local" else ("address",)
    if ignored := sorted({key for options in used for key in options} - {*meaningful, "wait_for_workers"}):
        where = "locally" if kind == "local" else "to a running scheduler"
        yield f"These cluster options mean nothing {where}, and are ignored: {', '.join(ignored)}."
    if kind == "local":
        requests = [local_request(options)["local"] for options in used]
        threads = max((request["n_workers"] * (request["threads_per_worker"] or 1) for request in requests), default=0)
        if threads > (cpus := os.cpu_count() or 1):
            yield f"A cluster has {threads} threads on this machine's {cpus} CPUs, so they compete."


class OpenClusters:
    """Remote clusters that outlive one run. The oldest is closed to stay within `most`."""

    def __init__(self, most: int | None) -> None:
        self._most = most
        self._open: dict[tuple[str, str], tuple[Request, ExitStack]] = {}

    def get(self, arm: str, name: str, start: Callable[[ExitStack], Request]) -> Request:
        if (arm, name) not in self._open:
            # Tests are sorted by cluster, so the arm is done with its others.
            self._close([key for key in self._open if key[0] == arm])
            if self._most and len(self._open) >= self._most:
                self._close([next(iter(self._open))])
            with ExitStack() as stack:
                self._open[arm, name] = start(stack), stack.pop_all()
        return self._open[arm, name][0]

    def close(self) -> None:
        self._close(list(self._open))

    def _close(self, keys: list[tuple[str, str]]) -> None:
        with ExitStack() as all_of_them:  # One that fails to close must not keep the others running.
            for key in keys:
                all_of_them.push(self._open.pop(key)[1])
