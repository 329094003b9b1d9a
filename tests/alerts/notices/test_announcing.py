from unittest.mock import Mock

import pytest

from alerts.models import Alert, Notice, PendingNotice, Summary
from alerts.notices.audience import newsworthy
from alerts.notices.sending import notify_owed
from ingest.models import Exclusion, Series
from ingest.pending import owe_analysis
from tests.support.desk import file_bug, regression, subscribe
from tests.support.team import levels


def kinds(webhook):
    return ["withdrawal" if "Withdrawn:" in title else "announcement" for title in webhook.titles]


def test_a_summary_is_announced_once_after_it_has_settled(team, subscriber, later):
    id = regression(team)
    later(4)
    team.history(levels((30, 100), (15, 130)), platform="arm")
    later(4)
    assert subscriber.received == []
    later(2)
    [notice] = subscriber.received
    assert notice["message"].startswith("2 regressions on main in c30..c31")
    assert f"Summary: http://127.0.0.1:8000/p/web/summaries/{id}/" in notice["message"]

    team.history(levels((30, 100), (15, 140)), platform="riscv")
    team.call("patch", f"summaries/{id}/", {"status": "acknowledged"})
    later(60)
    assert len(subscriber.received) == 1
    assert not PendingNotice.objects.exists()


def test_alerts_are_loaded_only_when_they_can_be_announced(team, subscriber, later, monkeypatch):
    loads = Mock(wraps=newsworthy)
    monkeypatch.setattr("alerts.notices.announcing.newsworthy", loads)
    id = regression(team)
    for minutes in (1, 1, 4):
        later(minutes)
        team.call("patch", f"summaries/{id}/", {"status": "acknowledged", "starred": minutes > 1})
    later(60)
    assert (loads.call_count, len(subscriber.received)) == (1, 1)


def test_a_summary_that_never_settles_is_announced_all_the_same(team, subscriber, later):
    for turn in range(8):
        assert subscriber.received == []
        team.history(levels((30, 100), (15, 120)), platform=f"p{turn}")
        later(4)
    assert len(subscriber.received) == 1


def test_it_waits_for_the_analysis_of_its_branch(team, project, webhook, later):
    subscribe(project, webhook.url, settle_minutes=0)
    regression(team)
    team.upload(120, "c46", parent="c45")
    notify_owed()
    assert webhook.received == []
    later(1)
    assert len(webhook.received) == 1


@pytest.mark.parametrize("verdict", ["invalid", "infra", "downstream", "wontfix", "fixed"])
def test_what_was_settled_first_is_not_announced(team, subscriber, later, verdict):
    team.call("patch", f"summaries/{regression(team)}/", {"status": verdict})
    later(60)
    assert subscriber.received == []


def test_an_acknowledged_one_is_announced_with_its_bug(team, subscriber, later):
    bug = file_bug(team, regression(team))
    later(6)
    assert subscriber.received[0]["message"].endswith(f"Bug: {bug['url']}")


def test_neither_a_regression_already_undone_nor_its_recovery_is_news(team, project, webhook, later):
    subscribe(project, webhook.url, improvements=True)
    team.history(levels((30, 100), (15, 120), (15, 100)))
    later(60)
    assert webhook.received == []


def test_a_new_subscription_hears_of_nothing_older(team, project, webhook, later):
    id = regression(team)
    subscribe(project, webhook.url)
    team.call("patch", f"summaries/{id}/", {"starred": True})
    later(60)
    assert webhook.received == []


@pytest.mark.parametrize(
    ("wishes", "headline"),
    [
        ({}, "2 regressions on"),
        ({"improvements": True}, "2 regressions and 1 improvement on"),
        ({"min_percent": 15}, "1 regression on"),
        ({"test": "sm*"}, "1 regression on"),
        ({"test": "fast", "improvements": True}, "1 improvement on"),
        ({"test": "fast"}, None),
        ({"branch": "release/*"}, None),
        ({"platform": "arm"}, None),
    ],
)
def test_a_subscription_gets_what_it_asks_for(team, project, webhook, later, wishes, headline):
    subscribe(project, webhook.url, **wishes)
    team.history({name: levels((30, 100), (15, after)) for name, after in (("big", 130), ("small", 110), ("fast", 80))})
    later(6)
    assert [each["message"].partition(" main")[0] for each in webhook.received] == ([headline] if headline else [])


def test_a_regression_is_news_after_an_improvement_at_the_same_push(team, project, webhook, later):
    subscribe(project, webhook.url, improvements=True)
    for platform, after in (("x86", 80), ("arm", 120), ("riscv", 120)):
        team.history(levels((30, 100), (15, after)), platform=platform)
        later(6)
    assert [title.split()[2] for title in webhook.titles] == ["improvement", "regression"]


def test_an_imported_summary_that_gains_a_live_alert_is_announced_with_that_alone(team, subscriber, later):
    regression(team)
    Alert.objects.update(historical=True)
    later(60)
    team.history({"live": levels((30, 100), (15, 110))})
    later(6)
    [notice] = subscriber.received
    assert "live" in notice["message"] and "parse" not in notice["message"]


def test_a_merge_by_the_machine_is_neither_news_nor_a_withdrawal(team, subscriber, later):
    team.history({"a": levels((30, 100), (20, 120)), "b": levels((33, 100), (17, 120))})
    later(6)
    assert len(subscriber.received) == 2
    [series] = team.list("series/", name="b")
    for point in team.list(f"series/{series['id']}/points/")[30:33]:
        Exclusion.objects.create(series_id=series["id"], run_id=point["run"])
    owe_analysis(Series.objects.all())
    later(60)
    assert Summary.objects.filter(merged_into__isnull=False).count() == 1
    assert len(subscriber.received) == 2


def test_an_announced_summary_merged_into_an_unannounced_one_is_not_repeated(team, subscriber, later):
    first = regression(team)
    later(6)
    team.history({"other": levels((20, 100), (25, 120))})
    [second] = {summary["id"] for summary in team.summaries()} - {first}
    team.call("patch", f"summaries/{first}/", {"merge_into": second})
    later(60)
    assert kinds(subscriber) == ["announcement"]
    team.call("patch", f"summaries/{second}/", {"status": "invalid"})
    later(6)
    assert kinds(subscriber) == ["announcement", "withdrawal"]


def test_a_withdrawal_is_announced_once_and_so_is_a_return(team, subscriber, later):
    regression(team)
    later(6)
    rule = team.call("post", "rules/", {"name": "parse", "amount": 50})
    later(6)
    later(60)
    assert kinds(subscriber) == ["announcement", "withdrawal"]
    assert "no longer detected" in subscriber.received[1]["message"]
    team.call("delete", f"rules/{rule['id']}/")
    later(6)
    assert kinds(subscriber) == ["announcement", "withdrawal", "announcement"]


def test_what_was_never_announced_is_withdrawn_in_silence(team, subscriber, later):
    regression(team)
    team.call("post", "rules/", {"name": "parse", "amount": 50})
    later(60)
    assert subscriber.received == []


def test_a_verdict_that_is_undone_at_once_withdraws_nothing(team, subscriber, later):
    id = regression(team)
    later(60)
    team.call("patch", f"summaries/{id}/", {"status": "invalid"})
    later(1)
    team.call("patch", f"summaries/{id}/", {"status": "untriaged"})
    later(60)
    assert kinds(subscriber) == ["announcement"]


def test_a_withdrawal_never_overtakes_its_announcement(team, subscriber, later):
    id = regression(team)
    subscriber.fail("POST", (500, "Down"))
    later(6)
    Notice.objects.update(failures=10, due=Notice.objects.get().due.replace(year=2999))
    team.call("patch", f"summaries/{id}/", {"status": "invalid"})
    later(6)
    assert subscriber.received == []
    Notice.objects.update(due=Notice.objects.first().created)
    later()
    later()
    assert kinds(subscriber) == ["announcement", "withdrawal"]


def test_a_downstream_copy_is_news_only_to_those_who_missed_the_original(team, project, subscriber, later):
    subscribe(project, f"{subscriber.url}/releases", branch="release/*")
    team.history(levels((40, 100), (20, 120)))
    team.call("post", "releases/", {"name": "1", "branch": "release/1", "revision": "c30"})
    team.history(levels((5, 100), (10, 120)), prefix="r", first=101, parent="c30", branch="release/1")
    uplift = {"branch": "release/1", "revision": "r106", "message": "cherry picked from commit c41"}
    team.call("post", "revisions/", [uplift])
    later(6)
    assert {(each.path, each.body["title"].split()[-1]) for each in subscriber.requests} == {
        ("/", "c41"),
        ("/releases", "r106"),
    }
