"""From upload to bug and notice, in the situations that trouble sheriffs most."""

from datetime import UTC, datetime, timedelta

import pytest

from alerts.analysis.batches import analyse_owed
from ingest.formats import read
from ingest.formats.table import Table
from ingest.importing import import_table
from ingest.models import Series
from ingest.parameters import Parameters
from ingest.pending import owe_analysis
from tests.support.desk import comments, summary
from tests.support.team import hour, levels


def push(team, values, first, time=hour):
    for number, value in enumerate(values, first):
        team.upload(value, f"c{number}", parent=f"c{number - 1}", time=time(number))
        analyse_owed()


@pytest.mark.parametrize("slow", [15, 5])
def test_a_revert_recovers_the_regression_and_tells_its_bug_once(team, github, later, slow):
    team.history(levels((30, 100), (slow, 120)))
    [regression] = team.alerts()
    number = github.add("Parsing is slow")
    bug = team.call("put", f"summaries/{regression['summary']}/bug/", {"bug": str(number)})

    push(team, levels((20, 100), seed=1), 31 + slow)
    later()
    later(60)

    regression, revert = team.alerts()
    assert (regression["revision"], regression["status"], regression["recovered"]) == ("c31", "acknowledged", True)
    assert (revert["revision"], revert["id"]) == (f"c{31 + slow}", regression["recovered_by"])
    assert summary(team, regression["summary"])["recovered"]
    assert team.summaries(state="untriaged") == []
    _linked, told = github.comments_on(number)
    assert told.startswith("Recovered") and f"`c{31 + slow}`" in told
    assert len(comments(team, bug)) == 2


def test_a_flood_is_one_row_one_action_one_notice_and_one_bug(team, github, subscriber, later):
    values = {f"suite.{'x' * 150}.case{n}": levels((30, 100), (20, 110), seed=n) for n in range(1500)}
    for series in list(values.values())[::3]:
        series[30] = None
    team.history(values | {f"better{n}": levels((30, 100), (20, 90), seed=n) for n in range(20)})
    [flood] = team.summaries()
    assert (flood["regressions"], flood["improvements"]) == (1500, 20)
    assert len(team.alerts(summary=flood["id"], is_regression=True, limit=2000)) == 1500

    team.call("post", "bugs/", {"ids": [flood["id"]]}, expect=201)
    assert [action["text"] for action in team.list("actions/", summary=flood["id"]) if action["can_undo"]] == [
        f"filed a new bug for #{flood['id']}"
    ]
    assert team.alerts(status="untriaged") == []
    later(6)
    later(60)

    [notice] = subscriber.received
    assert "and 1,499 more" in notice["title"] and len(notice["message"]) < 4000
    [description] = github.descriptions().values()
    assert len(description) < 65_536
    assert f"[1,485 more](http://127.0.0.1:8000/p/web/summaries/{flood['id']}/?show=regressions)" in description


@pytest.mark.parametrize("way", ["import", "upload"])
def test_old_steps_are_not_announced_and_a_new_one_is_once(team, subscriber, later, way):
    def day(number):
        return (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=number)).isoformat()

    year = enumerate(levels((45, 100), (90, 110), (230, 125)), 1)
    history = "revision,time,benchmark,value,unit\n" + "".join(f"c{n},{day(n)},parse,{v},ms\n" for n, v in year)
    if way == "import":
        import_table(team.project, Table.from_report(read(history.encode())), Parameters())
    else:
        assert team.send(history).status_code == 201
    later(60)
    assert [alert["revision"] for alert in team.alerts()] == ["c46", "c136"]
    assert subscriber.received == []

    push(team, levels((15, 137.5)), 366, day)
    for _ in range(3):
        owe_analysis(Series.objects.all())
        later(60)

    assert [alert["revision"] for alert in team.alerts()] == ["c46", "c136", "c366"]
    [title] = subscriber.titles
    assert title.endswith("regression in parse on main at c366")
