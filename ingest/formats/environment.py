"""Describes where a run took place, in the same words whichever harness tells."""

import re
from collections.abc import Mapping
from functools import lru_cache

_SYSTEMS = {
    "linux": "linux|ubuntu|debian|fedora|centos|red hat|alpine|suse|rocky|amazon",
    "macos": "darwin|^mac$|mac ?os|os ?x",
    "windows": r"windows|\bwin(32|64)?\b",
    "android": "android",
    "freebsd": "freebsd",
}
_ARCHITECTURES = {
    "x86_64": r"x86[_-]64|amd64|\bx64\b",
    "arm64": "arm64|aarch64",
    "x86": r"\b(x86|i?[36]86)\b",
}


def _first_match(patterns: dict[str, str], text: str) -> str:
    return next((name for name, pattern in patterns.items() if re.search(pattern, text[:500], re.IGNORECASE)), "")


def system_in(text: str) -> str:
    """The operating system that a description names, without its version, which changes with every update."""
    return _first_match(_SYSTEMS, text)


def architecture_in(text: str) -> str:
    return _first_match(_ARCHITECTURES, text)


def runtime(name: str, version: str) -> str:
    """Such as "cpython3.12": a matrix of versions stays apart, and a patch release keeps its series."""
    release = re.search(r"\d+(\.\d+)?", version)
    return f"{name.lower()}{release[0]}" if release else ""


@lru_cache(maxsize=64)
def platform(system: str = "", architecture: str = "", runtime: str = "") -> str:
    """Such as "linux-x86_64-cpython3.12"."""
    parts = (system_in(system) or system.lower(), architecture_in(architecture) or architecture.lower(), runtime)
    return "-".join(filter(None, parts))


def tools(versions: Mapping[str, str | None]) -> tuple[tuple[str, str], ...]:
    return tuple(sorted((name, version.strip()) for name, version in versions.items() if name and version))


def options(*words: str | None) -> str:
    return " ".join(sorted({word for word in words if word}))
