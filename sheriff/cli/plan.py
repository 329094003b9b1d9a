"""`sheriff plan`: asks the server which suites to run on this push."""

import json
import math
import os
from pathlib import Path
from typing import Any

import click

from ingest.display import visible
from ingest.errors import InputError
from ingest.git import Repository
from sheriff.client.ci import current_job
from sheriff.client.commits import try_to_record_commits
from sheriff.client.connection import Connection, Unreachable, retries_option
from sheriff.client.origin import find_origin
from sheriff.client.terminal import say, warn


def parse_minutes(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    """From NAME=N to minutes by name. A number alone has the empty name."""
    minutes = {}
    for text in given:
        name, _, number = text.rpartition("=")
        try:
            minutes[name] = float(number)
        except ValueError:
            minutes[name] = math.nan
        if not 0 < minutes[name] < math.inf:
            raise click.BadParameter(f"{text!r} does not end in a number of minutes above 0.")
    return minutes


@click.command()
@click.option("--project", required=True, envvar="SHERIFF_PROJECT", help="The project's name, or $SHERIFF_PROJECT.")
@click.option("--revision", default="", help="The commit that was pushed.")
@click.option("--branch", default="", help="The branch that it is on.")
@click.option("--pull-request", type=click.IntRange(min=1), help="Plans for this pull request, not a branch.")
@click.option("--suite", "suites", multiple=True, help="One that CI can run; repeat it. Default: all that are known.")
@click.option("--minutes", multiple=True, metavar="SUITE=N", callback=parse_minutes, help="How long a run takes.")
@click.option("--backfill", is_flag=True, help="Print instead the earlier commits to measure, as REVISION SUITE.")
@click.option(
    "--repo", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".", help="The checkout."
)
@click.option("--no-commits", is_flag=True, help="Send no authors, messages or file names.")
@retries_option
@click.option("--json", "as_json", is_flag=True, help="Print the whole plan as JSON.")
def command(suites: tuple[str, ...], minutes: dict[str, float], backfill: bool, as_json: bool, **flags: Any) -> None:
    """Print the suites to run on this push, one a line, and on standard error why.

    The commit, branch and changed files come from the checkout and the CI's variables, as for `sheriff upload`.
    If there is no plan to be had, it prints every --suite and exits with 3 (no server) or 2.
    """
    if "" in minutes:
        raise click.BadParameter("name the suite, as in unit=12.", param_hint="--minutes")
    try:
        plan = _ask({"suites": suites, "minutes": minutes, "backfill": backfill}, **flags)
    except (Unreachable, InputError) as error:
        everything = [{"name": name, "run": True, "strategy": "", "reason": "there is no plan"} for name in suites]
        _print({"run": suites, "suites": everything, "backfill": [], "error": str(error)}, backfill, as_json)
        raise
    _print(plan, backfill, as_json)
    for warning in plan["warnings"]:
        warn(warning)
    if not plan["suites"]:
        warn("The server knows no suite of this project yet. Name yours with --suite.")


def _ask(
    wishes: dict[str, Any],
    project: str,
    revision: str,
    branch: str,
    pull_request: int | None,
    repo: Path,
    no_commits: bool,
    retries: int,
) -> dict[str, Any]:
    connection = Connection.from_environment(project, retries)
    repository, job = Repository(repo), current_job(os.environ)
    origin = find_origin(repository, job, revision, branch, pull_request)
    if not origin.revision:
        raise InputError("There is no git checkout here, so pass --revision.")
    if not no_commits:  # They carry the changed files, from which the server takes those since the previous push.
        try_to_record_commits(connection, repository, origin, job)
    push: dict[str, Any] = {"revision": origin.revision, "branch": origin.branch, "pull_request": origin.pull_request}
    if origin.commit:
        push |= {"parent": ",".join(origin.commit.parents), "time": origin.commit.time}
    return connection.post_json("plan/", push | wishes).body


def _print(plan: dict[str, Any], backfill: bool, as_json: bool) -> None:
    owed = [f"{each['revision']} {each['suite']}" for each in plan["backfill"] if each["by"] == "ci"]
    if as_json:
        click.echo(json.dumps(plan, indent=2))
        return
    for line in owed if backfill else plan["run"]:
        click.echo(visible(line))
    if backfill:
        return
    for each in plan["suites"]:
        say(f"{'Run' if each['run'] else 'Skip'} {each['name']}: {each['reason']}.")
    for line in owed:
        say(f"Backfill {line}. `sheriff plan --backfill` lists these.")
