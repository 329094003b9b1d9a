"""Every page, endpoint and command, at a usual size and at ten times that, on inputs of several shapes.

A new page that answers a GET is timed unasked. A new form, write or command needs a line in one of the stages.
"""

import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.service.rig import installed
from benchmarks.service.wide import bugs, commands, people, reads, report, reruns, results, surface, triage
from benchmarks.service.wide.shapes import SHAPES, Shape
from benchmarks.service.wide.stopwatch import Figures
from benchmarks.service.wide.trial import Trial
from tests.support.fakes.identity import IdentityProvider

# Each finds what those before it made. Once all has been read, they go on from their `yield`, the last one first.
STAGES = (
    results.history,
    people.administrator,
    results.uploads,
    results.odd_series,
    people.members,
    triage.settings,
    reruns.experiments,
    reruns.reruns,
    reruns.scheduling,
    triage.graphs,
    triage.suggestions,
    bugs.bugs,
    bugs.releases,
    triage.verdicts,
    bugs.notices,
)


def measure(shapes: Iterable[str]) -> bool:
    """Prints the figures, and returns whether they are complete."""
    surface.set_up()
    figures = {name: (_try(SHAPES[name][0]), _try(SHAPES[name][1])) for name in shapes}
    report.print_table(figures)
    return report.print_digest(figures, commands.demo())


def _try(shape: Shape) -> Figures:
    start = time.monotonic()
    counting = {"DJANGO_SETTINGS_MODULE": "benchmarks.service.counting", "PYTHONPATH": str(Path.cwd())}
    with IdentityProvider() as provider, installed(**counting, **provider.environment) as rig:
        with Trial(rig, shape, provider) as trial, ExitStack() as stages:
            for stage in STAGES:
                stages.enter_context(stage(trial))
                trial.settle()
            reads.read_everything(trial)
            commands.on_files(trial)
        commands.on_the_server(trial)
    print(f"{shape} took {time.monotonic() - start:.0f} s", file=sys.stderr)
    return trial.figures
