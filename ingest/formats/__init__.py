"""Reads the files that benchmark harnesses write. Each module in `readers` is one format."""

from collections.abc import Callable
from pathlib import Path

from ingest.formats.results import Report

# The readers are imported on first use, so that a client that only needs `limits` or `units` starts quickly.


def format_names() -> list[str]:
    from ingest.formats.reading import readers

    return sorted(readers())


def read(data: bytes, format: str | None = None) -> Report:
    """Reads an upload, plain or gzipped. Without `format`, its content decides."""
    from ingest.formats.reading import read_upload

    return read_upload(data, format)


def read_path(path: Path, format: str | None = None, on_progress: Callable[[float], None] | None = None) -> Report:
    """Reads a file or an asv results folder. `on_progress` is told the fraction read as the results are walked."""
    from ingest.formats.reading import read_history

    return read_history(Path(path), format, on_progress)
