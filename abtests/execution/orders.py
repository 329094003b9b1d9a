"""What the service tells a machine to run, and what the machine tells it back. Both travel as JSON."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from ingest.errors import InputError

Label = Annotated[str, Meta(max_length=1000, pattern=r"^[^\x00]*$")]
NO_PLATFORM = "-"  # Names the series whose uploads gave none.
MOST_SAMPLES = 1000  # Kept of each result.
MOST_COMMITS = 10_000  # In the range of one rerun.


class Order(Struct, frozen=True, kw_only=True):
    """Runs `revisions` in turn on one machine. With `trace`, it lists the commits along them instead."""

    id: str
    revisions: tuple[str, ...]
    trace: bool = False
    benchmarks: tuple[str, ...] = ()  # Empty for all.
    allow_forks: bool = False  # Otherwise a commit must be on one of the repository's branches or tags.
    with_samples: bool = False
    repository: str = ""
    build: str = ""
    command: str = ""
    format: str = ""
    environments: str = ""
    arm: str = ""
    time_limit: float = 3600


class Reading(Struct, frozen=True, omit_defaults=True):
    name: str
    value: float
    metric: str = ""
    unit: str = ""
    platform: str = ""
    options: str = ""
    samples: Annotated[tuple[float, ...], Meta(max_length=MOST_SAMPLES)] = ()


class Said(Struct, frozen=True, tag="said"):
    """A line for the log."""

    text: str


class Ran(Struct, frozen=True, kw_only=True, tag="ran"):
    sitting: Label  # One go at an order. An order whose machine is lost gets another.
    number: Annotated[int, Meta(ge=0, le=MOST_COMMITS)]
    revision: Label
    machine: Label  # Only values from the same one are compared.
    seconds: Annotated[float, Meta(ge=0, le=1e8)]  # With the build.
    readings: tuple[Reading, ...] = ()
    cpu: Label = ""
    tools: tuple[tuple[Label, Label], ...] = ()
    failure: str = ""
    unusable: bool = False  # Another run of this commit would fail too.
    log: str = ""


class Commit(Struct, frozen=True):
    revision: Label
    parents: tuple[Label, ...]
    time: Annotated[int, Meta(ge=0, le=10**11)]
    author: str
    message: str


class Traced(Struct, frozen=True, tag="traced"):
    commits: Annotated[tuple[Commit, ...], Meta(max_length=MOST_COMMITS)]  # Oldest first, under the order's names.


class Done(Struct, frozen=True, tag="done"):
    order: Label
    error: str = ""  # Why the order could not be carried out at all.


Event = Said | Ran | Traced | Done


class Report(Struct, frozen=True):
    """What a CI job sends, also when it has nothing to tell. Sending it again does no harm."""

    runner: Label
    events: Annotated[tuple[Event, ...], Meta(max_length=100)] = ()
    job_url: Label = ""


class Reply(Struct, frozen=True):
    finished: bool
    order: Order | None = None


class MachineLost(Exception):
    """The order can be given again."""


class RerunFailed(Exception):
    """The rerun cannot go on. The message is for the sheriff."""


def portable_name(name: str) -> str:
    """Go ends a benchmark's name with the number of CPUs, which other hardware does not share."""
    return re.sub(r"-\d+$", "", name) if "Benchmark" in name else name


def host_and_port(address: str) -> tuple[str, int]:
    """Of the scheduler that runners join."""
    host, _, port = address.removeprefix("tls://").rpartition(":")
    if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 2**16:
        raise InputError(f"The scheduler's address must be HOST:PORT, not {address!r}.")
    return host.strip("[]"), int(port)
