import threading

import pytest

from abtests.execution.orders import MachineLost
from tests.support.program import BAD, GOOD, MEASURED


def test_the_culprit_is_named_confirmed_and_pinned(lab):
    rerun = lab.load().rerun("culprit")
    found = rerun["parse"]
    assert (rerun["state"], found["verdict"], found["culprit"]) == ("done", "confirmed", lab.commits[23])
    assert found["low"] < 20 < found["high"] and found["confidence"] >= 0.99
    assert lab.range() == (22, 23)
    assert lab.alert()["rerun_verdict"] == found["text"]
    assert found["text"].startswith("confirmed, +") and lab.commits[23][:10] in found["text"]
    assert lab.alert()["status"] == "untriaged"
    builds = lab.program.lines("builds")
    assert len(builds) == len(set(builds))


def test_one_rerun_serves_every_alert_and_asks_only_for_their_benchmarks(lab):
    lab.load({"parse": {23: 1.3}, "print": {23: 1.1}, "load": {25: 1.2}, "still": {}})
    rerun = lab.rerun("culprit", alert=lab.alerts["print"]["id"])
    culprits = {name: lab.commits.index(rerun[name]["culprit"]) for name in ("parse", "print", "load")}
    assert culprits == {"parse": 23, "print": 23, "load": 25}
    assert {line.partition(" ")[2] for line in lab.program.lines("runs")} == {"load parse print"}
    assert (lab.range("print"), lab.range("load")) == ((22, 23), (24, 25))


def test_several_culprits_leave_the_range_alone(lab):
    found = lab.load({"parse": {21: 1.2, 26: 1.3}}).rerun("culprit")["parse"]
    assert found["verdict"] == "several"
    assert [lab.commits.index(step["revision"]) for step in found["steps"]] == [21, 26]
    assert lab.range() == (GOOD, BAD)


def test_a_commit_that_does_not_build_is_skipped(lab):
    found = lab.load({"parse": {25: 1.2}}, broken={22, 23}).rerun("culprit")["parse"]
    assert found["culprit"] == lab.commits[25]


def test_a_broken_neighbour_leaves_a_range_and_says_why(lab):
    found = lab.load(broken={22}).rerun("culprit")["parse"]
    assert (found["verdict"], found["culprit"]) == ("confirmed", "")
    assert (found["base"], found["revision"]) == (lab.commits[21], lab.commits[23])
    assert "does not build" in found["reason"]


def test_an_end_that_does_not_build_fails_visibly(lab):
    rerun = lab.load(broken={GOOD}).rerun("culprit")
    assert rerun["state"] == "failed"
    assert f"{lab.commits[GOOD][:10]} does not build" in rerun["error"]


def test_not_reproducing_on_other_hardware_changes_nothing(lab):
    lab.load({"parse": {}}, reported={"parse": 1.2})
    points = lab.team.points()
    assert lab.rerun("culprit")["parse"]["verdict"] == "not_reproduced"
    assert lab.alert()["rerun_verdict"].startswith("did not reproduce on other hardware")
    assert (lab.alert()["status"], lab.range(), lab.team.points()) == ("untriaged", (GOOD, BAD), points)


def test_commits_that_were_never_uploaded_are_suspects_too(lab):
    lab.load(described=MEASURED)
    assert lab.rerun("culprit")["parse"]["culprit"] == lab.commits[23]
    assert lab.range() == (22, 23)


def test_a_persons_choice_of_commit_stands(lab):
    lab.load().ask("culprit")
    lab.team.call("patch", f"alerts/{lab.alert()['id']}/", {"revision": lab.commits[21]})
    lab.work()
    assert lab.range() == (20, 21)
    assert lab.commits[23][:10] in lab.alert()["rerun_verdict"]


def test_a_search_that_is_interrupted_goes_on_from_its_stored_runs(lab):
    id, stop = lab.load().ask("culprit"), threading.Event()
    lab.machine.after_each = lambda: len(lab.program.lines("runs")) > 8 and stop.set()
    lab.work(stop)
    assert lab.team.call("get", f"reruns/{id}/")["state"] == "running"
    lab.work()
    assert lab.team.call("get", f"reruns/{id}/")["runs"] == len(lab.program.lines("runs")) < 35
    assert lab.range() == (22, 23)


@pytest.mark.parametrize(("fates", "state"), [("xx", "done"), ("xxx", "failed"), ("..xx.xx.xx", "done")])
def test_a_lost_machine_is_tried_again_but_not_for_ever(lab, fates, state):
    left, carry_out = iter(fates), lab.machine.carry_out

    def lose_at_each_x(*order):
        if next(left, ".") == "x":
            raise MachineLost("It is gone.")
        carry_out(*order)

    lab.machine.carry_out = lose_at_each_x
    assert lab.load().rerun("culprit")["state"] == state


def test_the_budget_ends_a_search_without_a_false_answer(lab):
    lab.load({"parse": {}}, reported={"parse": 1.2}, max_runs=24, scale="(1 + 0.5 * sin(run * 7))")
    rerun = lab.rerun("culprit")
    assert (rerun["parse"]["verdict"], lab.range()) == ("cannot_tell", (GOOD, BAD))
    assert rerun["runs"] <= 24 and "limit of 24 runs" in rerun["parse"]["reason"]


def test_a_full_disk_is_waited_out_and_not_held_against_a_commit(lab, monkeypatch):
    room = iter([False, False, True])
    monkeypatch.setattr("abtests.execution.checkouts.Checkouts.has_room", lambda _: next(room))
    lab.load(build=f"[ -e {lab.folder}/freed ] || ! touch {lab.folder}/freed")
    rerun = lab.rerun("culprit")
    assert rerun["parse"]["culprit"] == lab.commits[23]
    assert not any(run["failure"] for run in lab.team.list(f"reruns/{rerun['id']}/runs/"))
