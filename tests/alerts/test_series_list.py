import re

from alerts.analysis.profiles import store_failure
from tests.support.graphs import series_id
from tests.support.queries import queries
from tests.support.team import levels


def listed(client, **query):
    return re.findall(r'aria-label="Select ([^"]*)"', client.get("/p/web/series/", query).text)


def test_the_list_is_searched_filtered_and_ordered(team, signed_in):
    team.history({"calm parse": levels((40, 100)), "wild parse": levels((40, 1), jitter=0.05), "zero": [0] * 40})
    rule = team.call("post", "rules/", {"name": "calm*", "amount": 7})
    team.alerts()
    store_failure(series_id(team, "zero"), ValueError("<no good>"))
    assert listed(signed_in, q="PARSE wild") == ["wild parse"]
    assert listed(signed_in, order="noise") == ["wild parse", "calm parse", "zero"]
    assert listed(signed_in, only="rule") == listed(signed_in, rule=rule["id"]) == ["calm parse"]
    assert listed(signed_in, only="failed") == ["zero"]
    assert len(listed(signed_in, only="what", order="x", page="-4", rule="x")) == 3
    text = signed_in.get("/p/web/series/").text
    assert "7% (a sheriff&#x27;s rule)" in text and "ValueError: &lt;no good&gt;" in text


def test_the_queries_do_not_grow_with_the_series(team, signed_in):
    team.history([1, 1])
    few = queries(listed, signed_in)
    team.history({f"test {number}": [1, 1] for number in range(70)})
    assert queries(listed, signed_in) == few
    assert len(listed(signed_in, page=2)) == 21
