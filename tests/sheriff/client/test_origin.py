import pytest

from ingest.errors import InputError
from ingest.git import Repository
from sheriff.client.ci import Job
from sheriff.client.origin import Origin, find_origin


@pytest.fixture
def repo(repo):
    repo.main = repo.history(3)
    repo.git("switch", "-c", "topic", repo.main[0])
    [repo.topic] = repo.history(1, "t")
    repo.git("switch", "main")
    return repo


def place(repo, job=None, **flags):
    origin = find_origin(Repository(repo.path), job or Job(), **flags)
    return origin.revision, origin.branch


def test_the_checkout_is_enough(repo):
    assert place(repo) == (repo.main[2], "main")
    assert place(repo, revision="HEAD~1") == (repo.main[1], "main")


def test_flags_win_but_cannot_move_a_pull_request_to_a_branch(repo):
    job = Job(branch="main", revision=repo.main[2])
    assert place(repo, job, revision=repo.topic[:7], branch="other") == (repo.topic, "other")
    assert place(repo, Job(revision=repo.topic, pull_request=12), branch="main") == (repo.topic, "pull/12")


def test_a_build_number_is_not_taken_for_a_hash(repo):
    assert place(repo, revision=repo.main[0][:4]) == (repo.main[0][:4], "main")


def test_a_trial_merge_is_filed_as_itself_and_a_head_as_the_head(repo):
    job = Job(revision=repo.topic, pull_request=12, workspace=str(repo.path))
    assert place(repo, job) == (repo.topic, "pull/12")  # The target is checked out, as in pull_request_target.
    merge = repo.merge("topic")
    assert place(repo, job) == (merge, "pull/12")


def test_a_job_that_checks_out_other_code_must_say_what_it_measured(repo):
    repo.git("switch", "--detach", "topic")
    with pytest.raises(InputError, match="checkout is at"):
        place(repo, Job(branch="main", revision=repo.main[2], workspace=str(repo.path)))


def test_the_branch_is_never_guessed(repo):
    with pytest.raises(InputError, match="not on the branch"):
        place(repo, revision="topic")
    with pytest.raises(InputError, match="--pull-request NUMBER"):
        place(repo, Job(needs_pull_request=True), branch="main")
    repo.git("switch", "--detach")
    with pytest.raises(InputError, match="detached HEAD"):
        place(repo)


def test_a_job_without_a_checkout_uses_the_cis_variables(tmp_path):
    job = Job(branch="main", revision="a" * 40)
    assert find_origin(Repository(tmp_path), job) == Origin("a" * 40, "main", None, None)
