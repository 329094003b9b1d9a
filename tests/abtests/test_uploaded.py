import gzip
import json

import pytest

from abtests import uploaded
from ingest.projects import create_project
from tests.support.experiments import upload_experiment
from tests.support.team import Team, levels


def post(team, body, query=""):
    return team.client.generic("POST", f"{team.base}experiments/{query}", body)


def document(base, new, name="parse"):
    sides = [("baseline", base), ("b", new)]
    runs = [
        {"arm": arm, "pair": str(pair), "case": {"benchmark": name}, "value": value}
        for arm, values in sides
        for pair, value in enumerate(values)
    ]
    return json.dumps({"title": "odd\0", "runs": runs}).encode()


def test_a_repeat_is_stored_once_and_logged_once(team, project, tmp_path):
    team.history(levels((30, 100), (15, 120)))
    [alert] = team.alerts()
    first = upload_experiment(team, tmp_path)
    for _ in range(2):
        again = upload_experiment(team, tmp_path, query=f"?alert={alert['id']}")
    assert (again["id"], again["alerts"], again["outcome"]) == (first["id"], [alert["id"]], "fail")
    assert project.actions.filter(text__startswith="attached A/B test").count() == 1


def test_other_projects_and_lesser_roles_are_kept_out(team, project, tmp_path):
    team.history(levels((30, 100), (15, 120)))
    path, stranger = f"experiments/{upload_experiment(team, tmp_path)['id']}/", Team(create_project("other"))
    stranger.call("get", path, expect=404)
    assert post(stranger, document([1, 1], [2, 2]), f"?alert={team.alerts()[0]['id']}").status_code == 400
    assert stranger.list("experiments/") == []
    Team(project, "upload").call("delete", path, expect=403)
    team.call("delete", path)
    assert team.list("experiments/") == []


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"pair,arm", 400, "is not an experiment"),
        (b'{"title": "", "runs": []}', 400, "no arm to compare"),
        (b"\x1f\x8bnonsense", 400, "gzip data is damaged"),
        (document([1e308], [1]), 400, "past the limit"),
        (gzip.compress(b" " * 200_000, mtime=0), 413, "larger than the limit"),
    ],
    ids=range(5),
)
def test_bad_bodies_are_refused(team, monkeypatch, body, status, message):
    monkeypatch.setattr(uploaded, "MAX_BYTES", 100_000)
    response = post(team, body)
    assert response.status_code == status and message in response.json()["error"]


@pytest.mark.parametrize(
    ("base", "new"), [([0, 0], [3, 3]), ([0, 0], [0, 0]), ([1], [2]), ([None], [1]), ([-1, 1], [1, -2])]
)
def test_odd_runs_still_have_a_page_and_figures(team, signed_in, base, new):
    page = f"/p/web/compare/experiments/{post(team, gzip.compress(document(base, new))).json()['id']}/"
    assert "Gate regression" in signed_in.get(page).text
    figures = json.loads(signed_in.get(page + "figures/").content, parse_constant=pytest.fail)
    assert bool(figures["sections"]) == (base != [None])
