"""`sheriff check` and `sheriff ab upload`, against a server on loopback."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from abtests.pulls.publishing import publish_owed
from alerts.bugs.setup import choose_tracker
from ingest.access import create_token
from sheriff.cli import main
from tests.support.fakes.github_pulls import FakePulls
from tests.support.pulls import pairs_csv, push
from tests.support.repositories import Repo
from tests.support.team import levels


@pytest.fixture
def run(transactional_db, live_server, project, tmp_path, monkeypatch):
    """Runs a command with the upload token, outside any CI and checkout."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GITLAB_", "CI_", "JENKINS_")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    settings = {"SHERIFF_URL": live_server.url, "SHERIFF_TOKEN": create_token(project, "upload")[1]}

    def invoke(*arguments, **environment):
        return CliRunner().invoke(main, list(map(str, arguments)), env=settings | environment, catch_exceptions=False)

    return invoke


def results(path, value):
    path.write_text(json.dumps([{"name": "parse", "unit": "ms", "value": value}]))
    return path


def measured_main(team, repo, count=12):
    commits = repo.history(count)
    for commit, parent, value in zip(commits, ["", *commits], levels((count, 100)), strict=False):
        team.upload(value, commit, parent=parent)
    return commits


def test_exit_statuses_and_output(run, team, tmp_path):
    team.history(levels((30, 100)), machine="model-a")
    push(team, 100, "p1")
    push(team, 120, "p2", "p1")
    push(team, 120, "p3", "p2", machine="model-b")
    done = [run("check", "--project", "web", "--revision", revision) for revision in ("p1", "p2", "p3", "p4")]
    assert [each.exit_code for each in done] == [0, 1, 3, 2]
    assert done[1].stdout.startswith("### Sheriff: 1 regression\n") and "| `parse` |" in done[1].stdout
    assert "'p4' is neither a known revision" in done[3].stderr
    base = results(tmp_path / "base.json", 100)
    in_job = run("check", "--project", "web", "--revision", "p3", "--base-file", base, "--json")
    assert (in_job.exit_code, json.loads(in_job.stdout)["results"][0]["percent"]) == (1, 20)
    assert run("check", "--project", "web", "--revision", "p2", "--base", "p2").exit_code == 0
    assert run("check", "--project", "web", "--revision", "p3", "--base", "c1", "--base-file", base).exit_code == 2
    assert "pass --revision" in run("check", "--project", "web").stderr


def test_the_checkout_bridges_commits_that_ci_has_not_reported(run, team, tmp_path):
    repo = Repo.create(tmp_path / "repo")
    commits = measured_main(team, repo)
    repo.history(3, "pending")
    repo.git("switch", "-c", "topic")
    repo.commit("Slow it down")
    common = ("--project", "web", "--repo", repo.path)
    assert run("upload", results(tmp_path / "r.json", 120), *common, "--pull-request", 7, "--no-commits").exit_code == 0
    for more in (), ("--base", "main"):
        done = run("check", *common, *more)
        assert done.exit_code == 1 and f"against the base `{commits[-1][:10]}`" in done.stdout


def test_a_forks_results_come_from_a_trusted_job_and_leave_main_alone(run, team, project, tmp_path):
    repo = Repo.create(tmp_path / "repo")
    measured_main(team, repo)
    before, head = team.points(), repo.commit("The fork's own main")
    saved, common = results(tmp_path / "saved.json", 120), ("--project", "web", "--repo", repo.path)
    for command in ("upload", saved), ("check",):
        refused = run(*command, *common, SHERIFF_TOKEN="")
        assert refused.exit_code == 2 and "A fork's pull request gets no secrets" in refused.stderr

    earlier = {"head_sha": head, "head_branch": "main", "event": "pull_request", "repository": {"id": 1}}
    (event := tmp_path / "event.json").write_text(
        json.dumps({"workflow_run": earlier | {"head_repository": {"id": 2}}})
    )
    trusted = {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "workflow_run", "GITHUB_EVENT_PATH": str(event)}
    assert run("upload", saved, *common, "--pull-request", 12, **trusted).exit_code == 0
    with FakePulls() as github:
        choose_tracker(project, "admin", **github.settings)
        github.push(12, head)
        assert run("check", *common, "--pull-request", 12, **trusted).exit_code == 1
        publish_owed()
    assert github.states(head) == ["failure"] and len(github.comments_on(12)) == 1
    assert (team.points(), team.points(branch="pull/12")) == (before, [(head, 120)])
    assert not project.reruns.exists()


def test_ab_upload_shows_what_ab_analyze_does(run, team, tmp_path):
    team.history(levels((30, 100), (15, 120)))
    [alert] = team.alerts()
    (pairs := tmp_path / "pairs.csv").write_text(pairs_csv())
    done = run("ab", "upload", pairs, "--alert", alert["id"])
    [stored] = team.list("experiments/", alert=alert["id"])
    assert done.exit_code == 0 and stored["url"] in done.stdout
    local, shown = (
        json.loads(run("ab", "analyze", pairs, "--json").stdout),
        team.call("get", f"experiments/{stored['id']}/"),
    )
    assert {key: shown[key] for key in local} == local
    assert json.loads(run("ab", "upload", pairs, "--json").stdout)["id"] == stored["id"]
    assert "there is no alert #999" in run("ab", "upload", pairs, "--alert", 999).stderr
    (tmp_path / "out").mkdir()
    assert "has neither experiment.json" in run("ab", "upload", tmp_path / "out").stderr


def test_they_import_nothing_heavy():
    code = (
        "import sys, sheriff.cli.check, sheriff.cli.ab.upload;"
        "print({'django', 'celery', 'numpy', 'scipy', 'httpx'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
