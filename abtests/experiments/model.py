"""An experiment is its runs and its settings, and goes to and from one JSON document."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import msgspec

from abtests.stats.estimates import Test
from abtests.stats.gates import DEFAULT_MIN_GAIN
from abtests.stats.verdicts import DEFAULT_THRESHOLD, Rules
from ingest.errors import InputError

BASELINE = "baseline"
NULL_ARM = "null_hypothesis"
DOCUMENT_NAME = "experiment.json"


class Case(msgspec.Struct, frozen=True, omit_defaults=True, cache_hash=True, gc=False):
    """What was measured. Only runs of one case are compared with each other."""

    benchmark: str
    metric: str = ""
    unit: str = ""
    lower_is_better: bool = True
    workload: str = ""
    build: str = ""
    configuration: str = ""

    @property
    def name(self) -> str:
        details = ", ".join(filter(None, (self.workload, self.build, self.configuration)))
        return f"{self.benchmark} [{details}]" if details else self.benchmark


class Run(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One side of a pair, for one case. Several with the same arm, pair and case are samples, and are averaged."""

    arm: str
    pair: str
    case: Case
    value: float | None  # None if the run failed.
    failure: str = ""
    errors: int = 0  # Operations that failed within a run that finished.
    order: float | None = None  # Anything that grows with the time of starting.
    machine: str = ""
    os: str = ""


@dataclass(frozen=True)
class Settings:
    threshold: Annotated[float, msgspec.Meta(ge=0)] = DEFAULT_THRESHOLD
    test: Test = "log-t"
    gate: Literal["regression", "keep"] = "regression"
    strict: bool = False
    min_gain: Annotated[float, msgspec.Meta(ge=0)] = DEFAULT_MIN_GAIN


@dataclass(frozen=True)
class Experiment:
    title: str
    runs: tuple[Run, ...]
    settings: Settings = Settings()
    looks: tuple[int, ...] = ()  # The numbers of pairs at which it was, or may be, judged.
    finished: bool = True
    arms: dict[str, str] = field(default_factory=dict)  # What each arm ran on, in words.
    warnings: tuple[str, ...] = ()
    fingerprint: str = ""  # Of what was run; a run resumes only while it holds.
    version: Literal[1] = 1

    @property
    def rules(self) -> Rules:
        return Rules(self.settings.threshold, self.settings.test, max(1, len(self.looks)))

    def to_json(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def from_json(cls, document: bytes, source: str = "The document") -> "Experiment":
        try:
            return msgspec.json.decode(document, type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"{source} is not an experiment: {error}") from error
