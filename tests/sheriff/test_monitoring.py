from datetime import timedelta

from django.db import OperationalError, connection
from django.db.models import F
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from ingest.models import PendingAnalysis
from ingest.projects import create_project
from tests.support.team import Team


def scrape(token):
    text = Client().get("/metrics", headers={"Authorization": f"Bearer {token}"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return {(sample.name, sample.labels["project"], sample.labels["kind"]): sample.value for sample in samples}


def test_metrics_give_the_work_owed_and_its_age(team):
    team.upload({"a": 1, "b": 2}, "c1")
    PendingAnalysis.objects.filter(series__name="a").update(since=F("since") - timedelta(hours=1))
    values = scrape(team.token)
    assert values["sheriff_work_owed", "web", "analysis"] == 2
    assert 3600 <= values["sheriff_work_oldest_seconds", "web", "analysis"] < 3700
    team.alerts()
    assert set(scrape(team.token).values()) == {0}


def test_a_notice_that_waits_for_its_next_try_is_still_owed(project, administrator):
    subscription = project.subscriptions.create(name="hook", channel="webhook")
    notice = subscription.notices.create(kind="test")
    notice.fail("It does not answer")
    assert scrape(administrator.token)["sheriff_work_owed", "web", "notice"] == 1


def test_a_projects_token_reads_its_own_metrics_and_the_metrics_token_all(team, client, settings):
    create_project("other")
    for headers in ({}, {"Authorization": "Bearer "}, {"Authorization": "Bearer wrong"}):
        assert client.get("/metrics", headers=headers).status_code == 401
    settings.METRICS_TOKEN = "for-prometheus"
    assert {project for _, project, _ in scrape(team.token)} == {"web"}
    assert {project for _, project, _ in scrape("for-prometheus")} == {"web", "other"}


def test_without_its_database_sheriff_is_alive_but_not_ready(db, client):
    def fail(*_):
        raise OperationalError("the server closed the connection")

    assert client.get("/readyz").status_code == 200
    with connection.execute_wrapper(fail):
        assert (client.get("/healthz").status_code, client.get("/readyz").status_code) == (200, 503)


def test_status_counts_the_analyses_owed_in_the_callers_project(team):
    Team(create_project("other")).upload(1, "c1")
    team.upload({"a": 1, "b": 2}, "c1")
    assert team.client.get("/api/v1/status/").json() == {"pending": 2}
    team.alerts()
    assert team.client.get("/api/v1/status/").json() == {"pending": 0}
