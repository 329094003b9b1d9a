import json

from tests.support.files import perfherder
from tests.support.team import levels


def brief(alerts):
    return [(alert["name"], alert["revision"], round(alert["percent"]), alert["is_regression"]) for alert in alerts]


def send_suite(team, revision, suite):
    assert team.send(perfherder(suite), revision=revision).status_code == 201


def test_direction_comes_from_the_unit(team):
    team.history({"encode": levels((30, 5000), (20, 4000))}, unit="ops/s")
    team.history({"decode": levels((30, 10), (20, 8))}, unit="ms/op")
    assert brief(team.alerts()) == [("encode", "c31", -20, True), ("decode", "c31", -20, False)]


def test_a_move_from_zero_has_no_percentage(team, signed_in):
    team.history({"allocs": [0] * 30 + [3] * 20, "leaks": [0] * 50}, unit="")
    [alert] = team.alerts()
    assert (alert["name"], alert["revision"], alert["percent"], alert["is_regression"]) == ("allocs", "c31", None, True)
    assert ">+3<" in signed_in.get("/p/web/").text


def test_a_rule_outranks_the_upload_which_outranks_the_default(team):
    for number, value in enumerate(levels((30, 100), (20, 104)), 1):
        tests = [{"name": "plain", "value": value}, {"name": "lax[1]", "value": value, "alertThreshold": 5}]
        send_suite(team, f"c{number}", {"name": "tp", "subtests": tests})
    assert ["plain" in alert["name"] for alert in team.alerts()] == [True]
    assert [series["threshold"] for series in team.list("series/")] == [2, 5]
    rule = team.call("post", "rules/", {"name": "*lax[1]", "kind": "percent", "amount": 3})
    assert [alert["threshold_source"] for alert in team.alerts()] == ["default", "rule"]
    team.call("delete", f"rules/{rule['id']}/")
    assert len(team.alerts()) == 1


def test_a_rule_can_turn_the_direction(team):
    team.history(levels((30, 100), (20, 110)))
    team.call("post", "rules/", {"name": "parse", "branch": "main", "lower_is_better": False})
    assert brief(team.alerts()) == [("parse", "c31", 10, False)]


def test_an_untriaged_alert_that_vanishes_is_withdrawn_and_a_triaged_one_stays(team):
    team.history({"a": levels((30, 100), (20, 104)), "b": levels((30, 100), (20, 104))})
    a, b = team.alerts()
    team.call("patch", f"alerts/{b['id']}/", {"status": "acknowledged"})
    rule = team.call("post", "rules/", {"name": "*", "kind": "off"})
    assert [(alert["id"], alert["standing"]) for alert in team.alerts()] == [(b["id"], "undetected")]
    team.call("delete", f"rules/{rule['id']}/")
    assert [(alert["id"], alert["status"]) for alert in team.alerts()] == [
        (a["id"], "untriaged"),
        (b["id"], "acknowledged"),
    ]


def test_a_backout_is_tied_to_its_regression_and_is_no_new_work(team):
    team.history(levels((30, 100), (15, 120), (20, 100)))
    regression, improvement = team.alerts()
    assert (regression["recovered_by"], improvement["revision"]) == (improvement["id"], "c46")
    assert [(s["status"], s["recovered"]) for s in team.summaries()] == [("untriaged", True), ("improvement", False)]


def test_a_new_machine_model_is_not_blamed_on_a_commit(team):
    team.history(levels((30, 210)), machine="model-a")
    team.history(levels((20, 243)), first=31, machine="model-b")
    [alert] = team.alerts()
    assert (alert["cause"], alert["status"], alert["differences"]) == (
        "machine",
        "infra",
        ["Machine: model-a → model-b"],
    )


def measure_with(team, revision, value, version, job):
    tools = json.dumps({"numpy": version}).replace('"', '""')
    team.send(f'revision,benchmark,value,tools\n{revision},parse,{value},"{tools}"\n', run=job)


def test_a_new_tool_version_is_not_blamed_on_a_commit(team):
    for number, value in enumerate(levels((30, 100), (20, 115)), 1):
        measure_with(team, f"c{number}", value, "1.26" if number <= 30 else "2.0", number)
    assert [(alert["cause"], alert["differences"]) for alert in team.alerts()] == [("tools", ["numpy: 1.26 → 2.0"])]


def test_a_version_that_changes_with_every_commit_explains_nothing(team):
    for number, value in enumerate(levels((30, 100), (20, 115)), 1):
        measure_with(team, f"c{number}", value, f"0.dev{number}", number)
    assert [alert["cause"] for alert in team.alerts()] == ["commit"]


def test_a_change_with_no_commit_blames_nobody(team, signed_in):
    for night, value in enumerate(levels((10, 100), (10, 115))):
        measure_with(team, "c30", value, "1.26" if night < 10 else "2.0", night)
        team.alerts()
    [alert] = team.alerts()
    assert (alert["cause"], alert["previous_revision"], alert["differences"]) == (
        "no_commit",
        "c30",
        ["numpy: 1.26 → 2.0"],
    )
    assert team.list(f"summaries/{alert['summary']}/commits/") == []
    assert "No commit changed" in signed_in.get("/p/web/").text


def test_a_new_member_of_a_suite_is_not_blamed_on_a_commit(team):
    for number, value in enumerate(levels((50, 100)), 1):
        members = {"home": value, "search": value} | ({"video": 400} if number > 30 else {})
        subtests = [{"name": name, "value": each} for name, each in members.items()]
        send_suite(
            team, f"c{number}", {"name": "pages", "value": sum(members.values()) / len(members), "subtests": subtests}
        )
    [alert] = team.alerts()
    assert (alert["cause"], alert["status"]) == ("members", "infra")
    assert "video joined the suite" in alert["differences"][0]


def test_drift_is_one_alert_that_blames_no_commit(team):
    values = [value * 1.001 ** min(max(at - 29, 0), 100) for at, value in enumerate(levels((150, 100)))]
    for first in range(0, 150, 5):
        team.history(values[first : first + 5], first=first + 1)
    [alert] = team.alerts()
    assert (alert["kind"], 9.5 < alert["percent"] < 11.5) == ("drift", True)
    assert [summary["kind"] for summary in team.summaries()] == ["drift"]


def test_only_the_trunk_alerts_until_a_branch_is_turned_on(team):
    team.history(levels((30, 100), (20, 110)), branch="topic")
    assert team.alerts() == []
    team.call("post", "branches/", {"name": "topic"}, expect=201)
    assert [alert["branch"] for alert in team.alerts()] == ["topic"]


def test_a_project_can_use_perfherder_s_detector(team):
    team.history(levels((30, 100), (8, 120)))
    assert len(team.alerts()) == 1
    team.call("patch", "", {"detector": "ttest"})
    assert team.alerts() == []  # It waits for 12 values.
    team.history(levels((4, 120)), first=39)
    assert brief(team.alerts()) == [("parse", "c31", 20, True)]


def test_a_faster_machine_does_not_recover_a_commit_s_regression(team):
    team.history(levels((30, 100), (15, 120)), machine="model-a")
    team.history(levels((20, 100)), first=46, machine="model-b")
    assert [(alert["cause"], alert["recovered"]) for alert in team.alerts()] == [("commit", False), ("machine", False)]


def test_an_improvement_that_is_judged_infra_is_no_longer_a_recovery(team):
    team.history(levels((30, 100), (15, 120), (20, 100)))
    regression, improvement = team.alerts()
    assert regression["recovered"]
    team.call("patch", f"alerts/{improvement['id']}/", {"status": "infra"})
    assert not team.alerts()[0]["recovered"]
    team.call("patch", f"alerts/{regression['id']}/", {"status": "infra"})
    assert team.alerts()[0]["recovered"]
