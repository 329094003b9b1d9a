"""`sheriff backtest`: replays a history file through scheduling strategies, with no server."""

import json
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ingest.display import text_table
from ingest.errors import InputError
from sheriff.cli.output import write_file
from sheriff.cli.plan import parse_minutes
from sheriff.client.terminal import warn

if TYPE_CHECKING:
    from abtests.scheduling.recording import Recording
    from abtests.scheduling.scores import Score


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--strategies", "source", envvar="SHERIFF_STRATEGIES", metavar="MODULE:OBJECT", help="Your own, by name.")
@click.option("--strategy", "expressions", multiple=True, help="One more to compare, such as 'every-nth(3)'.")
@click.option("--only", is_flag=True, help="Compare only those of --strategy.")
@click.option("--branch", help="Default: the file's branch with the most values.")
@click.option(
    "--repo", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Take changed files from this git."
)
@click.option("--component", "components", multiple=True, metavar="NAME=GLOB", help="For skip-unless-schedules.")
@click.option(
    "--minutes", multiple=True, metavar="[PATTERN=]N", callback=parse_minutes, help="Of one run. The last match wins."
)
@click.option("--format", "format_name", metavar="FORMAT", help="The file's format. By default its content decides.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), metavar="OUT", help="Write table and plot.")
def command(
    file: Path,
    source: str | None,
    expressions: tuple[str, ...],
    only: bool,
    branch: str | None,
    repo: Path | None,
    components: tuple[str, ...],
    minutes: dict[str, float],
    format_name: str | None,
    as_json: bool,
    html: Path | None,
) -> None:
    """Show what scheduling strategies would have cost and caught in FILE, a history of results.

    It compares `never` (which skips nothing), `seta`, `adaptive` and yours, on the same pushes.
    """
    from abtests.scheduling import registry, wording
    from abtests.scheduling.backtest import backtest
    from abtests.scheduling.recording import from_table
    from ingest.formats import read_path
    from ingest.formats.table import Table
    from ingest.git import Repository

    if only and not expressions:
        raise click.UsageError("--only needs a --strategy.")
    if html and html.exists() and html.samefile(file):
        raise InputError(f"--html would overwrite {file}. Name another file.")

    def minutes_of(name: str) -> float | None:
        matching = (each for key, each in reversed(minutes.items()) if key == name or fnmatchcase(name, key or "*"))
        return next(matching, None)

    with redirect_stdout(sys.stderr):  # What a strategy prints is no part of the answer.
        known = registry.load(source)
        names = expressions if only else (*registry.COMPARED, *known.given, *expressions)
        strategies = {name: known.build(name) for name in names}
        table = Table.from_report(read_path(file, format_name))
        recording = from_table(table, branch, minutes_of, _globs(components), Repository(repo) if repo else None)
        for warning in table.warnings:
            warn(warning)
        if branch is None and len(table.branches) > 1:
            warn(f"The file has several branches. This is {recording.branch!r}; --branch chooses another.")
        with click.progressbar(
            length=len(recording.pushes), label="Replaying", file=sys.stderr, hidden=not sys.stderr.isatty()
        ) as bar:
            scores = backtest(recording, strategies, on_push=lambda: bar.update(1))
    rows = [asdict(each) for each in scores]
    summary = _summary(recording, scores)
    columns = {title: cells for title, *cells in zip(*wording.table(rows), strict=True)}
    click.echo(json.dumps(rows, indent=2) if as_json else f"{text_table(columns, list(columns)[1:])}\n\n{summary}")
    for fault in wording.faults(rows):
        warn(fault)
    if html:
        from abtests.scheduling.plot import page

        is_timed = all(track.minutes for track in recording.tracks)
        write_file(html, page(f"Back-test of {file.name}", summary, scores, is_timed))


def _globs(components: tuple[str, ...]) -> dict[str, list[str]]:
    globs: dict[str, list[str]] = {}
    for name, _, glob in (each.partition("=") for each in components):
        if not name or not glob:
            raise click.BadParameter("write NAME=GLOB, as in parser=src/parse.", param_hint="--component")
        globs.setdefault(name, []).append(glob)
    return globs


def _summary(recording: "Recording", scores: list["Score"]) -> str:
    tasks, timed = len(recording.tracks), sum(bool(track.minutes) for track in recording.tracks)
    text = f"Series: {tasks:,}. Pushes: {len(recording.pushes):,}. Regressions: {scores[0].regressions:,}."
    text += " Runs include the backfill, and delays are in pushes."
    if not timed:
        return f"{text} For machine hours, give --minutes."
    return text if timed == tasks else f"{text} Hours cover only the {timed:,} series whose duration is known."
