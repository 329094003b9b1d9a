import json
import socket
from functools import partial

import pytest


@pytest.fixture
def plan(run, repo, monkeypatch):
    repo.commit("Start", {"src/a.c": "1"})
    monkeypatch.chdir(repo.path)
    return partial(run, "plan", "--project", "web", "--suite", "code", "--suite", "web pages")


def test_it_prints_the_suites_that_the_pushs_files_call_for(plan, team, repo):
    team.call("patch", "scheduling/", {"strategy": "skip-unless-changed(src)"})
    team.call("post", "scheduling/suites/", {"name": "web pages", "strategy": "skip-unless-changed(docs)"})
    plan("--minutes", "code=12")
    repo.commit("Document", {"docs/a.md": "1"})
    result = plan()
    assert (result.exit_code, result.stdout) == (0, "web pages\n")
    assert result.stderr == "Skip code: nothing changed in src.\nRun web pages: docs/a.md changed.\n"

    repo.commit("Edit", {"src/a.c": "2"})
    head = repo.commit("Add a licence", {"LICENSE": "1"})
    answer = json.loads(plan("--json").stdout)
    assert (answer["revision"], answer["branch"], answer["index"], answer["run"]) == (head, "main", 2, ["code"])
    repo.commit("Edit the licence", {"LICENSE": "2"})
    assert plan("--no-commits").stdout == "code\nweb pages\n"
    assert {each["name"]: each["reported_minutes"] for each in team.list("scheduling/suites/")}["code"] == 12


def test_it_lists_the_commits_to_backfill(plan, team, repo):
    team.call("patch", "scheduling/", {"strategy": "adaptive(2)"})
    commits = []
    for value in [100] * 6 + [None, 150]:
        commits.append(repo.commit())
        assert ("code" in plan().stdout) == bool(value)
        if value:
            team.upload(value, commits[-1], suite="code")
    assert plan("--backfill").stdout == f"{commits[-2]} code\n"


def test_without_a_server_everything_runs(plan):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        result, as_json = (plan("--retries", 0, *more, SHERIFF_URL=url) for more in ([], ["--json"]))
    assert (result.exit_code, result.stdout) == (3, "code\nweb pages\n")
    assert json.loads(as_json.stdout)["run"] == ["code", "web pages"]
    without_token = plan(SHERIFF_TOKEN="")
    assert (without_token.exit_code, without_token.stdout) == (2, "code\nweb pages\n")
