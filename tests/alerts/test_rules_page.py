import pytest

from ingest.projects import create_project
from tests.support.graphs import series_id
from tests.support.team import Team

BLANK = {"name": "", "metric": "", "platform": "", "branch": "", "amount": "", "kind": "", "lower_is_better": ""}


def save(client, **form):
    return client.post("/p/web/rules/", BLANK | form, follow=True).text


@pytest.mark.parametrize("amount", ["5", "5%", " 5.0 % "])
def test_a_threshold_is_read_as_people_type_it(team, signed_in, amount):
    team.history([1, 1])
    assert "It covers 1 series" in save(signed_in, name="par*", amount=amount)
    assert [(each["threshold"], each["threshold_kind"]) for each in team.list("series/")] == [(5, "percent")]


@pytest.mark.parametrize("amount", ["", "-1", "nan", "inf", "lots"])
def test_a_refused_rule_comes_back_as_it_was_typed(team, signed_in, amount):
    text = save(signed_in, name="a long pattern*", amount=amount)
    assert 'value="a long pattern*"' in text and 'role="alert"' in text
    assert team.list("rules/") == []


def test_a_series_opens_its_own_rule_unless_a_newer_one_outranks_it(team, signed_in):
    team.history([1, 1])
    save(signed_in, name="parse", amount="5", exact="true")
    assert "Edit the rule" in signed_in.get("/p/web/rules/", {"series": series_id(team)}).text
    save(signed_in, name="*", amount="9")
    assert "New rule" in signed_in.get("/p/web/rules/", {"series": series_id(team)}).text


def test_another_projects_rule_cannot_be_edited_or_deleted(team, signed_in):
    other = Team(create_project("other"))
    rule = other.call("post", "rules/", {"name": "x", "amount": 3})
    save(signed_in, rule=rule["id"], name="y", amount="9")
    signed_in.post("/p/web/rules/delete/", {"rule": rule["id"]})
    assert (other.list("rules/"), team.list("rules/")) == ([rule], [])
