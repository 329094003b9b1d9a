import pytest
from django.test import Client

from abtests.models import Evidence, Rerun, Suite, Trial
from alerts.models import Alert
from tests.support.queries import queries
from tests.support.team import levels


def test_the_verdict_is_in_the_inbox_and_on_the_summary(lab, signed_in):
    text = lab.load({"parse": {23: 1.3}, "print": {23: 1.2}}).rerun("culprit")["parse"]["text"].removeprefix("c")
    for path in ("", f"summaries/{lab.summary}/", f"summaries/{lab.summary}/panel/", "reruns/"):
        assert text in signed_in.get(f"/p/web/{path}").text
    assert "1 more: confirmed" in signed_in.get("/p/web/").text


@pytest.mark.parametrize("path", ["/p/web/", "/p/web/reruns/", "/api/v1/projects/web/alerts/"])
def test_queries_do_not_grow_with_verdicts(team, signed_in, path):
    Suite.objects.create(project=team.project, name="*")

    def cost(places):
        team.history({f"b{at}": levels((at, 100), (90 - at, 120)) for at in places})
        for alert in Alert.objects.all():
            team.call("post", "reruns/", {"kind": "confirm", "alert": alert.id})
        Evidence.objects.update(verdict="confirmed", is_current=True, percent=8.14, low=7.2, high=9)
        Rerun.objects.update(state="done")
        assert signed_in.get(path).text.count("onfirmed, +8.1% [7.2, 9.0]") == Alert.objects.count()
        return queries(signed_in.get, path)

    assert cost([20]) == cost([30, 40, 50, 60])


@pytest.mark.parametrize("kind", ["retrigger", "confirm", "culprit"])
def test_queries_do_not_grow_with_the_alerts_to_rerun(team, signed_in, kind):
    Suite.objects.create(project=team.project, name="*")

    def cost(count, at):
        team.history({f"b{at}-{number}": levels((at, 100), (90 - at, 120)) for number in range(count)})
        wishes = {"kind": kind, "summary": Alert.objects.latest("id").summary_id}
        Rerun.objects.all().delete()
        counts = queries(signed_in.get, "/p/web/reruns/new/", wishes), queries(team.call, "post", "reruns/", wishes)
        assert Evidence.objects.count() == count
        return counts

    assert cost(2, 30) == cost(6, 60)


def test_a_graphs_point_has_the_buttons(lab, signed_in):
    revision = lab.load().project.revisions.get(name=lab.commits[22])
    panel = signed_in.get(f"/p/web/graph/point/?point={lab.alert()['series']}-{revision.id}").text
    assert all(
        f"reruns/new/?kind={kind}&amp;series=" in panel for kind in ("retrigger", "backfill", "confirm", "culprit")
    )


def test_the_cost_page_starts_nothing_and_explains_a_refusal(lab, signed_in):
    lab.load()
    assert "About 26 runs" in signed_in.get(f"/p/web/reruns/new/?kind=culprit&summary={lab.summary}").text
    assert "there is no alert #999" in signed_in.get("/p/web/reruns/new/?kind=culprit&alert=999").text
    assert "kind: " in signed_in.get("/p/web/reruns/new/?kind=x").text
    assert not Rerun.objects.exists()


def test_the_public_sees_verdicts_but_no_output_and_no_buttons(lab, signed_in):
    id = lab.load(build="echo '<b>hush'; false").rerun("confirm")["id"]
    lab.project.public = True
    lab.project.save()
    output = f"/p/web/reruns/{id}/runs/{Trial.objects.first().id}/"
    assert "&lt;b&gt;hush" in signed_in.get(output).text
    assert Client().get(output).status_code in (302, 403)
    assert Client().get(f"/api/v1/projects/web/reruns/{id}/runs/").status_code == 401
    for path in (f"reruns/{id}/", f"summaries/{lab.summary}/"):
        page = Client().get(f"/p/web/{path}").text
        assert "Failed" in page and "reruns/new/" not in page and "hush" not in page
    for path in ("reruns/", f"reruns/{id}/"):
        assert "does not build" in signed_in.get(f"/api/v1/projects/web/{path}").text
        assert '"error":""' in Client().get(f"/api/v1/projects/web/{path}").text


def test_the_public_learns_why_a_commit_was_skipped_but_not_what_it_printed(lab, signed_in):
    lab.load()
    lab.suite.command = f"[ $SHERIFF_REVISION = {lab.commits[22]} ] && echo hush && exit\n{lab.suite.command}"
    lab.suite.save()
    id = lab.rerun("backfill")["id"]
    lab.project.public = True
    lab.project.save()
    for path in (f"/p/web/reruns/{id}/", "/api/v1/projects/web/evidence/"):
        assert "hush" in signed_in.get(path).text
        assert "gave no results" in (public := Client().get(path).text) and "hush" not in public
