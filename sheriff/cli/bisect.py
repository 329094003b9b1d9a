"""`sheriff bisect`: finds the commit that changed a benchmark, in a local repository."""

import json
import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ingest.display import visible
from ingest.git import Repository
from sheriff.cli.exits import CANNOT_TELL, BadInput, CannotTell
from sheriff.client.terminal import say

if TYPE_CHECKING:
    from abtests.execution.bisection import Bisection
    from abtests.stats.culprit import Finding, Step

LOG_LINES = 20
LISTED_SUSPECTS = 20
POSITIVE = click.FloatRange(0, min_open=True)


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("benchmark_command", metavar="-- COMMAND...", nargs=-1, required=True)
@click.option("--repo", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".", help="Only read.")
@click.option("--good", required=True, help="A commit from before the change.")
@click.option("--bad", default="HEAD", show_default=True, help="A later commit that has the change.")
@click.option("--benchmark", help="Its name in `sheriff read`. Default: the one that differs most between the ends.")
@click.option("--metric", help="Which of the benchmark's metrics to follow.")
@click.option("--build", default="", help="A shell command, run once per commit. If it fails the commit is skipped.")
@click.option("--wall-time", is_flag=True, help="Time COMMAND instead of reading its results.")
@click.option("--format", "format_name", help="The results' format. Default: recognised from their content.")
@click.option("--time-limit", type=POSITIVE, default=3600, show_default=True, help="Seconds for a build or a run.")
@click.option("--max-runs", type=click.IntRange(10, 1000), default=200, show_default=True, help="The budget.")
@click.option("--confidence", type=click.FloatRange(80, 99.9), default=99, show_default=True, help="In percent.")
@click.option(
    "--threshold", type=POSITIVE, default=2, show_default=True, help='Percent that "no difference" rules out.'
)
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
def command(
    benchmark_command: tuple[str, ...],
    repo: Path,
    good: str,
    bad: str,
    benchmark: str | None,
    metric: str | None,
    build: str,
    wall_time: bool,
    format_name: str | None,
    time_limit: float,
    max_runs: int,
    confidence: float,
    threshold: float,
    as_json: bool,
) -> None:
    """Find the commit that changed a benchmark, despite noise. Your working tree is left alone.

    COMMAND runs in a checkout of each commit. It prints results in any known format, or writes them to
    $SHERIFF_RESULTS. Its exit status 125 means "skip this commit".
    """
    _import_numpy_with_one_thread()
    from abtests.execution.bisection import Bisection, EndFailed, line_of_suspects
    from abtests.execution.checkouts import Checkouts
    from abtests.execution.commands import Recipe, Runner, Unusable, in_shell
    from abtests.stats.culprit import Rules
    from ingest.formats import format_names
    from sheriff.datadir import data_dir

    if wall_time and (benchmark or metric or format_name):
        raise click.UsageError("--wall-time reads no results, so it takes no --benchmark, --metric or --format.")
    if format_name and format_name not in format_names():
        raise click.BadParameter(f"Choose from {', '.join(format_names())}.", param_hint="--format")
    repository = Repository(repo)
    line = line_of_suspects(repository, good, bad)
    if len(benchmark_command) == 1 and " " in benchmark_command[0] and not (repo / benchmark_command[0]).is_file():
        benchmark_command = in_shell(benchmark_command[0])
    runner = Runner(
        Checkouts(str(repository.git_folder()), data_dir() / "checkouts"),
        Recipe(benchmark_command, in_shell(build), wall_time, format_name, time_limit),
        on_progress=say,
    )
    bisection = Bisection(runner, line, Rules(confidence / 100, max_runs, threshold), benchmark, metric)
    try:
        finding = bisection.find()
    except EndFailed as error:
        log = [f"  {text}" for text in error.failure.log.expandtabs().strip().splitlines()[-LOG_LINES:]]
        asked = isinstance(error.failure, Unusable) and error.failure.asked
        raise (CannotTell if asked else BadInput)("\n".join(map(visible, [str(error), *log]))) from error
    if as_json:
        click.echo(json.dumps(_as_json(bisection, finding), indent=2))
    else:
        click.echo("\n".join(map(visible, _as_text(bisection, finding, repository))))
    if finding.verdict == "cannot tell":
        raise click.exceptions.Exit(CANNOT_TELL)


def _import_numpy_with_one_thread() -> None:
    """OpenBLAS's threads spin on after a call, which would slow the next run. COMMAND must not inherit the setting."""
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        import_module("numpy")
        del os.environ["OPENBLAS_NUM_THREADS"]


def _as_json(bisection: "Bisection", finding: "Finding") -> dict[str, Any]:
    def size(step: "Step") -> dict[str, float | None]:
        return {"before": step.before, "after": step.after, "margin": step.margin, "percent": step.percent}

    line, benchmark, main = bisection.line, bisection.benchmark, finding.main_step
    return {
        "culprit": line[main.likeliest] if main else None,
        "confidence": main.likeliest_confidence if main else finding.confidence,
        "runs": bisection.runner.runs,
        "verdict": finding.verdict,
        "name": benchmark.name,
        "metric": benchmark.metric,
        "unit": benchmark.unit,
        "overall": size(finding.overall) if finding.overall else None,
        "steps": [
            {"commits": line[step.first : step.last + 1], "confidence": step.confidence, **size(step)}
            | {"is_regression": (step.after > step.before) == benchmark.lower_is_better}
            for step in finding.steps
        ],
        "skipped": [{"commit": line[commit], "reason": why} for commit, why in sorted(bisection.skipped.items())],
    }


def _as_text(bisection: "Bisection", finding: "Finding", repository: Repository) -> Iterator[str]:
    from abtests.execution.bisection import title

    name, runs = title(bisection.benchmark), bisection.runner.runs
    if bisection.choices > 1:
        name += f", which differed most of {bisection.choices}"
    headline = {
        "culprit": "Found the culprit",
        "several": f"Found {len(finding.steps)} changes",
        "range": "Narrowed to a range",
        "no difference": "No difference",
        "cannot tell": "Cannot tell",
    }[finding.verdict]
    # Rounded down, and never to a certainty.
    sure = f"{min(int(finding.confidence * 1000), 999) / 10}% sure" if finding.confidence else "the budget is spent"
    yield f"{headline}: {name}; {sure} after {runs} runs."
    if finding.overall and not finding.steps:
        yield f"From good to bad: {_size(finding.overall, bisection)}"
    for step in finding.steps:
        is_worse = (step.after > step.before) == bisection.benchmark.lower_is_better
        count = step.last - step.first + 1
        yield ""
        yield f"{'Worse' if is_worse else 'Better'}: {_size(step, bisection)}" + f", at one of {count}" * (count > 1)
        shown = range(step.first, step.last + 1)[:LISTED_SUSPECTS]
        commits = repository.commits([bisection.line[index] for index in shown], with_files=False)
        for index, commit in zip(shown, commits, strict=True):
            skipped = f" [{bisection.skipped[index]}]" if index in bisection.skipped else ""
            yield f"  {commit.revision} {commit.subject} ({commit.author}){skipped}"
        if count > LISTED_SUSPECTS:
            yield f"  … up to {bisection.line[step.last]}"
        if count == 1 and len(commits[0].parents) > 1:
            before = bisection.line[step.first - 1]
            other = next(parent for parent in commits[0].parents if parent != before)
            yield f"  A merge. To search it: --good $(git merge-base {before[:12]} {other[:12]}) --bad {other[:12]}"


def _size(step: "Step", bisection: "Bisection") -> str:
    from ingest.formats.units import format_value

    before, after = (format_value(value, bisection.benchmark.unit) for value in (step.before, step.after))
    if step.percent is None:
        return f"{before} to {after}"
    return f"{before} to {after}, {step.percent:+.1f}% ± {100 * step.margin / abs(step.before):.1f}"
