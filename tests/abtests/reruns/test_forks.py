"""Reruns of code that the repository has on none of its branches."""

import pytest

from abtests.models import Evidence
from abtests.reruns.asking import drafts_for, start
from ingest.errors import InputError


def fork_commit(lab, level):
    """As a host keeps it: in the repository, but on none of its branches."""
    lab.program.repo.git("checkout", "--detach")
    revision = lab.program.repo.commit("From a fork", {"levels": f"parse {level}\n"})
    lab.program.repo.git("update-ref", "refs/pull/12/head", revision)
    lab.program.repo.git("checkout", "main")
    return revision


@pytest.mark.parametrize("by_url", [False, True])
def test_a_sheriff_can_have_a_forks_commit_compared_with_its_base(lab, tmp_path, by_url):
    lab.load(platform="linux", **({"repository": (tmp_path / "repository").as_uri()} if by_url else {}))
    revision, points = fork_commit(lab, 132), lab.team.points()
    wishes = {"kind": "pull_request", "pull_request": 12, "revision": revision, "base": lab.commits[-1][:8]}
    lab.rerun(**wishes)
    [found] = Evidence.objects.paired_at(lab.project, revision)
    assert (found.verdict, found.base, round(found.percent)) == ("worse", lab.commits[-1], 10)
    assert lab.team.points() == points
    with pytest.raises(InputError, match="only when a sheriff asks"):
        start(lab.project, "", drafts_for(lab.project, wishes))


def test_a_pull_requests_base_is_where_it_forked(lab):
    revision = fork_commit(lab.load(), 120)
    lab.team.upload(150, revision, parent=lab.commits[-1], pull_request=12, suite="unit", platform="linux")
    found = lab.rerun("pull_request", pull_request=12, revision=revision)["parse"]
    assert (found["verdict"], found["base"]) == ("same", lab.commits[-1])


def test_an_upload_cannot_pass_a_forks_commit_off_as_mains(lab):
    revision = fork_commit(lab.load(), 150)
    lab.team.upload(150, revision, parent=lab.commits[-1], suite="unit", platform="linux")
    rerun = lab.rerun("confirm", series=lab.alert()["series"], revision=revision)
    assert "No branch or tag of the repository has the commit" in rerun["error"]
    assert revision not in lab.program.lines("builds")
