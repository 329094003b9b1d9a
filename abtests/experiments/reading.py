"""Tells the forms of an experiment apart."""

from pathlib import Path

from abtests.experiments.model import DOCUMENT_NAME, Experiment
from abtests.experiments.pairs_csv import read_pairs_csv
from abtests.experiments.rps import MANIFEST_NAME, read_rps
from ingest.errors import InputError


def read_experiment(path: Path, *, concurrency: int | None = None, cpus: float | None = None) -> Experiment:
    """Reads an `ab run` folder or its document, an rps folder or its manifest, or a CSV of pairs."""
    if path.is_dir():
        found = [path / name for name in (DOCUMENT_NAME, MANIFEST_NAME) if (path / name).is_file()]
        if not found:
            raise InputError(f"{path} has neither {DOCUMENT_NAME}, from `sheriff ab run`, nor an rps {MANIFEST_NAME}.")
        path = found[0]
    if not path.is_file():
        raise InputError(f"{path} is not a file or a folder." if path.exists() else f"{path} does not exist.")
    if path.name == MANIFEST_NAME:
        return read_rps(path.parent, concurrency, cpus)
    if concurrency or cpus:
        raise InputError(f"--concurrency and --cpus are for rps folders, and {path} is not one.")
    if path.suffix.lower() != ".json":
        return read_pairs_csv(path)
    try:
        return Experiment.from_json(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
