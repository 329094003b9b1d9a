import pytest

from abtests.models import Rerun
from ingest.models import Series
from tests.support.program import BAD, GOOD
from tests.support.team import Team


def ran(lab):
    return [lab.commits.index(line.split()[0]) for line in lab.program.lines("runs")]


def test_backfill_on_the_series_platform_narrows_the_alert(lab):
    lab.load(platform="linux")
    [cost] = lab.team.list("reruns/cost/", kind="backfill", summary=lab.summary)
    assert (cost["runs"], cost["seconds"], cost["adds_points"], ran(lab)) == (9, None, True, [])
    assert lab.rerun("backfill")["outcome"] == "It added 9 points to the series."
    assert ran(lab) == list(range(GOOD, BAD + 1))
    assert lab.range() == (22, 23)
    assert Series.objects.get().suite == "unit"
    refusal = lab.team.call("post", "reruns/", {"kind": "backfill", "alert": lab.alert()["id"]}, expect=400)
    assert "nothing to backfill" in refusal["error"]
    assert lab.team.list("reruns/cost/", kind="confirm", alert=lab.alert()["id"])[0]["seconds"] > 0


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"platform": "arm"}, "other hardware"),
        ({"platform": "linux", "scale": 1.5}, "another level"),
        ({"platform": "linux", "options": "pgo"}, "or options"),
    ],
)
def test_only_like_joins_like(lab, settings, reason):
    points = lab.load(**settings).team.points()
    rerun = lab.rerun("retrigger")
    assert reason in rerun["outcome"]
    assert (rerun["parse"]["verdict"], lab.team.points()) == ("confirmed", points)


def test_retrigger_runs_either_side_in_turns(lab):
    points = lab.load(platform="linux").team.points()
    lab.rerun("retrigger", summary=lab.summary, repeats=3)
    assert ran(lab) == [GOOD, BAD, BAD, GOOD, GOOD, BAD]
    assert len(lab.team.points()) == len(points) + 6


def test_confirm_compares_the_range_or_one_suspect_with_its_parent(lab):
    whole = lab.load().rerun("confirm")["parse"]
    assert (whole["verdict"], whole["pairs"], whole["culprit"]) == ("confirmed", 6, "")
    innocent = lab.rerun("confirm", summary=lab.summary, revision=lab.commits[25])["parse"]
    assert (innocent["verdict"], innocent["base"]) == ("cleared", lab.commits[24])
    assert (lab.alert()["rerun_verdict"], lab.range()) == (whole["text"], (GOOD, BAD))
    lab.rerun("confirm", summary=lab.summary, revision=lab.commits[23])
    assert lab.range() == (22, 23)


def test_a_change_is_confirmed_only_in_the_direction_that_ci_saw(lab):
    lab.load({"parse": {23: 0.8}, "print": {23: 1.2}}, reported={"parse": 0.8, "print": 0.8})
    rerun = lab.rerun("confirm")
    assert (rerun["parse"]["verdict"], rerun["print"]["verdict"]) == ("confirmed", "not_reproduced")


def test_a_point_without_an_alert_is_compared_with_its_parent(lab):
    lab.load({"parse": {23: 1.2}, "still": {}})
    [series] = lab.team.list("series/", name="still")
    found = lab.rerun("confirm", series=series["id"], revision=lab.commits[5])["still"]
    assert (found["verdict"], found["base"], found["alert"]) == ("same", lab.commits[4], None)
    gap = lab.rerun("backfill", series=series["id"], revision=lab.commits[22])["still"]
    assert (gap["start"], gap["end"]) == (lab.commits[GOOD], lab.commits[BAD])


def test_a_double_click_starts_one(lab):
    lab.load({"parse": {23: 1.2}, "print": {23: 1.3}})
    ids = {lab.ask("culprit"), lab.ask("culprit"), lab.ask("culprit", alert=lab.alerts["print"]["id"])}
    assert len(ids) == Rerun.objects.count() == 1


def test_a_cancelled_rerun_changes_nothing(lab):
    id = lab.load(platform="linux").ask("backfill")
    lab.machine.after_each = lambda: lab.team.call("patch", f"reruns/{id}/", {"state": "cancelled"})
    lab.work()
    assert (lab.team.call("get", f"reruns/{id}/")["state"], lab.range()) == ("cancelled", (GOOD, BAD))
    assert lab.ask("backfill") != id


def test_a_renamed_benchmark_is_found_under_its_old_name(lab):
    lab.load().team.call("post", "renames/", {"old": "parse", "new": "read"})
    assert lab.rerun("confirm")["read"]["verdict"] == "confirmed"


def test_output_that_a_database_cannot_hold_is_no_fault(lab):
    rerun = lab.load(command=r"printf 'a\0b\377'; exit 3").rerun("confirm")
    assert "exited with status 3" in rerun["error"]
    assert lab.team.list(f"reruns/{rerun['id']}/runs/")[0]["log"] == "a\ufffdb\ufffd"


@pytest.mark.parametrize(
    ("wishes", "message"),
    [
        ({"kind": "confirm"}, "Give one of"),
        ({"kind": "confirm", "summary": 999}, "no summary #999"),
        ({"kind": "confirm", "series": 999, "revision": "x"}, "no series 999"),
        ({"kind": "culprit", "pull_request": 1, "revision": "x"}, "go together"),
        ({"kind": "pull_request", "pull_request": 1, "revision": "x"}, "base: Sheriff does not know"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(team, wishes, message):
    assert message in team.call("post", "reruns/", wishes, expect=400)["error"]


def test_it_takes_a_sheriff_and_a_suite(lab):
    wishes = {"kind": "confirm", "summary": lab.load(name="other").summary}
    Team(lab.project, "upload").call("post", "reruns/", wishes, expect=403)
    assert "how to run the suite 'unit'" in lab.team.call("post", "reruns/", wishes, expect=400)["error"]


def test_a_go_benchmark_is_known_on_a_machine_with_other_cpus(lab):
    lab.load({"BenchmarkParse-8": {23: 1.2}}, platform="linux")
    lab.suite.command = lab.suite.command.rstrip() + " | sed s/-8,/-2,/"
    lab.suite.save()
    rerun = lab.rerun("confirm")
    assert rerun["BenchmarkParse-8"]["verdict"] == "confirmed" and "adds no points" in rerun["outcome"]


def test_a_name_that_could_pass_for_an_option_is_not_handed_to_the_command(lab):
    assert lab.load({"--delete": {23: 1.2}}).rerun("confirm")["--delete"]["verdict"] == "confirmed"
    assert not any("--delete" in line for line in lab.program.lines("runs"))
