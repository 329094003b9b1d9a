"""airspeed velocity: one results file, or the whole results folder."""

import hashlib
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ingest.display import short_revision, visible
from ingest.errors import InputError
from ingest.formats import environment, limits, times, units
from ingest.formats.documents import Fields, Name, Number, Samples, first_number, numbers, typed
from ingest.formats.readers import Evidence
from ingest.formats.results import Benchmark, Result, Run
from ingest.formats.source import Notes, Progress, Source

NAME = "asv"
LOOKS_LIKE = "a JSON object with `commit_hash` and `results`"
EVIDENCE = Evidence.KEYS

_KIND = re.compile(r"(?:^|\.)(?i:(timeraw|time|peakmem|mem|track))(?:_|[A-Z])[^.]*$")
_METRICS = {"timeraw": ("time", "s"), "time": ("time", "s"), "peakmem": ("peakmem", "B"), "mem": ("mem", "B")}


class Row(Fields):
    result: list[Number] | Number = None  # The grid of parameters, flattened with the last one changing fastest.
    params: list[list[Name]] | None = None
    samples: list[Samples | float] | None = None
    version: str | None = None


class Machine(Fields):
    os: str | None = None
    arch: str | None = None
    cpu: str | None = None
    python: str | None = None


class File(Fields):
    commit_hash: str
    results: dict[Name, Any]
    result_columns: tuple[str, ...] = ()
    date: Number = None
    params: Machine | None = None
    python: str | None = None
    requirements: dict[str, str | None] | None = None
    env_vars: dict[str, str | None] | None = None


def recognises(source: Source) -> bool:
    return source.has_keys("commit_hash", "results")


def read(source: Source, stated_units: dict[str, str] | None = None, machine_tag: str = "") -> Iterator[Result]:
    file = typed(source.json, File)
    machine = file.params or Machine()
    python = file.python or machine.python or ""  # A version, or the path of an existing environment's interpreter.
    version = found[0] if (found := re.search(r"\d\.\d+(\.\d+)?", python)) else ""
    runtime = environment.runtime("pypy" if "pypy" in python else "cpython", version)
    platform = environment.platform(environment.system_in(machine.os or ""), machine.arch or "", runtime)
    tools = environment.tools({"python": version})
    run = Run(file.commit_hash, time=times.from_epoch(file.date), machine=machine.cpu or "", tools=tools)
    # The cells of asv's matrix. env_name says the same, but also holds a path when an existing environment is used.
    matrix = [
        f"{key}={value}" for key, value in {**(file.requirements or {}), **(file.env_vars or {})}.items() if value
    ]
    matrix = environment.options(machine_tag, *(cell.replace(" ", "_") for cell in matrix)).split()
    limits.enforce_length(" ".join(matrix), limits.MAX_NAME_LENGTH, "environment")
    for key, cells in file.results.items():
        if file.result_columns and isinstance(cells, list):
            cells = dict(zip(file.result_columns, cells, strict=False))
        row = typed(cells if isinstance(cells, dict) else {"result": cells}, Row, key)
        values = row.result if isinstance(row.result, list) else [row.result]
        if row.result is None:
            source.warn(f"{key} failed at {short_revision(run.revision)}.")
            continue
        if len(axes := row.params or []) > limits.MAX_NESTING or math.prod(map(len, axes)) != len(values):
            source.warn(f"{key} is left out: its {len(values)} values do not match its parameters.")
            continue
        metric, unit = _measure(key, (stated_units or {}).get(key, ""))
        # The version is a hash of the benchmark's code. As in asv, results of different code are not compared.
        options = environment.options(*matrix, row.version and f"version={row.version[:8]}")
        lower = bool(metric) or units.direction(unit[: limits.MAX_LABEL_LENGTH], key.rpartition(".")[2]) is not False
        all_samples = itertools.chain(row.samples or (), itertools.repeat(None))
        for parameters, value, samples in zip(itertools.product(*axes), values, all_samples, strict=False):
            name = f"{key}({', '.join(parameters)})" if parameters else key
            benchmark = Benchmark(name, metric, unit, lower, platform, options)
            yield Result(benchmark, run, first_number(value), numbers(samples) if isinstance(samples, list) else ())


def _measure(key: str, stated_unit: str) -> tuple[str, str]:
    kind = _KIND.search(key)
    if kind and kind[1].lower() in _METRICS:
        return _METRICS[kind[1].lower()]
    return "", "" if stated_unit == "unit" else stated_unit  # "unit" is asv's default.


def read_folder(folder: Path, notes: Notes, on_progress: Progress | None) -> Iterator[Result]:
    """Reads the results folder, a folder above it such as .asv, or one machine's folder inside it."""
    root = next((path for path in (folder / "results", folder / ".asv/results") if path.is_dir()), folder)
    found = sorted([*root.glob("*.json"), *root.glob("*/*.json")])
    paths = [path for path in found if path.name not in ("machine.json", "benchmarks.json") and path.is_file()]
    stated_units, tags, read_any = _stated_units(root, notes), _machine_tags(paths), False
    for number, path in enumerate(paths):
        source = Source.of_path(path, notes)
        try:
            if recognises(source):
                read_any = True
                yield from read(source, stated_units, tags.get(path.parent, ""))
            else:  # An interrupted run leaves a broken file, which should not cost the rest of the history.
                notes.warn(f"{path.name} is left out. {source.json_fault or 'It holds no asv results.'}")
        except InputError as error:
            raise type(error)(f"{visible(path.name)}: {error}") from error
        if on_progress:
            on_progress(number / len(paths))
    if not read_any:
        raise InputError(f"{folder} holds no asv results: they are files such as results/MACHINE/COMMIT-ENV.json.")


def _stated_units(root: Path, notes: Notes) -> dict[str, str]:
    path = next(filter(Path.is_file, (root / "benchmarks.json", root.parent / "benchmarks.json")), None)
    listed = Source.of_path(path, notes).json if path else None
    entries = listed.items() if isinstance(listed, dict) else ()
    return {key: str(entry.get("unit") or "") for key, entry in entries if isinstance(entry, dict)}


def _machine_tags(paths: list[Path]) -> dict[Path, str]:
    """Machines that ran the same commits side by side get series of their own. A hash stands for the host name."""
    files, shared = defaultdict(set), defaultdict(list)
    for path in paths:
        files[path.parent].add(path.name)
        shared[path.name].append(path.parent)
    # A CI that names each runner anew has one folder for every commit or two, which together are one history.
    side_by_side = [folder for folder, names in files.items() if sum(len(shared[name]) > 1 for name in names) > 1]
    return {folder: f"machine={hashlib.sha256(bytes(Path(folder.name))).hexdigest()[:6]}" for folder in side_by_side}
