"""Writes a project's results and commits as the CSV that `sheriff import` reads."""

from collections.abc import Iterator
from typing import Any, TextIO

from django.db.models import Exists, F, OuterRef, QuerySet

from ingest.formats import results
from ingest.formats.csv_export import write_csv
from ingest.models import Branch, Exclusion, Point, Position, Project, Run, Series
from ingest.models.results import unpack_samples

POINTS_PER_QUERY = 200_000


def export_csv(project: Project, out: TextIO, branch_name: str = "") -> None:
    branches = list(project.branches.filter(**{"name": branch_name} if branch_name else {}).order_by("id"))
    commits = (commit for branch in branches for commit in _commits(branch))
    write_csv((result for branch in branches for result in _results(branch)), out, commits)


def _positions(branch: Branch) -> QuerySet[Position]:
    """Commits that a force push dropped come first: having arrived earlier, they lose the fork again."""
    return branch.positions.select_related("revision").order_by(F("index").asc(nulls_first=True), "arrival")


def _commits(branch: Branch) -> Iterator[results.Run]:
    """Lists the branch's commits, unless the rows of its results say all that is known of them."""
    is_measured = Exists(Run.objects.filter(branch=branch, revision=OuterRef("revision")))
    plain = branch.positions.filter(
        is_measured, abandoned=False, revision__author="", revision__message="", revision__files__isnull=True
    )
    if plain.count() == branch.positions.count():
        return
    for position in _positions(branch).iterator():
        commit = position.revision
        description: dict[str, Any] = {
            "author": commit.author,
            "message": commit.message,
            "files": tuple(commit.files or ()),
        }
        yield results.Run(
            commit.name, branch.name, commit.parent, commit.time, abandoned=position.abandoned, **description
        )


def _results(branch: Branch) -> Iterator[results.Result]:
    benchmarks = {series.id: _benchmark(series) for series in branch.series.all()}
    exclusions = Exclusion.objects.filter(series__branch=branch).values_list("series_id", "run_id", "reason")
    reasons = {(series_id, run_id): reason for series_id, run_id, reason in exclusions}
    commits = [position.revision for position in _positions(branch).defer("revision__message", "revision__files")]
    step = max(1, POINTS_PER_QUERY // max(1, len(benchmarks)))
    for start in range(0, len(commits), step):
        some = {commit.id: commit for commit in commits[start : start + step]}
        place = {revision_id: at for at, revision_id in enumerate(some)}
        points = Point.objects.filter(series__any=benchmarks, revision__any=some)
        rows = points.values_list("revision_id", "run_id", "series_id", "value", "packed_samples")
        rows_in_order = sorted(rows, key=lambda row: (place[row[0]], row[1], row[2]))
        runs = {}
        for run in branch.runs.filter(revision__any=some):
            commit, tools = some[run.revision_id], tuple(sorted(run.tools.items()))
            execution = {field: getattr(run, field) for field in ("suite", "label", "job_url", "machine")}
            runs[run.id] = results.Run(commit.name, branch.name, commit.parent, commit.time, tools=tools, **execution)
        for _, run_id, series_id, value, packed in rows_in_order:
            reason = reasons.get((series_id, run_id), "")
            yield results.Result(benchmarks[series_id], runs[run_id], value, unpack_samples(packed), reason)


def _benchmark(series: Series) -> results.Benchmark:
    return results.Benchmark(*(getattr(series, field) for field in results.Benchmark._fields))
