import json

import pytest

from alerts.models import SeriesProfile
from ingest.models import PendingAnalysis
from tests.support.pulls import base_file, check, encoded, push, verdicts
from tests.support.team import Team, hour, levels


def test_every_push_is_held_against_the_merge_base(team, project):
    team.history(levels((30, 100)))
    push(team, 120)
    team.history(levels((15, 80)), first=31)
    push(team, 120, "p2", "p1")
    for revision in "p1", "p2":
        answer = check(Team(project, "upload"), revision)
        assert (answer["outcome"], answer["base"]) == ("fail", {"revision": "c30", "branch": "main"})
        assert answer["rows"]["parse"]["percent"] == pytest.approx(20, abs=0.7)
        assert "against the base `c30` on `main`" in answer["markdown"]
    assert max(value for _, value in team.points()) < 101
    assert check(team, "p2", base="c45")["rows"]["parse"]["percent"] == pytest.approx(50, abs=1)


def test_merging_the_target_moves_the_base(team):
    team.history(levels((30, 100), (15, 80)))
    push(team, 100)
    push(team, 80, "p2", "p1,c40")
    push(team, 80, "trial", "c45,p2")
    answers = [check(team, revision) for revision in ("p1", "p2", "trial")]
    assert [(each["base"]["revision"], each["outcome"]) for each in answers] == [
        ("c30", "pass"),
        ("c40", "pass"),
        ("c45", "pass"),
    ]


@pytest.mark.parametrize("is_watched", [True, False])
def test_the_target_need_not_be_main(team, is_watched):
    team.history(levels((40, 100)))
    if is_watched:
        team.call("post", "branches/", {"name": "release/1"})
    team.history(levels((2, 150)), first=31, prefix="r", parent="c30", branch="release/1")
    team.call("post", "rules/", {"name": "parse", "branch": "release/*", "kind": "percent", "amount": 10})
    push(team, 158, parent="r32")
    answer = check(team)
    assert (answer["base"], answer["outcome"]) == ({"revision": "r32", "branch": "release/1"}, "pass")
    assert answer["rows"]["parse"]["threshold"] == 10


def test_the_branch_that_it_was_pushed_from_is_no_base(team):
    team.history(levels((30, 100)))
    for revision, parent in ("p0", "c30"), ("p1", "p0"):
        team.upload(120, revision, parent=parent, branch="feature")
    push(team, 120, "p1", "p0")
    assert check(team)["base"]["revision"] == "c30"
    assert check(team, branch="feature")["base"]["revision"] == "c30"
    push(team, 120, "p2", "p1", number=13)
    assert check(team, "p2", target="main")["base"]["revision"] == "c30"
    assert check(team, "p2", target="feature")["base"]["revision"] == "p1"


def test_a_pull_request_may_stand_on_another(team):
    team.history(levels((30, 100)))
    push(team, 100)
    push(team, 120, "q1", "p1", number=13)
    assert check(team, "q1")["base"]["revision"] == "c30"
    assert check(team, "q1", base="p1")["outcome"] == "fail"


def test_an_unmeasured_base_gives_way_to_its_nearest_measured_ancestor(team):
    team.history({"parse": levels((27, 100)) + [None] * 3 + levels((5, 50)), "load": levels((35, 100))})
    push(team, {"parse": 120, "load": 100})
    answer = check(team)
    assert [(row["verdict"], row["base_revision"]) for row in answer["results"]] == [("worse", "c27"), ("same", "c30")]
    assert "nearest measured ancestor stands in: `c27`" in answer["markdown"]
    notes = [row["note"] for row in answer["results"]]
    assert notes == ["the cause may be unmeasured commits of the target, after c27 and up to the base c30", ""]


def test_a_benchmark_that_runs_seldom_is_found_far_back(team):
    team.history({"nightly": levels((20, 100)), "load": levels((150, 100))})
    push(team, {"nightly": 120, "load": 100}, parent="c150")
    assert verdicts(check(team)) == {"nightly": "worse", "load": "same"}


def test_a_base_that_only_the_checkout_knows(team):
    team.history(levels((30, 100)))
    push(team, 120, parent="c33")
    lost = check(team)
    assert (lost["outcome"], lost["base"]) == ("cannot_tell", None)
    assert "None of its ancestors is known" in lost["markdown"]
    assert check(team, ancestors=["c33", "c32", "c31", "c30", "c29"])["base"]["revision"] == "c30"
    assert check(team, base="c32", ancestors=["c31", "c30", "c29"])["base"]["revision"] == "c30"
    assert team.call("post", "checks/", {"revision": "p1", "base": "c32"}, expect=400)["field"] == "base"


def test_other_hardware_is_not_comparable_and_does_not_fail(team):
    team.history(levels((30, 210)), machine="model-a")
    push(team, 243, machine="model-b")
    answer = check(team)
    assert (answer["outcome"], verdicts(answer)) == ("cannot_tell", {"parse": "incomparable"})
    assert all(text in answer["markdown"] for text in ("Not comparable", "243 ms", "`model-a`", "`model-b`"))
    assert "No regression" not in answer["markdown"]
    push(team, 211, machine="model-a", run="again")
    assert check(team)["outcome"] == "pass"


def test_mixed_machines_use_the_nearest_ancestor_on_the_same_model(team):
    for number, value in enumerate(levels((30, 100)), 1):
        machine, factor = ("model-a", 1) if number % 2 else ("model-b", 1.5)
        team.upload(value * factor, f"c{number}", parent=f"c{number - 1}", machine=machine)
    push(team, 110, machine="model-a")
    answer = check(team)
    assert (answer["outcome"], answer["rows"]["parse"]["base_revision"]) == ("fail", "c29")
    assert "Machine model: `model-a`" in answer["markdown"]


def test_a_change_is_not_blamed_for_what_main_did_on_other_machines(team):
    team.history(levels((30, 100)), machine="model-a")
    team.history(levels((10, 150), (10, 180)), first=31, machine="model-b")
    push(team, 120, parent="c50", machine="model-a")
    answer = check(team)
    assert (answer["outcome"], verdicts(answer)) == ("cannot_tell", {"parse": "inconclusive"})
    push(team, 200, "p2", "p1", machine="model-a")
    assert check(team, "p2")["outcome"] == "fail"


def test_what_looks_like_one_more_stray_is_said_openly(team):
    history = levels((40, 100))
    history[5] = history[15] = history[25] = history[30] = 130
    team.history(history)
    push(team, 125, parent="c40")
    answer = check(team)
    assert answer["headline"] == "No regression found; cannot tell for 1 of 1, of which 1 looks worse"
    assert "#### Cannot tell (1)" in answer["markdown"] and "run it again" in answer["markdown"]
    push(team, 126, parent="c40", run="again")
    assert check(team)["outcome"] == "fail"


@pytest.mark.parametrize("since", [1, 2, 6])
@pytest.mark.parametrize(("level", "value", "verdict"), [(80, 100, "worse"), (80, 80, "same"), (120, 120, "same")])
def test_the_base_may_have_changed_level_lately(team, since, level, value, verdict):
    team.history(levels((30 - since, 100), (since, level)))
    push(team, value)
    assert verdicts(check(team)) == {"parse": verdict}


def test_an_outlier_in_the_history_neither_hides_nor_makes_a_regression(team):
    history = levels((40, 100))
    history[26], history[34] = 400, 60
    team.history(history)
    push(team, 110)
    push(team, 100, "q1", "c35", number=13)
    assert verdicts(check(team)) == {"parse": "worse"}
    assert "unlike those on either side" in check(team, "q1")["rows"]["parse"]["note"]


def test_noise_is_never_shown_as_no_change(team):
    team.history({"noisy": levels((30, 100), jitter=0.08), "quiet": levels((30, 100))})
    push(team, {"noisy": 108, "quiet": 100})
    answer = check(team)
    assert (answer["outcome"], answer["headline"]) == ("pass", "No regression found; cannot tell for 1 of 2")
    assert answer["rows"]["noisy"]["threshold_source"] == "noise"
    assert "could hide" in answer["markdown"]
    assert check(team, strict=True)["outcome"] == "cannot_tell"


def test_rules_set_thresholds_and_directions_before_any_analysis(team):
    names = ["loose", "absolute", "tight", "upward", "off"]
    for number, value in enumerate(levels((30, 100), jitter=0.0005), 1):
        team.upload(dict.fromkeys(names, value), f"c{number}", parent=f"c{number - 1}")
    team.call("post", "rules/", {"name": "loose", "kind": "percent", "amount": 25})
    team.call("post", "rules/", {"name": "absolute", "kind": "absolute", "amount": 30})
    team.call("post", "rules/", {"name": "tight", "kind": "percent", "amount": 0.5})
    team.call("post", "rules/", {"name": "upward", "lower_is_better": False})
    team.call("post", "rules/", {"name": "off", "kind": "off"})
    push(team, dict.fromkeys(names, 120) | {"tight": 101})
    assert list(map(verdicts(check(team)).get, names)) == ["same", "same", "worse", "better", "off"]
    assert PendingAnalysis.objects.count() == 5 and not SeriesProfile.objects.exists()


def test_a_pull_request_cannot_turn_its_own_direction_round(team):
    team.history(levels((30, 100)))
    body = "revision,benchmark,value,unit,lower_is_better\np1,parse,120,ms,false\n"
    assert team.send(body, parent="c30", pull_request=12).status_code == 201
    assert check(team)["outcome"] == "fail"


def test_a_missing_benchmark_is_a_doubt_only_if_its_job_ran(team):
    team.history({name: levels((30, 100)) for name in "ac"}, suite="bench")
    team.history({"slow": levels((30, 100))}, suite="nightly")
    push(team, {"a": 100}, suite="bench")
    answer = check(team)
    assert (answer["outcome"], verdicts(answer)) == ("cannot_tell", {"c": "missing", "slow": "missing", "a": "same"})
    push(team, {"c": 100}, suite="bench")
    assert check(team)["outcome"] == "pass"


@pytest.mark.parametrize("suite", ["bench", "nightly", ""])
def test_a_job_ran_if_its_other_benchmarks_came_under_any_name(team, suite):
    team.history({name: levels((30, 100)) for name in "ac"}, suite="unit")
    team.history({"slow": levels((30, 100))}, suite="nightly")
    team.history({"big": levels((30, 100))}, suite="weekly")
    push(team, {"a": 100, "slow": 100}, suite=suite)
    answer = check(team)
    assert answer["outcome"] == "cannot_tell"
    assert answer["rows"]["c"]["note"] == "its job ran and gave no usable result"
    assert answer["rows"]["big"]["note"] == "its job did not run"


@pytest.mark.parametrize("order", [1, -1])
def test_a_benchmark_that_two_jobs_share_does_not_show_that_both_ran(team, order):
    for suite, names in [("quick", "a"), ("full", "ac")][::order]:
        team.history({name: levels((30, 100)) for name in names}, suite=suite)
    push(team, {"a": 100}, suite="quick")
    assert check(team)["outcome"] == "pass"


def test_a_commit_of_main_is_held_against_the_one_before(team):
    team.history(levels((30, 100), (1, 120)))
    answer = check(team, "c31")
    assert (answer["outcome"], answer["base"]["revision"], answer["pull_request"]) == ("fail", "c30", None)
    assert team.list("pulls/") == []


def test_a_revision_without_results(team):
    team.history(levels((30, 100)))
    team.call("post", "revisions/", [{"pull_request": 12, "revision": "p1", "parent": "c30", "time": hour(40)}])
    assert check(team)["gates"][0]["reasons"] == ["The revision has no results."]
    assert team.call("post", "checks/", {"revision": "p9"}, expect=400)["field"] == "revision"


def test_a_base_from_the_same_job_borrows_the_noise_and_joins_no_series(team):
    team.history(levels((30, 210)), machine="model-a")
    push(team, 243, machine="model-b")
    assert check(team, base_files=[base_file({"parse": 0.2425}, "s")])["outcome"] == "pass"
    slower = check(team, base_files=[base_file({"parse": 200})])
    assert (slower["outcome"], slower["rows"]["parse"]["base_values"]) == ("fail", [200])
    assert "measured in the same job" in slower["markdown"]
    assert team.call("get", "pulls/12/")["outcome"] == "fail"
    assert verdicts(check(team, base_files=[base_file({"parse": 200}, machine="c")])) == {"parse": "incomparable"}
    assert verdicts(check(team, base_files=[base_file({"parse": 243, "gone": 1})]))["gone"] == "missing"
    assert len(team.points()) == 30


def test_runs_of_one_job_need_not_bear_the_noise_between_jobs(team):
    team.history(levels((30, 100), jitter=0.15))
    for run, value in enumerate([106, 106.2, 105.9]):
        push(team, value, run=run)
    assert check(team)["outcome"] == "pass"
    assert check(team, base_files=[base_file({"parse": value}) for value in (100, 100.2, 99.9)])["outcome"] == "fail"


def test_with_no_history_the_samples_tell_the_noise(team):
    def hyperfine(level):
        times = levels((20, level), jitter=0.005, seed=level)
        return json.dumps({"results": [{"command": "parse", "mean": level, "median": level, "times": times}]})

    assert team.send(hyperfine(110), revision="p1", pull_request=12).status_code == 201
    assert check(team, base_files=[encoded(hyperfine(100))])["outcome"] == "fail"
    assert check(team, base_files=[encoded(hyperfine(111))])["outcome"] == "pass"


def test_each_leg_of_a_matrix_brings_its_own_base(team):
    for platform, level in ("linux", 100), ("mac", 200):
        team.history(levels((30, level)), platform=platform, machine="old")
        push(team, 300, platform=platform, machine="new")
    refusal = team.call("post", "checks/", {"revision": "p1", "base_files": [base_file({"parse": 1})]}, expect=400)
    assert "give --platform" in refusal["error"]
    check(team, base_files=[base_file({"parse": 300})], platform="linux")
    answer = check(team, base_files=[base_file({"parse": 250})], platform="mac")
    assert [(row["platform"], row["verdict"]) for row in answer["results"]] == [("mac", "worse"), ("linux", "same")]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (encoded(""), "base.csv: The file is empty."),
        (encoded("revision,benchmark,value\na,x,1\nb,x,2\n"), "2 revisions"),
        ({"content": "not base 64!"}, "not Base64"),
    ],
)
def test_a_bad_base_file_is_named(team, file, message):
    push(team, 100)
    assert message in team.call("post", "checks/", {"revision": "p1", "base_files": [file]}, expect=400)["error"]


def test_a_change_is_not_its_own_base(team):
    team.history(levels((30, 100)))
    push(team, 120)
    assert check(team)["outcome"] == "fail"
    for question in {"base": "p1"}, {"base": "#12"}, {"base": "p1", "ancestors": ["c30"]}:
        refusal = team.call("post", "checks/", {"revision": "p1", **question}, expect=400)
        assert refusal["field"] == "base" and "with themselves" in refusal["error"]
    assert team.list("pulls/")[0]["outcome"] == team.call("get", "pulls/12/")["outcome"] == "fail"
    team.call("post", "checks/", {"revision": "c30", "base": "c30"}, expect=400)


def test_one_commit_may_be_compared_between_two_branches(team):
    team.history(levels((30, 100)))
    push(team, 120, "c30", "c29")
    answer = check(team, "c30", base="c30")
    assert (answer["outcome"], answer["base"]) == ("fail", {"revision": "c30", "branch": "main"})


def test_an_unknown_target_is_warned_of(team):
    team.history(levels((30, 100)))
    push(team, 120)
    answer = check(team, target="mian")
    assert answer["outcome"] == "fail"
    assert answer["warnings"] == ["The project has no branch 'mian' to be the target. The base used is c30 on main."]
    assert check(team, target="main")["warnings"] == check(team, target="mian", base="c29")["warnings"] == []
    assert "no branch 'mian'" in check(team, "c30", target="mian")["warnings"][0]
    push(team, 120, "q1", "unknown", number=13)
    assert check(team, "q1", target="mian")["warnings"][0].endswith("No base was found.")
    assert "its files" in check(team, target="mian", base_files=[base_file({"parse": 100})])["warnings"][0]
