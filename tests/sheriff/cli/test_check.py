import json

import pytest

from abtests.pulls.publishing import publish_owed
from alerts.bugs.setup import choose_tracker
from tests.sheriff.client.jobs import earlier_run, github
from tests.support.fakes.github_pulls import FakePulls
from tests.support.files import one_result
from tests.support.pulls import push
from tests.support.team import levels


def results(path, value):
    path.write_text(one_result(value))
    return path


def measured_main(team, repo):
    commits = repo.history(12)
    for commit, parent, value in zip(commits, ["", *commits], levels((12, 100)), strict=False):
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
    assert run("check", "--project", "web", "--revision", "p2", "--base", "p2").exit_code == 2
    assert run("check", "--project", "web", "--revision", "p3", "--base", "c1", "--base-file", base).exit_code == 2
    assert "pass --revision" in run("check", "--project", "web").stderr


def test_the_checkout_bridges_commits_that_ci_has_not_reported(run, team, repo, tmp_path):
    commits = measured_main(team, repo)
    repo.history(3, "pending")
    repo.git("switch", "-c", "topic")
    repo.commit("Slow it down")
    common = ("--project", "web", "--repo", repo.path)
    assert run("upload", results(tmp_path / "r.json", 120), *common, "--pull-request", 7, "--no-commits").exit_code == 0
    for more in (), ("--base", "main"):
        done = run("check", *common, *more)
        assert done.exit_code == 1 and f"against `{commits[-1][:10]}`" in done.stdout


def test_a_forks_results_come_from_a_trusted_job_and_leave_main_alone(run, team, project, repo, tmp_path):
    measured_main(team, repo)
    before, head = team.points(), repo.commit("The fork's own main")
    saved, common = results(tmp_path / "saved.json", 120), ("--project", "web", "--repo", repo.path)
    for command in ("upload", saved), ("check",):
        refused = run(*command, *common, SHERIFF_TOKEN="")
        assert refused.exit_code == 2 and "A fork's pull request gets no secrets" in refused.stderr

    trusted = github(tmp_path, "workflow_run", earlier_run("pull_request", head, from_repository=2))
    assert run("upload", saved, *common, "--pull-request", 12, **trusted).exit_code == 0
    with FakePulls() as host:
        choose_tracker(project, "admin", **host.settings)
        host.push(12, head)
        assert run("check", *common, "--pull-request", 12, **trusted).exit_code == 1
        publish_owed()
    assert host.states(head) == ["failure"] and len(host.comments_on(12)) == 1
    assert (team.points(), team.points(branch="pull/12")) == (before, [(head, 120)])
    assert not project.reruns.exists()


@pytest.mark.parametrize("flags", [("--target", "main"), (), ("--base", "origin/main")])
def test_a_regression_names_the_unmeasured_commits_that_may_be_its_cause(run, team, repo, tmp_path, flags):
    measured = measured_main(team, repo)[-1]
    pending = repo.commit("Not measured yet")
    clone = repo.clone(tmp_path / "clone")
    clone.clock = repo.clock
    clone.git("switch", "-c", "topic")
    clone.git("branch", "-D", "main")
    clone.history(2, "innocent")
    common = ("--project", "web", "--repo", clone.path, "--pull-request", 7)
    run("upload", results(tmp_path / "r.json", 120), *common, status=0)
    report = run("check", *common, *flags, status=1).stdout
    [basis] = [line for line in report.splitlines() if "stands in" in line]
    assert f"base `{pending[:10]}`" in basis and f"`{measured[:10]}`" in basis
    assert f"base `{measured[:10]}`" not in report
    [row] = [line for line in report.splitlines() if line.startswith("| `parse`")]
    assert f"the cause may be unmeasured commits of the target, after `{measured[:10]}`" in row
    assert f"up to the base {pending[:10]}" in team.call("get", "pulls/7/")["results"][0]["note"]
    team.upload(100, pending, parent=measured)
    assert "unmeasured" not in json.dumps(team.call("get", "pulls/7/"))


def test_a_changes_own_unmeasured_commits_are_not_taken_for_the_targets(run, team, repo, tmp_path):
    measured_main(team, repo)
    repo.git("switch", "-c", "topic")
    repo.history(3, "own")
    common = ("--project", "web", "--repo", repo.path, "--pull-request", 7)
    run("upload", results(tmp_path / "r.json", 120), *common, status=0)
    assert "unmeasured" not in run("check", *common, "--target", "main", status=1).stdout
