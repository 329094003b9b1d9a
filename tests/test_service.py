"""The real processes: web server, broker and Celery worker, on whichever database the environment names."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import psycopg2
import pytest
import redis

from tests.support.service import wait_for
from tests.support.team import levels

pytestmark = pytest.mark.slow


def send(client, number, shard, values):
    body = "revision,benchmark,value\n" + "".join(f"c{number},{shard}/{n},{values[number]}\n" for n in range(10))
    query = {"branch": "main", "revision": f"c{number}", "parent": f"c{number - 1}", "suite": shard}
    return client.post("results/", params=query, content=body).status_code


def test_many_shards_at_once_lose_nothing_double_nothing_and_raise_their_alerts(service):
    client = service.start().client("web")
    values = levels((20, 100), (10, 115))
    jobs = [(number, shard) for number in range(30) for shard in "abc" for _ in range(2)]
    with ThreadPoolExecutor(12) as pool:
        codes = list(pool.map(lambda job: send(client, *job, values), jobs))
    assert (codes.count(201), codes.count(200)) == (90, 90)
    service.settle(client)
    assert len(service.run("export", "--project", "web").stdout.splitlines()) == 1 + 900
    alerts = client.get("alerts/").json()["results"]
    assert len(alerts) == 30
    assert {(alert["revision"], alert["summary"]) for alert in alerts} == {("c20", alerts[0]["summary"])}


def test_a_chunked_body_is_read(service):
    client = service.start().client("web", "upload")
    chunks = iter([b"revision,benchmark,", b"value\nc1,parse,1\n"])
    assert client.post("results/?branch=main", content=chunks).json()["stored"] == 1


def test_real_histories_leave_their_alerts_in_the_inbox(service, shared_data):
    service.start()
    for name, points, fewest in (("talos", "9,350", 3), ("sap-hana", "157,628", 100)):
        client = service.client(name)
        done = service.run("import", shared_data / name / "history.csv", "--project", name)
        assert f"Stored {points} points" in done.stdout
        assert "100%" in done.stderr
        service.settle(client)
        assert len(client.get("summaries/").json()["results"]) >= fewest


@pytest.mark.servers
def test_the_settings_choose_postgresql_and_redis(service):
    client = service.start().client("web")
    send(client, 0, "a", [1])
    service.settle(client)
    with closing(psycopg2.connect(service.environment["DATABASE_URL"])) as database, database.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM ingest_point")
        assert cursor.fetchone() == (10,)
    with redis.Redis.from_url(os.environ["CELERY_BROKER_URL"]) as broker:
        wait_for(lambda: any(each["cmd"] == "brpop" for each in broker.client_list()))
    kept = Path(service.environment["SHERIFF_DATA_DIR"]).iterdir()
    assert {path.name for path in kept}.isdisjoint({"sheriff.sqlite3", "queue"})


def test_the_demo_prints_a_link_that_signs_in(service):
    link = service.start("demo").first_link
    with httpx.Client(follow_redirects=True) as browser:
        assert browser.get(service.url).url.path == "/accounts/login/"
        inbox = browser.get(link).text
    assert "generated" in inbox
    assert len(re.findall("<article", inbox)) >= 5


def test_a_port_in_use_is_a_clear_error(service):
    done = service.start().run("serve", "--bind", service.url.removeprefix("http://"), check=False)
    assert (done.returncode, "Cannot listen on" in done.stderr) == (2, True)
