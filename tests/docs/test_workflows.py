"""The shell steps of each CI's recipe, with that CI's variables, in a Python that has only what they install."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests import ROOT
from tests.docs.manual import runs
from tests.docs.terminal import LENGTH

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    """The variables of a CI's machine. Only the first of the tests finds it without Sheriff."""
    folder, uv = tmp_path_factory.mktemp("agent"), Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "--quiet", "--seed", "--python", sys.executable, folder], check=True)
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", folder / "dist", ROOT], check=True)
    [wheel] = folder.glob("dist/*.whl")
    return {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}", "SHERIFF_PACKAGE": str(wheel)}


def run_workflow(block, terminal, agent, event_name, event, status=0, **variables):
    """GitHub's actions are passed over: the checkout, Python and any artifact are there already."""
    (temporary := terminal.folder.parent / "temporary").mkdir(exist_ok=True)
    (temporary / "event.json").write_text(json.dumps(event))
    [(name, job)] = yaml.safe_load(block.text)["jobs"].items()
    secrets = {"SHERIFF_TOKEN": terminal.environment.pop("SHERIFF_TOKEN")}
    settings = {"SHERIFF_URL": terminal.environment.pop("SHERIFF_URL"), "SHERIFF_PACKAGE": agent["SHERIFF_PACKAGE"]}
    contexts = {"vars": settings, "secrets": secrets, "github": {"event": event, "token": "none"}}
    terminal.environment |= variables | {
        "PATH": agent["PATH"],
        "GITHUB_ACTIONS": "true",
        "GITHUB_EVENT_NAME": event_name,
        "GITHUB_EVENT_PATH": str(temporary / "event.json"),
        "GITHUB_JOB": name,
        "GITHUB_REPOSITORY": "team/web",
        "GITHUB_RUN_ID": "7",
        "GITHUB_STEP_SUMMARY": str(temporary / "summary.md"),
        "GITHUB_WORKSPACE": str(terminal.folder),
        "RUNNER_TEMP": str(temporary),
    }

    def value(expression):
        found = contexts
        for key in expression[1].split("."):
            found = found[key]
        return found

    def filled(text):
        return re.sub(r"\$\{\{ (.*?) \}\}", value, text)

    steps = [step for step in job["steps"] if "run" in step]
    for step in steps:
        script = "set -o pipefail\n" * (step.get("shell") == "bash") + filled(step["run"])
        own = {key: filled(text) for key, text in step.get("env", {}).items()}
        terminal.run(script, status if step is steps[-1] else 0, **own)
    return temporary


def propose(terminal, level):
    """Commits a change beside main, in a checkout that has itself for its remote."""
    terminal.repo.git("remote", "add", "origin", terminal.folder.as_uri())
    terminal.repo.git("fetch", "origin")
    terminal.repo.git("switch", "--create", "feature")
    return terminal.repo.commit("Add a feature", {"level": level})


@runs("ci.md", "# .github/workflows/benchmarks.yml")
def test_github_actions(block, terminal, web, agent):
    run_workflow(block, terminal, agent, "push", {}, GITHUB_REF="refs/heads/main", GITHUB_SHA=terminal.commits[-1])
    [point] = web.points()
    assert point["revision"] == terminal.commits[-1]
    assert point["job_url"] == "https://github.com/team/web/actions/runs/7/attempts/1"
    assert len(web.list("revisions/", branch="main")) == LENGTH


@runs("ci.md", "# .github/workflows/benchmarks-of-forks.yml")
def test_a_fork_on_github(block, terminal, web, agent):
    head = propose(terminal, "200")
    terminal.run("mkdir -p ../temporary/results && ./bench > ../temporary/results/results.json")
    terminal.repo.git("switch", "main")
    fork = {"id": 2, "owner": {"login": "stranger"}}
    run = {"id": 6, "event": "pull_request", "head_sha": head, "head_branch": "main", "head_repository": fork}
    gh = {"BASH_FUNC_gh%%": '() { [ "$6" = head=stranger:main ] && echo 12; }'}
    run_workflow(block, terminal, agent, "workflow_run", {"workflow_run": run | {"repository": {"id": 1}}}, **gh)
    assert [point["revision"] for point in web.points("pull/12")] == [head]
    assert web.list("series/", branch="main") == []


@runs("pull-requests.md", "name: Benchmark a pull request")
@pytest.mark.parametrize(("level", "status"), [("150", 0), ("200", 1)])
def test_measuring_the_base_in_the_same_job(block, terminal, web, agent, level, status):
    head = propose(terminal, level)
    event = {"pull_request": {"number": 12, "head": {"sha": head}, "base": {"sha": terminal.commits[-1]}}}
    temporary = run_workflow(block, terminal, agent, "pull_request", event, status, GITHUB_BASE_REF="main")
    [pull] = web.list("pulls/")
    assert (pull["number"], pull["revision"], pull["outcome"]) == (12, head, "fail" if status else "pass")
    assert ("+33." in (temporary / "summary.md").read_text()) == bool(status)


@runs("ci.md", "bench:")
def test_gitlab(block, terminal, web, agent):
    [(name, job)] = yaml.safe_load(block.text).items()
    head = propose(terminal, "200")
    given = {"GITLAB_CI": "true", "CI_JOB_NAME": name, "CI_COMMIT_SHA": head, "CI_MERGE_REQUEST_IID": "12"}
    terminal.run("\n".join(job["script"]), **agent, **given)
    assert [point["revision"] for point in web.points("pull/12")] == [head]
    assert web.list("series/", branch="pull/12")[0]["suite"] == "bench"


@runs("ci.md", "pipeline {")
def test_jenkins(block, terminal, web):
    terminal.repo.git("switch", "--detach")
    given = {"JENKINS_HOME": "jenkins", "JOB_NAME": "bench/main", "BRANCH_NAME": "main"}
    terminal.run("\n".join(re.findall(r"sh '(.*)'", block.text)), **given, GIT_COMMIT=terminal.commits[-1])
    assert [point["revision"] for point in web.points()] == terminal.commits[-1:]
