"""What the sender of a file says about it, and how that combines with what the file says."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from ingest.branches import branch_name
from ingest.errors import InputError
from ingest.formats.results import Run
from ingest.formats.table import Series, Table


@dataclass(frozen=True)
class Parameters:
    branch: str = ""
    revision: str = ""
    parent: str = ""
    time: datetime | None = None
    suite: str = ""
    platform: str = ""
    options: str = ""
    machine: str = ""
    run: str = ""
    job_url: str = ""
    pull_request: int | None = None
    format: str = ""


def apply_parameters(table: Table, given: Parameters, default_branch: str = "") -> Table:
    """A parameter replaces what the file says. Where the file tells several apart, it only fills the blanks."""
    mentions = [*table.runs, *table.commits]
    branch = _Choice(given.branch, (run.branch for run in mentions))
    revision = _Choice(given.revision, (run.revision for run in mentions))
    suite = _Choice(given.suite, (run.suite for run in table.runs))
    machine = _Choice(given.machine, (run.machine for run in table.runs))
    platform = _Choice(given.platform, (series.benchmark.platform for series in table.series))

    def branch_of(said: str) -> str:
        if not (name := branch_name(branch.over(said) or default_branch, given.pull_request)):
            raise InputError("branch: the file names none, so the upload must")
        return name

    def complete_run(run: Run) -> Run:
        name = revision.over(run.revision)
        if not name:
            raise InputError("revision: the file does not say which commit it measured")
        if run.revision and not (name.startswith(run.revision) or run.revision.startswith(name)):
            run = run._replace(parent="", time=None, author="", message="", files=())  # They describe another commit.
        if not given.revision or name == given.revision:
            run = run._replace(parent=given.parent or run.parent, time=given.time or run.time)
        return run._replace(
            revision=name,
            branch=branch_of(run.branch),
            suite=suite.over(run.suite),
            machine=machine.over(run.machine),
            label=run.label or given.run,
            job_url=run.job_url or given.job_url,
        )

    def complete_series(series: Series) -> Series:
        benchmark = series.benchmark
        if given.platform:
            benchmark = benchmark._replace(platform=platform.over(benchmark.platform))
        if given.options:
            options = {*benchmark.options.split(), *given.options.replace(",", " ").split()}
            benchmark = benchmark._replace(options=" ".join(sorted(options)))
        return Series(benchmark, branches[series.branch])

    if revision.tells_apart and not given.revision and (given.parent or given.time):
        raise InputError("revision: the file has several, so say which one `parent` and `time` belong to")
    branches = {said: branch_of(said) for said in {series.branch for series in table.series}}
    return replace(
        table,
        runs=[complete_run(run) for run in table.runs],
        commits=[complete_run(commit) for commit in table.commits],
        series=[complete_series(series) for series in table.series],
    )


class _Choice:
    def __init__(self, given: str, said: Iterable[str]) -> None:
        self.given, self.tells_apart = given, len(set(said)) > 1

    def over(self, said: str) -> str:
        return (said or self.given) if self.tells_apart else (self.given or said)
