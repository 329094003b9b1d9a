"""`sheriff read`: shows what Sheriff makes of a results file, with no server."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ingest.display import counted, short_revision, text_table
from sheriff.client.terminal import warn

if TYPE_CHECKING:
    from ingest.formats.results import Benchmark, Result


@click.command("read")
@click.argument("file", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option("--format", "format_name", metavar="FORMAT", help="The file's format. By default its content decides.")
@click.option("--json", "as_json", is_flag=True, help="Print every field of every result as JSON.")
def command(file: Path, format_name: str | None, as_json: bool) -> None:
    """Show the results in FILE as an upload would store them.

    FILE is a harness's output or a history, plain or gzipped, an asv results folder, or - for standard input.
    """
    from ingest import formats
    from ingest.formats.limits import MAX_UPLOAD_BYTES

    if str(file) == "-":
        report = formats.read(sys.stdin.buffer.read(MAX_UPLOAD_BYTES + 1), format_name)
    else:
        report = formats.read_path(file, format_name)
    results = list(report.results)
    if as_json:
        _print_json(results)
    else:
        _print_table(results)
        click.echo(f"{counted(len(results), 'result')} in the format {report.format}")
    for warning in report.warnings:
        warn(warning)


def _namer(benchmarks: Iterable["Benchmark"]) -> Callable[["Benchmark"], str]:
    """Adds its options to a name only where they alone tell two benchmarks of the file apart."""
    options = defaultdict(set)
    for benchmark in benchmarks:
        options[benchmark.name].add(benchmark.options)
    return lambda it: f"{it.name} [{it.options}]" if it.options and len(options[it.name]) > 1 else it.name


def _print_json(results: list["Result"]) -> None:
    import msgspec

    name_of = _namer(result.benchmark for result in results)
    out = sys.stdout.buffer
    out.write(b"[")
    for number, (benchmark, run, value, samples, _) in enumerate(results):
        row: dict[str, Any] = {
            "name": name_of(benchmark),
            "metric": benchmark.metric,
            "value": value,
            "unit": benchmark.unit,
            "lower_is_better": benchmark.lower_is_better,
            "samples": samples,
            "revision": run.revision or None,
            "branch": run.branch or None,
            "time": run.time,
            "platform": benchmark.platform,
            "options": benchmark.options,
            "machine": run.machine,
            "tools": dict(run.tools),
            "alerts": benchmark.alerting.enabled,
        }
        out.write((b",\n" if number else b"\n") + msgspec.json.encode(row))
    out.write(b"\n]\n")
    out.flush()


def _print_table(results: list["Result"]) -> None:
    from ingest.formats.units import format_value

    name_of = _namer(result.benchmark for result in results)
    platforms = {result.benchmark.platform for result in results}
    revisions = {result.run.revision for result in results}
    columns: dict[str, Callable[[Result], str]] = {
        "Revision": lambda it: short_revision(it.run.revision) if len(revisions) > 1 else "",
        "Value": lambda it: format_value(it.value, it.benchmark.unit),
        "Better": lambda it: "lower" if it.benchmark.lower_is_better else "higher",
        "Alerts": lambda it: "" if it.benchmark.alerting.enabled else "off",
        "Samples": lambda it: str(len(it.samples) or ""),
        "Platform": lambda it: it.benchmark.platform if len(platforms) > 1 else "",
        "Metric": lambda it: it.benchmark.metric,
        "Benchmark": lambda it: name_of(it.benchmark),  # Last, as names can be very long.
    }
    cells = {title: list(map(cell_of, results)) for title, cell_of in columns.items()}
    if table := text_table(cells, numbers=("Value", "Samples")):
        click.echo(table)
