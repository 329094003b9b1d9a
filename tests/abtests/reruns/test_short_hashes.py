import pytest

from abtests.models import Check, PushPlan, Rerun, Trial
from tests.support.program import LENGTH, Program


@pytest.fixture
def lab(lab, monkeypatch):
    """Its results came with short hashes, and nothing else is known of its commits."""
    results = Program.results

    def in_short(program, *arguments):
        text = results(program, *arguments)
        for name in program.commits:
            text = text.replace(name, name[:8])
        return text

    monkeypatch.setattr(Program, "results", in_short)
    lab.load(described=(), platform="linux")
    assert len(lab.alert()["revision"]) == 8
    return lab


def send_full_hashes(lab):
    lab.team.call("post", "revisions/", lab.program.described(range(LENGTH)))
    assert lab.project.revisions.count() == LENGTH


def test_a_finished_rerun_follows_the_new_names(lab, signed_in):
    id = lab.rerun("culprit")["id"]
    send_full_hashes(lab)
    rerun = Rerun.objects.get(id=id)
    found = rerun.evidence.get()
    assert set(rerun.line) <= set(lab.commits)
    assert {found.start, found.end, *Trial.objects.values_list("revision", flat=True)} <= set(rerun.line)
    assert found.culprit == found.revision == found.steps[0]["revision"] == lab.commits[23]
    for page in (rerun.get_absolute_url(), f"/p/web/summaries/{lab.alert()['summary']}/"):
        assert lab.commits[23][:10] in signed_in.get(page).text


def test_a_running_rerun_keeps_its_names_until_it_ends(lab):
    lab.machine.after_each = lambda: send_full_hashes(lab)
    rerun = lab.rerun("culprit")
    assert (rerun["state"], rerun["parse"]["culprit"]) == ("done", lab.commits[23])
    assert rerun["outcome"].startswith("It added")
    send_full_hashes(lab)
    assert set(lab.project.revisions.values_list("name", flat=True)) == set(lab.commits)
    assert lab.range() == (22, 23)


def test_checks_and_plans_follow_the_new_names(lab):
    short = lab.alert()["revision"]
    lab.team.upload(1, "change", pull_request=12)
    lab.team.call("post", "checks/", {"pull_request": 12, "revision": "change", "base": short})
    lab.team.call("post", "plan/", {"branch": "main", "revision": short})
    PushPlan.objects.update(backfills=[["unit", short, False]])
    lab.team.call("post", "revisions/", lab.program.described(range(LENGTH)))
    [full] = [name for name in lab.commits if name.startswith(short)]
    assert (Check.objects.get().base, PushPlan.objects.get().backfills) == (full, [["unit", full, False]])
