import pytest
from django.test import Client
from rest_framework.test import APIClient

from ingest.api.throttle import RateLimit, Tally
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


def test_signed_in_a_json_list_may_come_under_a_forms_content_type(sheriff):
    client = Client(enforce_csrf_checks=True, headers={"X-CSRFToken": "c" * 32})
    client.force_login(sheriff)
    client.cookies["csrftoken"] = "c" * 32
    commits, path = '[{"branch": "main", "revision": "c1"}]', "/api/v1/projects/web/revisions/"
    assert client.generic("POST", path, commits, "application/x-www-form-urlencoded").status_code == 201
    assert client.generic("POST", path, commits, "multipart/form-data").status_code == 400


def test_a_runaway_token_is_told_to_wait_and_holds_up_no_other(team, administrator, settings, monkeypatch):
    settings.REQUESTS_PER_MINUTE = 3
    monkeypatch.setattr(RateLimit, "tally", Tally())
    answers = [team.send(f"revision,benchmark,value\nc{number},parse,1\n") for number in range(4)]
    assert [answer.status_code for answer in answers] == [201, 201, 201, 429]
    assert 1 <= int(answers[-1]["Retry-After"]) <= 60
    assert len(administrator.points()) == 3
    RateLimit.tally.ends -= 60
    team.upload(1, "c3")
