"""`sheriff upload`: sends results files, and the commits that led to them."""

import json
import os
from pathlib import Path
from typing import Any

import click

from ingest.display import counted, short_revision, visible
from ingest.git import GitError, Repository
from sheriff.cli.exits import BAD_INPUT
from sheriff.client.ci import Job, current_job
from sheriff.client.commits import REFUSED_CONTENT, try_to_record_commits
from sheriff.client.connection import Connection, Query, Refused, retries_option
from sheriff.client.files import packed
from sheriff.client.origin import Origin, find_origin
from sheriff.client.terminal import warn


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@click.option("--project", required=True, envvar="SHERIFF_PROJECT", help="The project's name, or $SHERIFF_PROJECT.")
@click.option("--branch", default="", help="The branch that the commit is on.")
@click.option("--revision", default="", help="The commit that was measured.")
@click.option("--pull-request", type=click.IntRange(min=1), help="Files the results under pull/N, not a branch.")
@click.option("--parent", help="The commit's parents, with commas, first parent first.")
@click.option("--time", help="The commit's time: ISO 8601, or seconds since 1970.")
@click.option("--suite", help="The CI job that made the files.")
@click.option("--run", help="This execution of the job.")
@click.option("--job-url", help="The job's web page.")
@click.option("--platform", help="Keeps series apart. Default: the file's OS, architecture and runtime.")
@click.option("--options", help="Build options or matrix values, such as pgo. They keep series apart too.")
@click.option("--machine", help="The CPU model. Default: the file's.")
@click.option("--format", help="The files' format. Default: recognised from their content.")
@click.option(
    "--repo", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".", help="The checkout."
)
@click.option("--no-commits", is_flag=True, help="Send no authors, messages or file names.")
@retries_option
@click.option("--dry-run", is_flag=True, help="Print the parameters as JSON and send nothing. Needs no token.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def command(
    files: tuple[str, ...],
    project: str,
    branch: str,
    revision: str,
    pull_request: int | None,
    repo: Path,
    no_commits: bool,
    retries: int,
    dry_run: bool,
    as_json: bool,
    **flags: str | None,
) -> None:
    """Send benchmark results to the server at $SHERIFF_URL, with the token in $SHERIFF_TOKEN.

    The commit, branch, pull request and job come from the checkout and from the variables of GitHub Actions,
    GitLab CI or Jenkins, unless a flag gives them. Sending the same files again stores nothing twice.
    """
    connection = None if dry_run else Connection.from_environment(project, retries)
    repository, job = Repository(repo), current_job(os.environ)
    origin = find_origin(repository, job, revision, branch, pull_request)
    # A CI's build steps often edit tracked files, and there nobody is trying a change out.
    if origin.commit and not revision and job == Job() and not os.environ.get("CI") and _is_edited(repository):
        warn(
            f"The checkout has uncommitted edits, but the results are filed under {short_revision(origin.revision)}. "
            "If the edits were measured, they may raise a false alert on that commit."
        )
    query = _parameters(origin, job, flags)
    if not connection:
        click.echo(json.dumps(query, indent=2))
        return
    # Commits go first, so that an alert that these results raise already has its suspects.
    commits = 0 if no_commits or flags["parent"] else try_to_record_commits(connection, repository, origin, job)
    outcomes = []
    for name in files:
        outcomes.append(_send(connection, name, query))
        _report(outcomes[-1], origin, as_json)
    if as_json:
        click.echo(json.dumps({"parameters": query, "commits": commits, "files": outcomes}, indent=2))
    elif commits:
        click.echo(f"Recorded {counted(commits, 'commit')}.")
    if any(outcome["error"] for outcome in outcomes):
        raise click.exceptions.Exit(BAD_INPUT)


def _is_edited(repository: Repository) -> bool:
    try:
        return bool(
            repository.run("--no-optional-locks", "status", "--porcelain", "--untracked-files=no", offline=True)
        )
    except GitError:  # A bare repository has no files.
        return False


def _parameters(origin: Origin, job: Job, flags: dict[str, str | None]) -> Query:
    found = {
        "branch": origin.branch,
        "revision": origin.revision,
        "pull_request": origin.pull_request,
        "parent": ",".join(origin.commit.parents) if origin.commit else None,
        "time": origin.commit.time if origin.commit else None,
        "suite": job.suite,
        "options": job.options,
        "run": job.run,
        "job_url": job.job_url,
        "repository_url": job.repository_url,
    }
    merged = found | {name: value for name, value in flags.items() if value is not None}
    return {name: value for name, value in merged.items() if value}


def _send(connection: Connection, name: str, query: Query) -> dict[str, Any]:
    outcome = {"file": name, "stored": 0, "repeated": False, "warnings": [], "error": None}
    try:
        with click.open_file(name, "rb") as file:
            body = packed(file)
    except OSError as error:
        return outcome | {"error": f"{error.strerror}."}
    try:
        status, reply = connection.request("POST", "results/", query, body)
    except Refused as error:
        if error.status not in REFUSED_CONTENT:
            raise
        is_missing = str(error).partition(":")[0] in {"revision", "branch"} - query.keys()
        advice = ". There is no git checkout here, so pass --revision and --branch." if is_missing else ""
        return outcome | {"error": f"{error}{advice}"}
    return outcome | {"stored": reply["stored"], "repeated": status == 200, "warnings": reply["warnings"]}


def _report(outcome: dict[str, Any], origin: Origin, as_json: bool) -> None:
    name = outcome["file"]
    for warning in outcome["warnings"]:
        warn(f"{name}: {warning}")
    if outcome["error"]:
        click.echo(visible(f"Error: {name}: {outcome['error']}"), err=True)
    elif not as_json:
        what = "Already stored" if outcome["repeated"] else f"Stored {counted(outcome['stored'], 'result')} from"
        where = (
            f" for {short_revision(origin.revision)} on {origin.branch}" if origin.revision and origin.branch else ""
        )
        click.echo(visible(f"{what} {name}{where}."))
