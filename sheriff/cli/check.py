"""`sheriff check`: the verdict on an uploaded change."""

import base64
import json
import os
from pathlib import Path
from typing import IO, Any

import click

from ingest.display import FULL_HASH
from ingest.git import GitError, Repository
from sheriff.cli import exits
from sheriff.client.ci import Job, current_job
from sheriff.client.connection import Connection, retries_option
from sheriff.client.files import packed
from sheriff.client.origin import Origin, find_origin
from sheriff.client.terminal import warn

TARGET_VARIABLES = (
    *("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME"),
    *("CHANGE_TARGET", "ghprbTargetBranch", "gitlabTargetBranch", "GERRIT_BRANCH"),
)
MOST_ANCESTORS = 500


@click.command()
@click.option("--project", required=True, envvar="SHERIFF_PROJECT", help="The project's name, or $SHERIFF_PROJECT.")
@click.option("--revision", default="", help="The commit to judge. Default: as for `sheriff upload`.")
@click.option("--base", default="", help="The commit to compare with. Default: the merge base.")
@click.option(
    "--base-file",
    "base_files",
    multiple=True,
    type=click.File("rb"),
    help="The base's results, measured in this job. Repeat it for several runs.",
)
@click.option("--target", envvar=TARGET_VARIABLES, help="The branch that the change is meant for. Default: the CI's.")
@click.option("--pull-request", type=click.IntRange(min=1), help="Whose results to judge, if several have the commit.")
@click.option("--branch", default="", help="Likewise.")
@click.option("--strict", is_flag=True, help="Exit 3 when anything is inconclusive.")
@click.option("--format", help="Of the base's files. This and the next three are as for `sheriff upload`.")
@click.option("--platform")
@click.option("--options")
@click.option("--machine")
@click.option(
    "--repo", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".", help="The checkout."
)
@retries_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every result, instead of Markdown.")
def command(
    project: str,
    revision: str,
    base: str,
    base_files: tuple[IO[bytes], ...],
    pull_request: int | None,
    branch: str,
    repo: Path,
    retries: int,
    as_json: bool,
    **flags: Any,
) -> None:
    """Judge an uploaded change against its base, and print the verdict as Markdown.

    Exits 1 on a regression, and 3 if it cannot tell: nothing like the change was measured, or a benchmark is missing.
    """
    if base and base_files:
        raise click.UsageError("Give --base or --base-file, not both.")
    connection = Connection.from_environment(project, retries)
    repository, job = Repository(repo), current_job(os.environ)
    # The server knows which branch has the commit, so a stand-in keeps the checkout from being asked.
    origin = find_origin(repository, job, revision, "any", pull_request)
    if not origin.revision:
        raise click.UsageError("There is no git checkout here, so pass --revision.")
    start = origin.commit and (repository.find(base) if base else origin.revision)
    is_trial_merge = origin.pull_request and origin.commit and job.revision in origin.commit.parents[1:]
    question = {
        "revision": origin.revision,
        "branch": branch or (job.branch if origin.revision == job.revision else ""),
        "pull_request": origin.pull_request,
        "head": job.revision if is_trial_merge else "",
        "base": (start or base) if base else "",
        "ancestors": _ancestors(repository, start) if start else [],
        "merge_base": "" if base else _merge_base(repository, origin, job, flags["target"]),
        "base_files": [{"name": file.name, "content": base64.b64encode(packed(file)).decode()} for file in base_files],
        "options": job.options,
    } | {name: value for name, value in flags.items() if value is not None}
    answer = connection.post_json("checks/", {name: value for name, value in question.items() if value}).body
    for warning in answer["warnings"]:
        warn(warning)
    click.echo(json.dumps(answer) if as_json else answer["markdown"].rstrip().encode())
    raise click.exceptions.Exit(exits.BY_OUTCOME[answer["outcome"]])


def _ancestors(repository: Repository, revision: str) -> list[str]:
    """The target's latest commits may still be in CI, and only the checkout can say what came before them."""
    assert FULL_HASH.fullmatch(revision)
    try:
        return repository.run("rev-list", "--date-order", f"--max-count={MOST_ANCESTORS}", revision, "--").split()[1:]
    except GitError as error:
        warn(f"The commit's ancestors cannot be read. {error}")
        return []


def _merge_base(repository: Repository, origin: Origin, job: Job, target: str | None) -> str:
    """Without it, the server cannot tell the target's unmeasured commits from the change's own."""
    if not origin.commit:
        return ""
    if origin.pull_request and job.revision in origin.commit.parents[1:]:
        return origin.commit.parents[0]  # Of a trial merge, even in a shallow clone.
    branches = [target] if target else ["main", "master"]
    names = [*(f"origin/{name}" for name in branches), job.base, *branches]
    tip = next(filter(None, map(repository.find, names)), None)
    try:
        return repository.run("merge-base", origin.revision, tip).strip() if tip else ""
    except GitError:  # A shallow clone may end before it.
        return ""
