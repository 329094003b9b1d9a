import json
import os
import socket
import subprocess
import sys

import pytest
from click.testing import CliRunner

from sheriff.cli import main
from tests.support.repositories import Repo
from tests.support.team import Team


@pytest.fixture
def repo(tmp_path, monkeypatch):
    for name in list(os.environ):  # These tests may themselves run in CI.
        if name.startswith(("GITHUB_", "GITLAB_", "CI_", "JENKINS_")):
            monkeypatch.delenv(name)
    repo = Repo.create(tmp_path / "repo")
    repo.commit("Start", {"src/a.c": "1"})
    monkeypatch.chdir(repo.path)
    return repo


def plan(url, token, *arguments):
    arguments = ["plan", "--project", "web", "--suite", "code", "--suite", "web pages", *arguments]
    return CliRunner().invoke(main, arguments, env={"SHERIFF_URL": url, "SHERIFF_TOKEN": token}, catch_exceptions=False)


def test_it_prints_the_suites_that_the_pushs_files_call_for(live_server, project, team, repo):
    server = live_server.url, Team(project, "upload").token
    team.call("patch", "scheduling/", {"strategy": "skip-unless-changed(src)"})
    team.call("post", "scheduling/suites/", {"name": "web pages", "strategy": "skip-unless-changed(docs)"})
    plan(*server, "--minutes", "code=12")
    repo.commit("Document", {"docs/a.md": "1"})
    result = plan(*server)
    assert (result.exit_code, result.stdout) == (0, "web pages\n")
    assert result.stderr == "Skip code: nothing changed in src.\nRun web pages: docs/a.md changed.\n"

    repo.commit("Edit", {"src/a.c": "2"})
    head = repo.commit("Add a licence", {"LICENSE": "1"})
    answer = json.loads(plan(*server, "--json").stdout)
    assert (answer["revision"], answer["branch"], answer["index"], answer["run"]) == (head, "main", 2, ["code"])
    repo.commit("Edit the licence", {"LICENSE": "2"})
    assert plan(*server, "--no-commits").stdout == "code\nweb pages\n"
    assert {each["name"]: each["reported_minutes"] for each in team.list("scheduling/suites/")}["code"] == 12


def test_it_lists_the_commits_to_backfill(live_server, project, team, repo):
    server = live_server.url, Team(project, "upload").token
    team.call("patch", "scheduling/", {"strategy": "adaptive(2)"})
    commits = []
    for value in [100] * 6 + [None, 150]:
        commits.append(repo.commit())
        assert ("code" in plan(*server).stdout) == bool(value)
        if value:
            team.upload(value, commits[-1], suite="code")
    assert plan(*server, "--backfill").stdout == f"{commits[-2]} code\n"


def test_without_a_server_everything_runs(repo):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        result, as_json = plan(url, "secret", "--retries", "0"), plan(url, "secret", "--retries", "0", "--json")
    assert (result.exit_code, result.stdout) == (3, "code\nweb pages\n")
    assert json.loads(as_json.stdout)["run"] == ["code", "web pages"]
    without_token = plan(url, "")
    assert (without_token.exit_code, without_token.stdout) == (2, "code\nweb pages\n")


def test_it_starts_without_the_heavy_libraries():
    code = "import sys, sheriff.cli.plan; print({'django', 'numpy', 'celery'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
