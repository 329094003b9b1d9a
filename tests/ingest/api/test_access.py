import pytest
from rest_framework.test import APIClient

from ingest.models import Token
from ingest.projects import create_project
from tests.support.team import Team, levels


def test_only_a_hash_of_a_token_is_stored(team):
    assert team.token not in repr(list(Token.objects.values()))


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer"}])
def test_nothing_is_read_without_a_valid_token(team, headers):
    for path in (team.base + "alerts/", team.base + "series/", "/api/v1/status/", "/api/v1/schema/"):
        response = APIClient(headers=headers).get(path)
        assert (response.status_code, list(response.json())) == (401, ["error", "field"])


def test_a_token_is_for_one_project(team):
    team.history(levels((30, 100), (20, 110)))
    [alert] = team.alerts()
    stranger = Team(create_project("other"))
    stranger.call("patch", f"alerts/{alert['id']}/", {"status": "invalid"}, expect=404)
    stranger.call("patch", "alerts/", {"ids": [alert["id"]], "status": "invalid"}, expect=400)
    stranger.call("get", f"series/{alert['series']}/points/", expect=404)
    stranger.base = team.base
    stranger.call("get", "alerts/", expect=404)
    assert stranger.send("revision,benchmark,value\nc1,a,1\n").status_code == 404


def test_an_upload_token_cannot_triage(team):
    ci = Team(team.project, "upload")
    ci.history(levels((30, 100), (20, 110)))
    ci.call("patch", f"alerts/{team.alerts()[0]['id']}/", {"status": "invalid"}, expect=403)
    ci.call("post", "branches/", {"name": "main", "alerts": False}, expect=403)


def test_status_counts_the_analyses_owed_in_the_callers_project(team):
    Team(create_project("other")).upload(1, "c1")
    team.upload({"a": 1, "b": 2}, "c1")
    assert team.client.get("/api/v1/status/").json() == {"pending": 2}
    team.alerts()
    assert team.client.get("/api/v1/status/").json() == {"pending": 0}


def test_lists_are_paged(team):
    team.upload({f"b{number}": 1 for number in range(5)}, "c1")
    names, url = [], team.base + "series/?limit=2"
    while url:
        page = team.client.get(url).json()
        names, url = [*names, [series["name"] for series in page["results"]]], page["next"]
    assert names == [["b0", "b1"], ["b2", "b3"], ["b4"]]
