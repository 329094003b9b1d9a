"""Sends an arm's Dask config as environment variables, and checks what came back."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from abtests.execution.arms import Arm
from ingest.errors import InputError

Seen = Mapping[str, Mapping[str, Any]]  # By place, then by key.
# Dask reads a variable's name in lower case, and splits it at double underscores.
SURVIVES_IN_A_NAME = re.compile(r"(?!.*__)[a-z0-9_.-]+")
TEST_PROCESS = "the test process"
REFUSAL = "Refusing to compare, as a setting that tells the arms apart did not apply:"
AT_START = " A cluster reads such settings when it starts: start one per arm, and give it as the arm's `address`."


def settings_of(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flat, with dotted keys."""
    settings: dict[str, Any] = {}
    for key, value in config.items():
        name = prefix + (key.replace("_", "-") if key.islower() else key)
        settings |= settings_of(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return settings


def as_variables(config: Mapping[str, Any], prefix: str = "DASK_") -> dict[str, str]:
    variables: dict[str, str] = {}
    for key, value in config.items():
        name = prefix + key.upper().replace("-", "_").replace(".", "__")
        if isinstance(value, dict) and all(map(SURVIVES_IN_A_NAME.fullmatch, value)):
            variables |= as_variables(value, f"{name}__")
        else:
            variables[name] = "1e999" if value == math.inf else repr(value)  # Dask takes it for a Python literal.
    return variables


def keys_that_differ(arms: Sequence[Arm]) -> list[str]:
    settings = [settings_of(arm.dask) for arm in arms]
    keys = {key for own in settings for key in own}
    return sorted(key for key in keys if any(own.get(key, ...) != settings[0].get(key, ...) for own in settings))


def check_applied(arm: Arm, seen: Seen, telling: Sequence[str], advice: str = "") -> Iterator[str]:
    """Refuses if a setting among `telling` did not apply, and yields a warning for any other."""
    for key, wanted in settings_of(arm.dask).items():
        for place, found in seen.items():
            if found.get(key, ...) == wanted:
                continue
            actual = f"has {found[key]!r}" if key in found else "does not have it"
            message = f"{arm.name} sets {key} to {wanted!r}, but {place} {actual}."
            if key in telling:
                raise InputError(f"{REFUSAL} {message}{advice}")
            yield message
            break


def check_known(arm: Arm, unknown: Mapping[str, str], telling: Sequence[str]) -> Iterator[str]:
    """A misspelt key reads back perfectly and does nothing. `unknown` maps each to a close, known one, or to ""."""
    for key in sorted(unknown.keys() & settings_of(arm.dask).keys()):
        message = f"{arm.name} sets {key}, which its version of Dask does not declare."
        if unknown[key] and key in telling:
            raise InputError(f"Refusing to compare: {message} Did you mean {unknown[key]}?")
        yield message


def check_apart(baseline: Arm, baseline_seen: Seen, arm: Arm, seen: Seen) -> Iterator[str]:
    """An arm that leaves a key out expects Dask's default, but its cluster may have the other arm's value."""
    for key in keys_that_differ([baseline, arm]):
        here = [side[TEST_PROCESS].get(key) for side in (baseline_seen, seen)]
        there = [found.get(key) for side in (baseline_seen, seen) for at, found in side.items() if at != TEST_PROCESS]
        if any(value != there[0] for value in there):
            continue
        if here[0] == here[1]:
            yield f"baseline and {arm.name} do not differ in {key}: both ran with {here[0]!r}."
        elif there:
            raise InputError(
                f"{REFUSAL} the clusters of both baseline and {arm.name} have {key} {there[0]!r}.{AT_START}"
            )
