"""What GitHub Actions, GitLab CI and Jenkins say about the job that is running."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ingest.errors import InputError

Variables = Callable[..., str]  # Gives the first of the named variables that is set, or "".

MERGE_QUEUE_BRANCH = re.compile(r"gh-readonly-queue/.+/pr-(\d+)(-\w+)?")
PULL_REQUEST_REF = re.compile(r"(?:pull|pr|merge-requests|pull-requests)/(\d+)/(?:head|merge|train|from)")
# Other events, a comment for one, run on the default branch but often check out a pull request.
GITHUB_BRANCH_EVENTS = {"push", "schedule", "workflow_dispatch", "repository_dispatch", "merge_group", "release"}


@dataclass(frozen=True)
class Job:
    """Fields are empty where the CI does not say, and all of them outside CI."""

    branch: str = ""
    revision: str = ""  # Of a pull request: its head, not the CI's trial merge.
    pull_request: int | None = None
    needs_pull_request: bool = False  # It is not a branch's own code, but the CI does not give the number.
    base: str = ""  # A commit of the pull request's target branch.
    workspace: str = ""  # Where the CI checks out the code that is measured.
    suite: str = ""
    options: str = ""  # The values of this leg of a matrix.
    run: str = ""
    job_url: str = ""
    repository_url: str = ""


def current_job(environment: Mapping[str, str]) -> Job:
    def variable(*names: str) -> str:
        return next(filter(None, map(environment.get, names)), "")

    if variable("GITHUB_ACTIONS"):
        return _github(variable)
    if variable("GITLAB_CI"):
        return _gitlab(variable)
    if variable("JENKINS_URL", "JENKINS_HOME"):
        return _jenkins(variable)
    return Job()


def web_address(remote: str) -> str:
    """The web page of a git remote, without credentials; empty for a folder."""
    if match := re.fullmatch(r"(https?://)(?:.*@)?([^@?#\s]+)(?:[?#].*)?", remote):
        address = match[1] + match[2]
    elif match := re.fullmatch(r"ssh://(?:.*@)?([\w.-]+)(?::\d+)?/(\S+)|[\w.-]+@([\w.-]+):/?(\S+)", remote):
        address = f"https://{match[1] or match[3]}/{match[2] or match[4]}"
    else:
        return ""
    return address.rstrip("/").removesuffix(".git")


def _github(variable: Variables) -> Job:
    event, event_name = _github_event(variable("GITHUB_EVENT_PATH")), variable("GITHUB_EVENT_NAME")
    server, repository = variable("GITHUB_SERVER_URL") or "https://github.com", variable("GITHUB_REPOSITORY")
    job = Job(suite=variable("GITHUB_JOB"), repository_url=web_address(f"{server}/{repository}") if repository else "")
    if event_name == "workflow_run":
        return _github_earlier_run(job, event.get("workflow_run") or {})
    job = _with_github_run(job, variable("GITHUB_RUN_ID"), variable("GITHUB_RUN_ATTEMPT"))
    job = replace(job, revision=variable("GITHUB_SHA"), workspace=variable("GITHUB_WORKSPACE"))
    job = _on_ref(job, variable("GITHUB_REF") or variable("GITHUB_REF_NAME"))
    if pull := event.get("pull_request"):
        head, base = pull.get("head") or {}, pull.get("base") or {}
        job = replace(job, revision=head.get("sha") or job.revision, base=base.get("sha", ""))
        job = replace(job, pull_request=pull.get("number") or event.get("number") or job.pull_request)
    elif "pull_request" in (event.get("issue") or {}):
        job = replace(job, revision="", pull_request=event["issue"]["number"])
    return replace(job, needs_pull_request=event_name.startswith("pull_request"))


def _github_earlier_run(job: Job, run: dict[str, Any]) -> Job:
    """In a workflow_run job the variables describe the default branch. The event describes what was measured."""
    job = _with_github_run(job, run.get("id"), run.get("run_attempt"))
    job = replace(job, revision=run.get("head_sha") or "", suite=run.get("name") or job.suite)
    home = (run.get("repository") or {}).get("id")
    if run.get("event") in GITHUB_BRANCH_EVENTS and (run.get("head_repository") or {}).get("id") == home:
        return _on_ref(job, run.get("head_branch") or "")
    # The list is empty for a fork, and can hold pull requests that other repositories have open.
    pulls = [pull for pull in run.get("pull_requests") or [] if pull["base"]["repo"]["id"] == home]
    if run.get("event") == "pull_request" and len(pulls) == 1:
        return replace(job, pull_request=pulls[0]["number"], base=pulls[0]["base"]["sha"])
    return replace(job, needs_pull_request=True)


def _with_github_run(job: Job, run_id: object, attempt: object) -> Job:
    if not run_id:
        return job
    url = f"{job.repository_url}/actions/runs/{run_id}/attempts/{attempt or 1}" if job.repository_url else ""
    return replace(job, run=f"{run_id}.{attempt or 1}", job_url=url)


def _github_event(path: str) -> dict[str, Any]:
    if not path or not Path(path).is_file():  # A container that was handed the variables alone.
        return {}
    try:
        return dict(json.loads(Path(path).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot read the event in GITHUB_EVENT_PATH: {error}") from error


def _gitlab(variable: Variables) -> Job:
    # A matrix names its jobs "bench: [3.12, arm]", and `parallel: 3` names them "bench 1/3".
    name, matrix = _groups(r"(.*?)(?:: \[(.*)\]| \d+/\d+)?", variable("CI_JOB_NAME"))
    job = Job(
        revision=variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA"),
        base=variable("CI_MERGE_REQUEST_DIFF_BASE_SHA", "CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_SHA"),
        workspace=variable("CI_PROJECT_DIR"),
        suite=name,
        options=matrix.replace(", ", " "),
        run=variable("CI_JOB_ID"),  # A retry has a new one.
        job_url=variable("CI_JOB_URL"),
        repository_url=web_address(variable("CI_MERGE_REQUEST_PROJECT_URL", "CI_PROJECT_URL")),
    )
    tag = variable("CI_COMMIT_TAG")
    job = _on_ref(job, f"refs/tags/{tag}" if tag else variable("CI_COMMIT_BRANCH", "CI_COMMIT_REF_NAME"))
    return _in_pull_request(job, variable("CI_MERGE_REQUEST_IID", "CI_EXTERNAL_PULL_REQUEST_IID"))


def _jenkins(variable: Variables) -> Job:
    # A multibranch job's name ends in its branch, and a matrix job's in "/AXIS=value,AXIS=value".
    name, matrix = _groups(r"(.*?)(?:/([^/]+=[^/]*))?", variable("JOB_NAME"))
    if variable("BRANCH_NAME"):
        name, matrix = variable("JOB_NAME").rsplit("/", 1)[0], ""
    job = Job(
        revision=variable("ghprbActualCommit", "GIT_COMMIT"),
        workspace=variable("WORKSPACE"),
        suite=name,
        options=matrix.replace(",", " "),
        run=variable("BUILD_TAG", "BUILD_NUMBER"),
        job_url=variable("BUILD_URL"),
        repository_url=web_address(variable("GIT_URL", "GIT_URL_1")),
    )
    tag = variable("TAG_NAME")
    checked_out = re.sub(r"^(refs/remotes/[^/]+|remotes/[^/]+|origin)/", "", variable("GIT_BRANCH", "GIT_LOCAL_BRANCH"))
    job = _on_ref(job, f"refs/tags/{tag}" if tag else variable("BRANCH_NAME") or checked_out)
    job = _in_pull_request(job, variable("CHANGE_ID", "ghprbPullId", "gitlabMergeRequestIid", "GERRIT_CHANGE_NUMBER"))
    return replace(job, branch="") if job.branch in ("detached", "HEAD") else job


def _on_ref(job: Job, ref: str) -> Job:
    """A tag becomes the branch "tags/NAME", since it can point anywhere and share a branch's name."""
    name = re.sub(r"^refs/(heads/)?", "", ref)
    if match := MERGE_QUEUE_BRANCH.fullmatch(name) or PULL_REQUEST_REF.fullmatch(name):
        return replace(job, pull_request=int(match[1]))
    return replace(job, branch=name)


def _in_pull_request(job: Job, number: str) -> Job:
    if not number:
        return job
    return replace(job, needs_pull_request=True, pull_request=int(number) if number.isdecimal() else None)


def _groups(pattern: str, text: str) -> tuple[str, ...]:
    match = re.fullmatch(pattern, text, re.DOTALL)
    return match.groups("") if match else ()
