"""Carries out an order on this machine, whether it came through Dask or to a CI job."""

import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from abtests.execution.arm_runner import ArmRunner
from abtests.execution.checkouts import NO_ROOM
from abtests.execution.commands import Cancelled, Measurement, Recipe, RunFailed, Runner, Unusable, in_shell
from abtests.execution.machine import exclusive_machine
from abtests.execution.orders import MOST_SAMPLES, Done, Event, Order, Ran, Reading, Said, Traced, portable_name
from abtests.execution.sources import Source
from ingest.display import short_revision
from ingest.errors import InputError
from ingest.git import GitError

LONGEST_LOG = 16_000  # Characters, from the end of a run's output.


@dataclass(frozen=True)
class Performer:
    machine: str
    source: Source
    tell: Callable[[Event], object]
    should_stop: Callable[[], bool]

    def perform(self, order: Order) -> None:
        """Ends by telling `Done`, unless it was stopped."""
        try:
            if order.trace:
                with exclusive_machine():
                    self.tell(Traced(tuple(self.source.trace(order.revisions, order.allow_forks))))
            else:
                sitting = uuid.uuid4().hex
                for number in range(len(order.revisions)):
                    self.tell(self._run_with_room(order, sitting, number))
        except Cancelled:
            return
        except (InputError, OSError) as error:
            self.tell(Done(order.id, str(error)))
        else:
            self.tell(Done(order.id))

    def _run_with_room(self, order: Order, sitting: str, number: int) -> Ran:
        """A full disk is no fault of the commit, so the run is made again once there is room."""
        while True:
            try:
                ran = self._run(order, sitting, number)
                if not ran.failure or self.source.has_room():
                    return ran
            except OSError as error:
                if error.errno not in NO_ROOM:
                    raise
            self._say("Waiting for room on this machine's disk")
            while not self.should_stop():
                time.sleep(1)
                if self.source.has_room():
                    break
            else:
                raise Cancelled

    def _run(self, order: Order, sitting: str, number: int) -> Ran:
        name = order.revisions[number]
        ran = partial(Ran, sitting=sitting, number=number, revision=name, machine=self.machine)
        started = time.monotonic()
        try:
            with exclusive_machine(self._say):
                started = time.monotonic()  # The wait is not this rerun's cost.
                revision = self.source.commit(name, order.allow_forks)
            if self.should_stop():
                raise Cancelled
            self._say(f"Running {short_revision(name)} on {self.machine}")
            measurement = self._runner(order).measure(revision, _safe_to_pass(order.benchmarks))
            if not (readings := tuple(_wanted(measurement, order))):
                raise RunFailed("reports none of the wanted benchmarks", measurement.log)
        except GitError as error:
            return ran(seconds=time.monotonic() - started, failure=f"cannot be checked out: {str(error).rstrip('.')}")
        except RunFailed as failure:
            unusable, log = isinstance(failure, Unusable), failure.log[-LONGEST_LOG:]
            return ran(seconds=time.monotonic() - started, failure=str(failure), unusable=unusable, log=log)
        run, log = measurement.results[0].run, measurement.log[-LONGEST_LOG:]
        return ran(seconds=time.monotonic() - started, readings=readings, cpu=run.machine, tools=run.tools, log=log)

    def _runner(self, order: Order) -> Runner:
        build, command = in_shell(order.build), in_shell(order.command)
        recipe = Recipe(command, build, format=order.format or None, time_limit=order.time_limit)
        if order.arm:
            return ArmRunner(self.source, recipe, self._say, self.should_stop, folder=order.environments, arm=order.arm)
        return Runner(self.source, recipe, self._say, self.should_stop)

    def _say(self, text: str) -> None:
        self.tell(Said(text))


def _safe_to_pass(names: tuple[str, ...]) -> tuple[str, ...]:
    """Names come from uploads, and commands take them as arguments. If one could pass for an option, all are run."""
    return () if any(name.lstrip().startswith(("-", "@")) or not name.isprintable() for name in names) else names


def _wanted(measurement: Measurement, order: Order) -> Iterator[Reading]:
    """A command is free to run more than it was asked to. The parts of a wanted sum are kept with it."""
    wanted = set(map(portable_name, order.benchmarks))
    for benchmark, _, value, samples, _ in measurement.results:
        if not wanted or portable_name(benchmark.name) in wanted or benchmark.part_of in wanted:
            kept = tuple(map(float, samples[:MOST_SAMPLES])) if order.with_samples else ()
            name, metric, unit = benchmark.name, benchmark.metric, benchmark.unit
            yield Reading(name, float(value), metric, unit, benchmark.platform, benchmark.options, kept)
