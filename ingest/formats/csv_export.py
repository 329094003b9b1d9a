"""Writes the long CSV that the CSV reader reads back to the same results."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TextIO

from ingest.formats.results import Benchmark, Result, Run
from ingest.formats.spreadsheet.header import EXPORT_COLUMNS
from ingest.formats.spreadsheet.text import escape

# A spreadsheet that splits at semicolons or tabs must not find a formula after one.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^ ')


def write_csv(results: Iterable[Result], out: TextIO, commits: Iterable[Run] = ()) -> None:
    """`commits` come first, as rows with no benchmark. Open a file for `out` with newline=""."""
    out.write(",".join(EXPORT_COLUMNS) + "\n")
    before, after = "," * EXPORT_COLUMNS.index("branch"), "," * EXPORT_COLUMNS[::-1].index("files")
    for commit in commits:
        revision, details = _run_cells(commit)
        out.write(f"{revision}{before}{details}{after}\n")
    # Formatting each benchmark and run once makes this several times quicker than csv.writer.
    benchmark_cells, run_cells = lru_cache(100_000)(_benchmark_cells), lru_cache(100_000)(_run_cells)
    for benchmark, run, value, samples, excluded in results:
        name, identity, alerting = benchmark_cells(benchmark)
        revision, details = run_cells(run)
        numbers = escape(" ".join(map(repr, map(float, samples)))) if len(samples) else ""
        reason = _text(excluded) if excluded else ""
        out.write(f"{revision},{name},{float(value)!r},{identity},{details},{alerting},{reason},{numbers}\n")


def _text(text: str) -> str:
    text = escape(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _join(*cells: object) -> str:
    return ",".join(
        _text(cell) if isinstance(cell, str) else "" if cell is None else str(cell).lower() for cell in cells
    )


def _json(items: object) -> str:
    return json.dumps(items, ensure_ascii=False) if items else ""


def _benchmark_cells(benchmark: Benchmark) -> tuple[str, str, str]:
    name, metric, unit, lower_is_better, platform, options, part_of, alerting = benchmark
    identity = _join(metric, unit, lower_is_better, platform, options, part_of)
    return _text(name), identity, _join(*alerting[:-1], _json(alerting.notify))


def _run_cells(run: Run) -> tuple[str, str]:
    time = run.time.isoformat() if run.time else ""
    commit = (run.branch, run.parent, time, run.author, run.message)
    execution = (run.suite, run.label, run.job_url, run.machine, _json(dict(run.tools)))
    return _text(run.revision), _join(*commit, *execution, run.abandoned or None, _json(run.files))
