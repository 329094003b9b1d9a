import pytest

from ingest.models import Revision, Run
from tests.support.files import perfherder
from tests.support.graphs import fork, series_id
from tests.support.team import levels


def panel(client, series, revision, *run):
    point = "-".join(map(str, [series, Revision.objects.get(name=revision).id, *run]))
    return client.get("/p/web/graph/point/", {"point": point})


def test_a_point_links_to_its_commit_and_job_and_shows_its_samples(team, signed_in):
    team.project.repository_url = "https://example.org/web.git"
    team.project.save()
    subtest = {"name": "a", "value": 11, "replicates": [10, 11, 12.5]}
    body = perfherder({"name": "parse", "value": 11, "unit": "ms", "subtests": [subtest]})
    team.send(body, revision="c1", job_url="https://ci.example/7")
    text = "".join(panel(signed_in, each["id"], "c1").text for each in team.list("series/"))
    assert 'href="https://example.org/web/commit/c1"' in text and 'href="https://ci.example/7"' in text
    assert "3 samples" in text and "10, 11, 12.5" in text


@pytest.mark.parametrize("address", ["javascript:alert(1)", "data:text/html,x", "//example.org"])
def test_only_web_addresses_become_job_links(team, signed_in, address):
    team.upload(1, "c1")
    Run.objects.update(job_url=address)
    text = panel(signed_in, series_id(team), "c1").text
    assert "1 ms" in text and address not in text


def test_a_commit_without_data_has_a_panel_with_the_slot(team, signed_in):
    team.history([1, None, 1])
    response = panel(signed_in, series_id(team), "c2")
    assert "No data" in response.text and "Exclude" not in response.text
    slot = response.context[[each.name for each in response.templates].index("alerts/slots/point.html")]
    assert (slot["series"].name, slot["revision"].name) == ("parse", "c2")


def test_each_retrigger_has_its_own_panel(team, signed_in):
    team.upload(11, "c1", run="1")
    team.upload(12, "c1", run="2")
    id = series_id(team)
    second = team.list(f"series/{id}/points/")[1]["run"]
    text = panel(signed_in, id, "c1", second).text
    assert "2 runs" in text and '<span class="value">12 ms' in text


def test_an_inherited_point_is_the_upstreams_to_act_on(team, signed_in):
    team.history(levels((5, 100)))
    fork(team, [100], at=5)
    text = panel(signed_in, series_id(team, branch="release/1"), "c3").text
    assert "Measured on main" in text and f'name="series" value="{series_id(team)}"' in text


def test_a_viewer_sees_no_forms(team, signed_in):
    team.history([1, 1])
    team.project.memberships.update(role="viewer")
    text = panel(signed_in, series_id(team), "c2").text
    assert "1 ms" in text and "<form" not in text
