import re

import pytest

from tests.support.queries import queries
from tests.support.team import levels


def shown(client, **query):
    response = client.get("/p/web/", query)
    assert response.status_code == 200
    return re.findall(r'<span class="name">(\S+)', response.text)


@pytest.fixture
def busy(team, sheriff):
    team.history({"small": levels((20, 100), (60, 105)), "big": levels((40, 100), (40, 150))}, platform="linux")
    team.history({"mid": levels((50, 100), (30, 120)), "faster": levels((60, 100), (20, 40))}, platform="mac")
    team.call("post", "revisions/", [{"branch": "main", "revision": "c51", "message": "Blur shadows"}])
    changes = {"assignee": "sheriff", "add_tags": ["gfx"], "note": "A known leak", "starred": True}
    team.call("patch", f"summaries/{team.alerts(name='small')[0]['summary']}/", changes)
    return team


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({}, ["big", "mid", "small"]),
        ({"improvements": "true"}, ["big", "mid", "small", "faster"]),
        ({"platform": "mac"}, ["mid"]),
        ({"test": "BI"}, ["big"]),
        ({"branch": "other"}, []),
        ({"assignee": "sheriff"}, ["small"]),
        ({"assignee": "-"}, ["big", "mid"]),
        ({"starred": "true"}, ["small"]),
        ({"state": "investigating"}, []),
        ({"q": "shadows"}, ["mid"]),
        ({"q": "c41"}, ["big"]),
        ({"q": "gfx"}, ["small"]),
        ({"q": "leak"}, ["small"]),
        ({"q": "%"}, []),
        ({"state": "nonsense", "page": "x", "test": "\0"}, ["big", "mid", "small"]),
    ],
)
def test_filters(busy, signed_in, query, names):
    assert shown(signed_in, **query) == names


def test_a_row_shows_the_largest_regressions_that_still_need_a_verdict(team, signed_in):
    sizes = {"a": 150, "b": 140, "c": 130, "d": 120, "faster": 10}
    team.history({name: levels((30, 100), (20, size)) for name, size in sizes.items()})
    assert shown(signed_in) == ["a", "b", "c"]
    team.call("patch", f"alerts/{team.alerts(name='a')[0]['id']}/", {"status": "invalid"})
    assert shown(signed_in) == ["b", "c", "d"]
    assert shown(signed_in, test="a") == ["a", "faster"]
    team.call("post", "rules/", {"name": "*", "kind": "off"})
    assert [alert["name"] for alert in team.alerts()] == shown(signed_in, state="all") == ["a"]


def test_a_new_project_shows_the_line_that_fills_it(signed_in):
    text = signed_in.get("/p/web/").text
    assert "curl" in text
    assert "http://testserver/api/v1/projects/web/results/?branch=main" in text


def test_names_messages_and_notes_stay_text(team, signed_in):
    hostile = "<img src=x onerror=alert(1)>"
    team.history({hostile: levels((30, 100), (20, 110))})
    team.call("post", "revisions/", [{"branch": "main", "revision": "c31", "message": hostile, "files": [hostile]}])
    summary = team.alerts()[0]["summary"]
    team.call("patch", f"summaries/{summary}/", {"note": hostile})
    for path in ("", f"summaries/{summary}/", f"summaries/{summary}/panel/", "log/"):
        text = signed_in.get(f"/p/web/{path}").text
        assert "&lt;img src=x" in text
        assert hostile not in text


def test_the_queries_do_not_grow_with_the_summaries_or_alerts(team, signed_in):
    def visit():
        for path in ("/p/web/", f"/p/web/summaries/{first}/", "/p/web/log/"):
            assert signed_in.get(path).status_code == 200
        team.list("alerts/")
        team.list("summaries/")

    team.history({"first": levels((20, 100), (80, 110))})
    first = team.alerts()[0]["summary"]
    team.call("patch", f"summaries/{first}/", {"starred": True})
    few = queries(visit)
    team.history({f"b{n}": levels((20 + n % 8 * 8, 100), (80 - n % 8 * 8, 110)) for n in range(80)})
    assert queries(visit) == few
