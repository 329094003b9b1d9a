import pytest

from ingest.errors import InputError
from sheriff.client.ci import Job, current_job, web_address
from tests.sheriff.client.jobs import GITLAB, JENKINS, earlier_run, github, pull_request


def test_outside_ci_nothing_is_known():
    assert current_job({"GIT_BRANCH": "main", "JOB_NAME": "mine"}) == Job()


def test_github_push(tmp_path):
    assert current_job(github(tmp_path)) == Job(
        branch="main",
        revision="a" * 40,
        suite="bench",
        run="77.2",
        job_url="https://github.example/org/app/actions/runs/77/attempts/2",
        repository_url="https://github.example/org/app",
    )


@pytest.mark.parametrize(
    ("ref", "branch", "number"),
    [
        ("refs/heads/feature/x", "feature/x", None),
        ("refs/tags/main", "tags/main", None),
        ("refs/pull/12/merge", "", 12),
        (f"refs/heads/gh-readonly-queue/release/2/pr-12-{'b' * 40}", "", 12),
    ],
)
def test_github_refs(tmp_path, ref, branch, number):
    job = current_job(github(tmp_path, GITHUB_REF=ref))
    assert (job.branch, job.pull_request) == (branch, number)


@pytest.mark.parametrize("event", ["pull_request", "pull_request_target", "pull_request_review"])
def test_github_pull_request_names_its_head(tmp_path, event):
    job = current_job(github(tmp_path, event, pull_request("c" * 40)))
    assert (job.pull_request, job.revision, job.base) == (12, "c" * 40, "b" * 40)


def test_github_comment_on_a_pull_request_is_not_the_default_branch(tmp_path):
    job = current_job(github(tmp_path, "issue_comment", {"issue": {"number": 12, "pull_request": {}}}))
    assert (job.pull_request, job.revision) == (12, "")


def test_github_workflow_run_describes_the_earlier_run(tmp_path):
    job = current_job(github(tmp_path, "workflow_run", earlier_run("push", pulls=[(5, 1)])))
    assert (job.branch, job.revision, job.pull_request) == ("main", "c" * 40, None)
    assert (job.suite, job.run) == ("Benchmarks", "55.3")
    job = current_job(github(tmp_path, "workflow_run", earlier_run("pull_request", pulls=[(3, 9), (12, 1)])))
    assert job.pull_request == 12


@pytest.mark.parametrize(
    "event",
    [
        earlier_run("pull_request", from_repository=2),
        earlier_run("pull_request", pulls=[(11, 1), (12, 1)]),
        earlier_run("push", from_repository=2),
        earlier_run("issue_comment"),
        {},
    ],
)
def test_github_workflow_run_of_doubtful_code_has_no_branch(tmp_path, event):
    job = current_job(github(tmp_path, "workflow_run", event))
    assert (job.branch, job.pull_request, job.needs_pull_request) == ("", None, True)


def test_github_event_that_cannot_be_read(tmp_path):
    variables = github(tmp_path)
    (tmp_path / "event.json").write_text("{")
    with pytest.raises(InputError, match="GITHUB_EVENT_PATH"):
        current_job(variables)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        (GITLAB, {"branch": "main", "suite": "bench", "run": "901", "pull_request": None, "revision": "a" * 40}),
        (GITLAB | {"CI_COMMIT_TAG": "v1"}, {"branch": "tags/v1"}),
        (GITLAB | {"CI_JOB_NAME": "bench: [3.12, arm]"}, {"suite": "bench", "options": "3.12 arm"}),
        (GITLAB | {"CI_JOB_NAME": "bench 2/3"}, {"suite": "bench", "options": ""}),
        (GITLAB | {"CI_EXTERNAL_PULL_REQUEST_IID": "12"}, {"pull_request": 12}),
        (
            GITLAB | {"CI_MERGE_REQUEST_IID": "12", "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "c" * 40},
            {"pull_request": 12, "revision": "c" * 40},
        ),
        (JENKINS, {"branch": "release/2", "suite": "team/bench", "repository_url": "https://git.example/org/app"}),
        (JENKINS | {"GIT_BRANCH": "refs/remotes/upstream/main"}, {"branch": "main"}),
        (JENKINS | {"GIT_BRANCH": "origin/pr/12/merge"}, {"pull_request": 12}),
        (JENKINS | {"GIT_BRANCH": "detached"}, {"branch": ""}),
        (JENKINS | {"JOB_NAME": "bench/jdk=21,os=arm"}, {"suite": "bench", "options": "jdk=21 os=arm"}),
        (JENKINS | {"BRANCH_NAME": "a/b", "JOB_NAME": "team/app/a%2Fb"}, {"branch": "a/b", "suite": "team/app"}),
        (JENKINS | {"BRANCH_NAME": "v1", "TAG_NAME": "v1"}, {"branch": "tags/v1"}),
        (JENKINS | {"BRANCH_NAME": "PR-12", "CHANGE_ID": "12"}, {"pull_request": 12}),
        (JENKINS | {"CHANGE_ID": "12/3"}, {"pull_request": None, "needs_pull_request": True}),
        (JENKINS | {"ghprbPullId": "12", "GIT_BRANCH": "main"}, {"pull_request": 12}),
    ],
)
def test_gitlab_and_jenkins(variables, expected):
    job = current_job(variables)
    assert {name: getattr(job, name) for name in expected} == expected


@pytest.mark.parametrize(
    "remote",
    [
        "https://git.example/org/app/",
        "https://bot:p@ss/word@git.example/org/app.git",
        "https://git.example/org/app.git?token=secret",
        "git@git.example:org/app.git",
        "ssh://git@git.example:2222/org/app.git",
    ],
)
def test_a_remotes_web_address_has_no_credentials(remote):
    assert web_address(remote) == "https://git.example/org/app"


def test_a_folder_has_no_web_address():
    assert web_address("/srv/git/app.git") == web_address("file:///srv/app") == ""
