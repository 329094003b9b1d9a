"""A project's back-test as a process of its own: `python -m abtests.scheduling.job`, from a pickled Job to JSON.

There a replay's minutes of computing hold up no analysis, and a strategy that crashes takes nothing with it.
"""

import json
import os
import pickle
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, cast

from abtests.scheduling.compositions import Composition
from abtests.scheduling.model import Decision, Push, Strategy, Task, consult, wanted_backfill
from abtests.scheduling.recording import Recording
from abtests.scheduling.registry import load
from ingest.errors import InputError

LIVE = "current settings"


@dataclass
class Recorded:
    """Does what a shadow said that it would, by revision. Where it was not asked, the task runs."""

    skips: dict[str, set[str]] = field(default_factory=dict)
    backfills: dict[tuple[str, str], list[int]] = field(default_factory=dict)

    def should_skip(self, task: Task, push: Push) -> bool:
        return task.name in self.skips.get(push.revision, ())

    def backfill(self, task: Task, push: Push) -> list[int]:
        return self.backfills.get((task.name, push.revision), [])


class PerTask(Composition):
    def __init__(self, default: Strategy, own: Mapping[str, Strategy]) -> None:
        super().__init__(default, *own.values())
        self.places = {name: place for place, name in enumerate(own, 1)}

    def decide(self, task: Task, push: Push) -> Decision:
        return consult(self._of(task), task, push)

    def backfill(self, task: Task, push: Push) -> set[int]:
        return set(wanted_backfill(self._of(task), task, push))

    def _of(self, task: Task) -> Strategy:
        return cast(Strategy, self.parts[self.places.get(task.name, 0)])


@dataclass
class Job:
    recording: Recording
    source: str  # The server's own SHERIFF_STRATEGIES.
    expressions: list[str]
    default: str
    own: dict[str, str]  # The suites that have a strategy of their own.
    shadows: dict[str, Recorded] = field(default_factory=dict)
    start: int = 0  # The place from which all the shadows have been recording.


def perform(job: Job) -> dict[str, Any]:
    from bokeh.embed import json_item

    from abtests.scheduling.backtest import backtest
    from abtests.scheduling.plot import cost_against_catches

    registry, pushes, tracks = load(job.source), job.recording.pushes, job.recording.tracks
    strategies = {each: registry.build(each) for each in job.expressions}
    if job.own:
        own = {name: registry.build(each) for name, each in job.own.items()}
        strategies[LIVE] = PerTask(registry.build(job.default), own)
    worker = os.getppid()
    # If the worker dies, the next one starts over.
    scores = backtest(job.recording, strategies | job.shadows, job.start, lambda: os.getppid() == worker or sys.exit())
    return {
        "kind": "shadows" if job.shadows else "history",
        "pushes": len(pushes) - job.start,
        "first": pushes[job.start].revision,
        "last": pushes[-1].revision,
        "tasks": len(tracks),
        "timed_tasks": sum(bool(track.minutes) for track in tracks),
        "scores": [asdict(each) for each in scores],
        # As text, since Bokeh relies on the order of keys and PostgreSQL sorts those of JSON.
        "figure": json.dumps(json_item(cost_against_catches(scores, all(track.minutes for track in tracks)))),
    }


def main() -> None:
    with os.fdopen(os.dup(1), "w") as answer:
        os.dup2(2, 1)  # What a strategy prints is no part of the answer.
        try:
            json.dump(perform(pickle.load(sys.stdin.buffer)), answer)
        except InputError as error:
            json.dump({"error": str(error)}, answer)


if __name__ == "__main__":
    main()
