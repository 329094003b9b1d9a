"""The variables that each CI sets."""

import json


def github(folder, event_name="push", event=None, **variables):
    (folder / "event.json").write_text(json.dumps(event or {}))
    return {
        "GITHUB_ACTIONS": "true",
        "GITHUB_EVENT_NAME": event_name,
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
        "GITHUB_SERVER_URL": "https://github.example",
        "GITHUB_REPOSITORY": "org/app",
        "GITHUB_REF": "refs/heads/main",
        "GITHUB_SHA": "a" * 40,
        "GITHUB_JOB": "bench",
        "GITHUB_RUN_ID": "77",
        "GITHUB_RUN_ATTEMPT": "2",
    } | variables


def pull_request(head, base="b" * 40):
    return {"number": 12, "pull_request": {"number": 12, "head": {"sha": head, "ref": "main"}, "base": {"sha": base}}}


def earlier_run(event, head="c" * 40, from_repository=1, pulls=()):
    """A workflow_run event in repository 1. `pulls` holds each pull request's number and its target's repository."""
    run = {"id": 55, "run_attempt": 3, "name": "Benchmarks", "event": event, "head_sha": head, "head_branch": "main"}
    run |= {"repository": {"id": 1}, "head_repository": {"id": from_repository}}
    run["pull_requests"] = [{"number": n, "base": {"sha": "b" * 40, "repo": {"id": target}}} for n, target in pulls]
    return {"workflow_run": run}


GITLAB = {
    "GITLAB_CI": "true",
    "CI_COMMIT_SHA": "a" * 40,
    "CI_COMMIT_REF_NAME": "main",
    "CI_JOB_NAME": "bench",
    "CI_JOB_ID": "901",
    "CI_JOB_URL": "https://gitlab.example/org/app/-/jobs/901",
    "CI_PROJECT_URL": "https://gitlab.example/org/app",
}

JENKINS = {
    "JENKINS_URL": "https://ci.example/",
    "GIT_COMMIT": "a" * 40,
    "GIT_BRANCH": "origin/release/2",
    "GIT_URL": "https://bot:hunter2@git.example/org/app.git",
    "JOB_NAME": "team/bench",
    "BUILD_TAG": "jenkins-team-bench-8",
    "BUILD_URL": "https://ci.example/job/team/job/bench/8/",
}
