"""Reads an AB_environments folder. Nothing here builds, starts or connects to anything."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from abtests.execution.software import Software, read_software
from abtests.execution.yaml_files import YamlFile, read_yaml
from abtests.experiments.model import BASELINE, NULL_ARM
from ingest.errors import InputError

DEFAULT_CLUSTER = "default"
DEFAULT_TIME_LIMIT = 1800.0
ARM_FILE = re.compile(r"AB_(.+)\.((?:conda|dask|cluster)\.ya?ml|requirements\.in)")
RESERVED_OPTIONS = ("name", "environ", "tags")
CONFIG_KEYS = ("repeat", "targets", "test_null_hypothesis", "markers", "max_parallel", "time_limit")

Options = dict[str, Any]


@dataclass(frozen=True)
class Arm:
    name: str
    software: Software
    dask: Options
    clusters: dict[str, Options]  # By name, already merged.

    def cluster_options(self, name: str) -> Options:
        return self.clusters.get(name, self.clusters[DEFAULT_CLUSTER])


@dataclass(frozen=True)
class Plan:
    root: Path  # The folder's parent, to which targets are relative.
    config: YamlFile
    arms: tuple[Arm, ...]  # The baseline first.
    repeat: int
    targets: tuple[str, ...]
    markers: str
    most_clusters: int | None  # max_parallel.ci_jobs
    time_limit: float
    warnings: tuple[str, ...]

    def target_paths(self) -> list[Path]:
        """Checked only when there is something to run, as a folder that is switched off may stand alone."""
        paths = [self.root / target.partition("::")[0] for target in self.targets]
        if not paths:
            raise self.config.fault("targets must name at least one pytest path", "targets")
        for index, path in enumerate(paths):
            if not path.exists():
                place = ("targets", str(index)) if isinstance(self.config.data["targets"], list) else ("targets",)
                raise self.config.fault(f"the target {self.targets[index]} is not in {self.root}", *place)
        return paths


def load_plan(folder: Path) -> Plan:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    config = read_yaml(folder / "config.yaml")
    for key in ("repeat", "targets"):
        if key not in config.data:
            raise config.fault(f"{key} is missing")
    if config.data["repeat"] is None:
        raise config.fault("repeat is blank; 0 turns the tests off", "repeat")
    arms = load_arms(folder)
    if config.get("test_null_hypothesis", bool, False, "true or false") and arms:
        if any(arm.name == NULL_ARM for arm in arms):
            raise config.fault(f"this makes AB_{NULL_ARM}, which the folder already has", "test_null_hypothesis")
        arms.append(replace(arms[0], name=NULL_ARM))
    targets: str | list[str] = config.get("targets", str | list[str], [], "a list of pytest paths")
    parallel: dict[str, int] = config.get(
        "max_parallel", dict[str, Annotated[int, Meta(ge=1)]], {}, "a mapping of ci_jobs and the like to counts"
    )
    warnings = [
        f"config.yaml, line {config.lines.get((key,))}: {key} is ignored. Did you mean {close[0]}?"
        for key in config.data
        if key not in CONFIG_KEYS and (close := difflib.get_close_matches(key.lower(), CONFIG_KEYS))
    ]
    if parallel.get("pytest_workers_per_job", 1) > 1:
        warnings.append("max_parallel.pytest_workers_per_job is held to 1: tests that overlap disturb each other.")
    return Plan(
        root=_parent(folder),
        config=config,
        arms=tuple(arms),
        repeat=config.get("repeat", Annotated[int, Meta(ge=0, le=10_000)], 0, "a whole number from 0 to 10000"),
        targets=(targets,) if isinstance(targets, str) else tuple(targets),
        markers=config.get("markers", str, "", "a pytest marker expression"),
        most_clusters=parallel.get("ci_jobs"),
        time_limit=config.get("time_limit", Annotated[float, Meta(gt=0, le=1e7)], DEFAULT_TIME_LIMIT, "in seconds"),
        warnings=tuple(warnings),
    )


def load_arms(folder: Path) -> list[Arm]:
    """The folder's arms, the baseline first."""
    names = {match[1] for path in folder.iterdir() if (match := ARM_FILE.fullmatch(path.name))}
    if names and BASELINE not in names:
        raise InputError(f"{folder / 'AB_baseline.conda.yaml'} is missing: every arm is compared with AB_baseline.")
    shared_path = _parent(folder) / "cluster_kwargs.yaml"
    shared = _cluster_sections(read_yaml(shared_path)) if shared_path.exists() else {}
    return [_load_arm(folder, name, shared) for name in sorted(names, key=lambda name: (name != BASELINE, name))]


def merged(*layers: Mapping[str, Any]) -> Options:
    """The last wins. Mappings merge at every depth, and lists are replaced."""
    result: Options = {}
    for layer in layers:
        for key, value in layer.items():
            both_mappings = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if both_mappings else value
    return result


def _parent(folder: Path) -> Path:
    """As typed, so that a folder which is a link still belongs to the project that links to it."""
    return folder.resolve().parent if folder.name in ("", "..") else folder.parent.resolve()


def _load_arm(folder: Path, name: str, shared: dict[str, Options]) -> Arm:
    conda, dask, cluster = (read_yaml(folder / f"AB_{name}.{kind}.yaml") for kind in ("conda", "dask", "cluster"))
    own = _cluster_sections(cluster)
    defaults = merged(shared.get(DEFAULT_CLUSTER, {}), own.get(DEFAULT_CLUSTER, {}))
    clusters = {section: merged(defaults, shared.get(section, {}), own.get(section, {})) for section in shared | own}
    software = read_software(conda, folder / f"AB_{name}.requirements.in")
    return Arm(name, software, dask.data, clusters | {DEFAULT_CLUSTER: defaults})


def _cluster_sections(file: YamlFile) -> dict[str, Options]:
    sections: dict[str, Options] = {
        name: file.get(name, Options, {}, "a cluster's options, such as `default: {n_workers: 2}`")
        for name in file.data
    }
    for name, options in sections.items():
        for key in RESERVED_OPTIONS:
            if key in options:
                raise file.fault(f"{key} cannot be set for a cluster", name, key)
        workers = options.get("n_workers", 1)
        counts = workers if isinstance(workers, list) else [workers]
        if not counts or not all(isinstance(count, int) and count >= 0 for count in counts) or not max(counts):
            raise file.fault("n_workers must be a whole number of 1 or more", name, "n_workers")
        for key in ("worker_options", "scheduler_options", "backend_options"):
            if not isinstance(options.get(key, {}), dict):
                raise file.fault(f"{key} must be a mapping", name, key)
    return sections
