"""Finds the reader for a file, and passes what it reads through the checks."""

import io
import pkgutil
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from ingest.errors import InputError
from ingest.formats import limits
from ingest.formats import readers as package
from ingest.formats.checks import checked
from ingest.formats.results import Report, Result
from ingest.formats.source import Notes, Progress, Source


@cache
def readers() -> dict[str, ModuleType]:
    """Each format's module by name, in the order in which they are tried."""
    modules = [import_module(f"{package.__name__}.{found.name}") for found in pkgutil.iter_modules(package.__path__)]
    return {module.NAME: module for module in sorted(modules, key=lambda module: module.EVIDENCE)}


def read_upload(data: bytes, format: str | None) -> Report:
    limits.enforce(len(data), limits.MAX_UPLOAD_BYTES, "bytes")
    return _read(Source(lambda: io.BytesIO(data), Notes()), format, None)


def read_history(path: Path, format: str | None, on_progress: Progress | None) -> Report:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir():
        if format not in (None, "", "asv"):
            raise InputError(f"{path} is a folder, and only asv keeps its results in one.")
        notes = Notes()
        return _report(
            "asv", readers()["asv"].read_folder(path, notes, on_progress), notes, limits.HISTORY, on_progress
        )
    if path.is_file():
        return _read(Source.of_path(path, Notes(), on_progress), format, on_progress)
    with path.open("rb") as pipe:  # It can be read only once.
        return read_upload(pipe.read(limits.MAX_UPLOAD_BYTES + 1), format)


def _read(source: Source, format: str | None, on_progress: Progress | None) -> Report:
    reader, source = _choose(source, format)
    return _report(reader.NAME, reader.read(source), source.notes, source.limits, on_progress)


def _report(
    format: str, results: Iterable[Result], notes: Notes, allowed: limits.Limits, on_progress: Progress | None
) -> Report:
    safe = checked(results, notes, allowed)
    return Report(format, _then_done(safe, on_progress) if on_progress else safe, notes.warnings, notes.commits)


def _then_done(results: Iterator[Result], on_progress: Progress) -> Iterator[Result]:
    yield from results
    on_progress(1.0)


def _choose(source: Source, format: str | None) -> tuple[ModuleType, Source]:
    known = ", ".join(sorted(readers()))
    if format and format not in readers():
        raise InputError(f"There is no format {format[:60]!r}. The formats are {known}.")
    if not source.head:
        raise InputError("The file is empty.")
    candidates = [readers()[format]] if format else list(readers().values())
    if found := next((reader for reader in candidates if reader.recognises(source)), None):
        return found, source
    if source.json_fault:
        raise InputError(source.json_fault)
    inside = source.json_inside()
    if inside and (found := next((reader for reader in candidates if reader.recognises(inside)), None)):
        return found, inside
    if format:
        raise InputError(f"The file is not in the format {format}, which has {readers()[format].LOOKS_LIKE}.")
    first_line = source.head.lstrip()[:60].partition("\n")[0]
    hint = "" if source.json is not None else f" A CSV has {readers()['csv'].LOOKS_LIKE}."
    raise InputError(f"The file starts with {first_line!r} and is in none of the formats {known}.{hint}")
