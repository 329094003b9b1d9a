import pytest

from alerts.models import Action
from tests.support.desk import undo_last
from tests.support.queries import queries
from tests.support.team import Team, levels


@pytest.fixture
def two(team):
    """Two alerts at c31, and one at c41."""
    team.history(
        {"a": levels((30, 100), (30, 110)), "b": levels((30, 100), (30, 120)), "c": levels((40, 100), (20, 105))}
    )
    return {alert["name"]: alert for alert in team.alerts()}


def judge(team, alert, status, **more):
    return team.call("patch", f"alerts/{alert['id']}/", {"status": status, **more})


def summary(team, alert):
    return team.call("get", f"summaries/{alert['summary']}/")


def change(team, alert, expect=200, **changes):
    return team.call("patch", f"summaries/{alert['summary']}/", changes, expect=expect)


@pytest.mark.parametrize(
    ("first", "second", "derived"),
    [
        ("acknowledged", "untriaged", "untriaged"),
        ("acknowledged", "invalid", "investigating"),
        ("infra", "infra", "infra"),
        ("infra", "invalid", "invalid"),
        ("reassigned", "downstream", "reassigned"),
        ("downstream", "invalid", "downstream"),
    ],
)
def test_a_summary_derives_its_status(team, two, first, second, derived):
    assert [judge(team, two["a"], first)["status"], judge(team, two["b"], second)["status"]] == [first, second]
    assert summary(team, two["a"])["status"] == derived


def test_an_unknown_status_names_the_field(team, two):
    assert team.call("patch", f"alerts/{two['a']['id']}/", {"status": "meh"}, expect=400)["field"] == "status"


def test_resolving_leaves_invalid_alerts_invalid(team, two):
    judge(team, two["a"], "invalid")
    for status in ("acknowledged", "fixed", "backedout", "investigating", "wontfix"):
        assert change(team, two["a"], status=status)["status"] == status.replace("acknowledged", "investigating")
    assert [alert["status"] for alert in team.alerts(summary=two["a"]["summary"])] == ["invalid", "acknowledged"]


def test_a_regression_reassigned_to_an_improvement_makes_it_an_investigation(team):
    team.history({"slow": levels((30, 100), (30, 110)), "fast": levels((33, 100), (27, 90))})
    slow, fast = team.alerts()
    assert change(team, fast, status="improvement")["status"] == "improvement"
    judge(team, slow, "reassigned", related_summary=fast["summary"])
    assert [summary(team, each)["status"] for each in (slow, fast)] == ["reassigned", "investigating"]


def test_every_change_is_logged_with_who_and_when(team, two, sheriff):
    changed = change(team, two["a"], assignee="sheriff", starred=True, add_tags=["gfx"], note="Looks real")
    assert (changed["assignee"], changed["starred"], changed["tags"]) == ("sheriff", True, ["gfx"])
    log = team.list("actions/", summary=two["a"]["summary"])
    assert [action["text"].split()[0] for action in log] == ["assigned", "starred", "tagged", "Looks"]
    assert all(action["who"].startswith("token ") and action["time"] for action in log)


def test_a_request_is_all_or_nothing(team, two):
    assert change(team, two["a"], expect=400, status="invalid", assignee="stranger")["field"] == "assignee"
    assert summary(team, two["a"])["status"] == "untriaged"


def test_a_stale_page_overwrites_neither_a_colleague_nor_a_later_alert(team, two, signed_in):
    a, b = two["a"], two["b"]
    team.history({"late": levels((30, 100), (30, 130))})
    judge(team, a, "invalid")
    signed_in.post(
        "/p/web/summaries/", {"ids": a["summary"], "status": "acknowledged", "seen": f"{a['summary']}:{b['id']}"}
    )
    assert [alert["status"] for alert in team.alerts(summary=a["summary"])] == ["invalid", "acknowledged", "untriaged"]


def test_two_sheriffs_keep_each_other_s_tags(team, two):
    change(team, two["a"], add_tags=["one"])
    assert change(Team(team.project), two["a"], add_tags=["two"])["tags"] == ["one", "two"]


def test_undo_spares_what_was_changed_since(team, two):
    change(team, two["a"], status="acknowledged")
    [action] = team.list("actions/")
    judge(team, two["b"], "infra")
    assert "except 1" in team.call("post", f"actions/{action['id']}/undo/")["text"]
    assert [alert["status"] for alert in team.alerts(summary=two["a"]["summary"])] == ["untriaged", "infra"]
    team.call("post", f"actions/{action['id']}/undo/", expect=400)


@pytest.mark.parametrize("status", ["acknowledged", "infra"])
def test_a_flood_takes_the_queries_and_the_log_of_one_alert(team, status):
    team.history({"one": levels((20, 100), (30, 110))} | {f"b{n}": levels((35, 100), (15, 110)) for n in range(60)})
    counts = []
    for name in ("one", "b0"):
        counts.append((queries(change, team, team.alerts(name=name)[0], status=status), queries(undo_last, team)))
    assert counts[0] == counts[1]
    assert [len(action.edits) for action in Action.objects.all()] == [1] * 4
    assert {alert["status"] for alert in team.alerts()} == {"untriaged"}


def test_undo_gives_an_alert_the_status_that_the_facts_now_call_for(team):
    team.history(levels((30, 100), (20, 110), (20, 100)))
    regression, recovery = team.alerts()
    judge(team, recovery, "acknowledged")
    [own] = [action for action in team.list("actions/") if action["can_undo"]]
    judge(team, regression, "invalid")
    team.call("post", f"actions/{own['id']}/undo/")
    assert [(each["status"], each["is_recovery"]) for each in team.alerts()][1] == ("untriaged", False)


def test_undo_restores_tags_in_any_script(team, two):
    change(team, two["a"], add_tags=["größe"])
    change(team, two["a"], add_tags=["速度"])
    undo_last(team)
    assert summary(team, two["a"])["tags"] == ["größe"]


def test_a_moved_alert_stays_where_it_was_put_until_that_is_undone(team, two):
    moved = team.call("patch", f"alerts/{two['a']['id']}/", {"revision": "c41"})
    assert (moved["previous_revision"], moved["summary"]) == ("c40", two["c"]["summary"])
    team.history({"a": levels((5, 110))}, first=61)
    assert [alert["revision"] for alert in team.alerts(name="a")] == ["c41"]
    undo_last(team)
    assert [(alert["revision"], alert["summary"]) for alert in team.alerts(name="a")] == [("c31", two["a"]["summary"])]


def test_a_summary_moves_with_its_only_alert(team, two):
    team.call("patch", f"alerts/{two['c']['id']}/", {"revision": "c39"})
    assert summary(team, two["c"])["revision"] == "c39"
    assert team.call("patch", f"alerts/{two['c']['id']}/", {"revision": "c99"}, expect=400)["field"] == "revision"


def test_merging_keeps_alerts_tags_and_notes_and_can_be_undone(team, two, signed_in):
    change(team, two["c"], add_tags=["gfx"], note="Same patch stack", merge_into=two["a"]["summary"])
    team.history({"c": levels((5, 105))}, first=61)
    assert [(each["regressions"], each["tags"]) for each in team.summaries()] == [(3, ["gfx"])]
    assert "Same patch stack" in signed_in.get(f"/p/web/summaries/{two['c']['summary']}/", follow=True).text
    undo_last(team)
    assert [(each["revision"], each["regressions"]) for each in team.summaries()] == [("c31", 2), ("c41", 1)]


def test_an_alert_raised_by_hand_stays_though_the_detector_disagrees(team):
    team.history(levels((30, 100), (20, 101)))
    wish = {"series": team.list("series/")[0]["id"], "revision": "c31"}
    alert = team.call("post", "alerts/", wish, expect=201)
    team.history(levels((5, 101)), first=51)
    assert [(each["id"], round(each["percent"])) for each in team.alerts()] == [(alert["id"], 1)]
    assert len(team.list("summaries/")) == 1
    team.call("post", "alerts/", wish, expect=400)
    undo_last(team)
    assert team.alerts() == team.summaries() == []


def test_an_alert_raised_by_hand_outlasts_a_reset_that_is_taken_back(team):
    team.history(levels((30, 100), (20, 101)))
    alert = team.call("post", "alerts/", {"series": team.list("series/")[0]["id"], "revision": "c31"})
    for head in ("c25", "c50"):
        team.call("post", "branches/", {"name": "main", "head": head})
        assert [each["id"] for each in team.alerts()] == [alert["id"]]


def test_a_summary_follows_the_size_of_an_alert_reassigned_to_it(team):
    team.history({"a": levels((20, 100), (18, 110)), "b": levels((30, 100), (8, 120))})
    small, large = sorted(team.alerts(), key=lambda alert: alert["percent"])
    judge(team, large, "reassigned", related_summary=small["summary"])
    team.history({"b": levels((20, 120.3))}, first=39)
    [refined] = [alert for alert in team.alerts() if alert["id"] == large["id"]]
    assert summary(team, small)["size"] == refined["percent"] != large["percent"]
