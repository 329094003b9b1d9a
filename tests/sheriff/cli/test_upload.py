import json

import pytest

from ingest.models import Point, Run
from tests.sheriff.client.jobs import GITLAB, earlier_run, github, pull_request
from tests.support.repositories import START, Repo


@pytest.fixture
def upload(run, tmp_path, monkeypatch):
    (results := tmp_path / "results.csv").write_text("benchmark,value,unit\nparse,100,ms\n")

    def upload(checkout, *arguments, status=0, **options):
        monkeypatch.chdir(checkout.path)
        return run("upload", "--project", "web", *arguments, results, status=status, **options)

    return upload


def points():
    return list(Point.objects.order_by("run").values_list("series__branch__name", "revision__name"))


def listed(team, field="revision", **where):
    return [entry[field] for entry in reversed(team.list("revisions/", **(where or {"branch": "main"})))]


def test_stores_results_once_with_their_commit_and_job(upload, repo, project, tmp_path):
    first, head = repo.history(2)
    variables = github(tmp_path, GITHUB_SHA=head, GITHUB_WORKSPACE=str(repo.path))
    assert "Stored 1 result" in upload(repo, **variables).stdout
    assert "Already stored" in upload(repo, **variables).stdout
    run = Run.objects.get()
    assert (run.suite, run.label, run.job_url.endswith("/runs/77/attempts/2")) == ("bench", "77.2", True)
    assert (run.revision.first_parent, run.revision.time.timestamp()) == (first, START + 7200)
    project.refresh_from_db()
    assert project.commit_url(head) == f"https://github.example/org/app/commit/{head}"
    upload(repo, **variables | {"GITHUB_RUN_ATTEMPT": "3"})
    assert points() == [("main", head)] * 2


def test_records_the_commits_that_ran_no_benchmark(upload, repo, team):
    [first] = repo.history(1)
    upload(repo)
    repo.git("switch", "-c", "topic")
    repo.history(2, "t")
    repo.git("switch", "main")
    line = [first, *repo.history(2, "m"), repo.merge("topic")]
    assert json.loads(upload(repo, "--json").stdout)["commits"] == 3
    assert listed(team) == line
    assert listed(team, "files") == [["c1.txt"], ["m1.txt"], ["m2.txt"], ["t1.txt", "t2.txt"]]
    assert (listed(team, "message"), set(listed(team, "author"))) == (["c1", "m1", "m2", "Merge"], {"Tëst Author"})
    assert json.loads(upload(repo, "--json").stdout)["commits"] == 0


def test_a_deeper_checkout_fills_the_holes_that_shallow_ones_left(upload, repo, team, tmp_path):
    line = repo.history(2)
    upload(repo.clone(tmp_path / "first", "--depth=1"))
    line += repo.history(1, "d")
    assert upload(repo.clone(tmp_path / "next", "--depth=1")).stderr == ""
    line += repo.history(3, "e")
    assert "fetch-depth" in upload(repo.clone(tmp_path / "later", "--depth=1")).stderr
    assert (listed(team, "parent"), listed(team, "files")) == ([line[0], line[1], line[4]], [None] * 3)
    upload(repo)
    assert listed(team) == line[1:]
    assert all(listed(team, "files"))


def test_describes_a_commit_that_the_server_knows_only_by_name(upload, repo, team):
    first, _ = repo.history(2)
    team.upload(100, first)
    upload(repo)
    assert listed(team, "message") == ["c1", "c2"]


def test_a_long_history_goes_in_several_requests(upload, repo, team, monkeypatch):
    monkeypatch.setattr("sheriff.client.commits.BATCH_BYTES", 700)
    line = [*repo.history(6), repo.commit("Vendor", {f"vendor/{n}": "" for n in range(100)})]
    upload(repo)
    assert listed(team) == line
    assert listed(team, "files")[-2:] == [["c6.txt"], None]


def test_force_push(upload, repo, team):
    kept, *_ = repo.history(3)
    upload(repo)
    repo.git("reset", "--hard", kept)
    rewritten = repo.history(2, "d")
    upload(repo)
    assert listed(team) == [kept, *rewritten]


def test_no_commits_keeps_the_history_private(upload, repo, team):
    repo.history(3)
    upload(repo, "--no-commits")
    assert listed(team, "message") == [""]


def test_a_trial_merge_stays_out_of_the_target_branch(upload, repo, team, tmp_path):
    main_line = repo.history(2)
    upload(repo)
    repo.git("switch", "-c", "topic", main_line[0])
    [head] = repo.history(1, "t")
    repo.git("switch", "--detach", "main")
    merge = repo.merge("topic")
    event = pull_request(head, main_line[1])
    upload(repo, **github(tmp_path, "pull_request", event, GITHUB_SHA=merge, GITHUB_REF="refs/pull/12/merge"))
    assert points() == [("main", main_line[1]), ("pull/12", merge)]
    assert (listed(team), listed(team, "parent", pull_request=12)) == (main_line, [f"{main_line[1]},{head}"])


def test_fork_pull_request_from_a_branch_named_main(upload, repo, team, tmp_path):
    main_line = repo.history(2)
    upload(repo)
    fork = repo.clone(tmp_path / "fork")
    proposed = fork.history(2, "p")
    untrusted = github(tmp_path, "pull_request", pull_request(proposed[1]), SHERIFF_TOKEN="")
    assert "SHERIFF_TOKEN is not set" in upload(fork, status=2, **untrusted).stderr

    repo.git("fetch", str(fork.path), "main")
    event = earlier_run("pull_request", proposed[1], from_repository=2)
    trusted = github(tmp_path, "workflow_run", event, GITHUB_SHA=main_line[1], GITHUB_WORKSPACE=str(repo.path))
    assert "--pull-request" in upload(repo, status=2, **trusted).stderr
    upload(repo, "--pull-request", "12", **trusted)
    assert points() == [("main", main_line[1]), ("pull/12", proposed[1])]
    assert (listed(team), listed(team, pull_request=12)[-2:]) == (main_line, proposed)


def test_legs_of_a_matrix_are_separate_series(upload, repo):
    [head] = repo.history(1)
    for leg in ("3.12", "3.13"):
        upload(repo, **GITLAB | {"CI_COMMIT_SHA": head, "CI_JOB_NAME": f"bench: [{leg}]"})
    assert sorted(Point.objects.values_list("series__options", flat=True)) == ["3.12", "3.13"]


def test_a_bad_file_is_named_and_the_others_are_stored(upload, repo, tmp_path):
    repo.history(1)
    (tmp_path / "notes.txt").write_text("Hello")
    large = "benchmark,value\n" + "".join(f"{'long name ' * 10}{n},{n}\n" for n in range(1000))
    result = upload(repo, "--json", tmp_path / "notes.txt", "-", stdin=large, status=2)
    assert "notes.txt" in result.stderr
    assert [file["stored"] for file in json.loads(result.stdout)["files"]] == [0, 1000, 1]


def test_without_a_checkout_flags_name_the_commit(upload, tmp_path):
    assert "pass --revision and --branch" in upload(Repo(tmp_path), status=2).stderr
    upload(Repo(tmp_path), "--revision", "c31", "--branch", "main")
    assert points() == [("main", "c31")]


def test_a_wrong_token_is_bad_usage(upload, repo):
    repo.history(1)
    assert "Check SHERIFF_TOKEN" in upload(repo, SHERIFF_TOKEN="wrong", status=2).stderr


def test_a_dry_run_needs_no_token_and_sends_nothing(upload, repo):
    [head] = repo.history(1)
    assert json.loads(upload(repo, "--dry-run", SHERIFF_TOKEN="").stdout)["revision"] == head
    assert points() == []


def test_warns_that_edited_files_are_not_the_commit(upload, repo, tmp_path):
    [head] = repo.history(1)
    (repo.path / "untracked.txt").write_text("new")
    assert upload(repo).stderr == ""
    (repo.path / "c1.txt").write_text("edited")
    assert f"uncommitted edits, but the results are filed under {head[:10]}" in upload(repo, "--run", "2").stderr
    assert points() == [("main", head)] * 2
    assert upload(repo, "--revision", head).stderr == upload(repo, CI="true").stderr == ""
    assert upload(repo, **github(tmp_path, GITHUB_SHA=head)).stderr == ""
    repo.git("add", "c1.txt")
    assert "uncommitted edits" in upload(repo).stderr
