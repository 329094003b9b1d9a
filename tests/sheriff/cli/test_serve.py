"""The real processes: web server, broker and Celery worker, on whichever database the environment names."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest
import redis

from tests.support.service import own_service, wait_for
from tests.support.team import levels

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """Each test has projects of its own in it."""
    with own_service(tmp_path_factory.mktemp("data")) as service:
        yield service.start()


def send(client, number, shard, values):
    body = "revision,benchmark,value\n" + "".join(f"c{number},{shard}/{n},{values[number]}\n" for n in range(10))
    query = {"branch": "main", "revision": f"c{number}", "parent": f"c{number - 1}", "suite": shard}
    return client.post("results/", params=query, content=body).status_code


def test_many_shards_at_once_lose_nothing_double_nothing_and_raise_their_alerts(running):
    client = running.client("shards")
    values = levels((20, 100), (10, 115))
    jobs = [(number, shard) for number in range(30) for shard in "abc" for _ in range(2)]
    with ThreadPoolExecutor(12) as pool:
        codes = list(pool.map(lambda job: send(client, *job, values), jobs))
    assert (codes.count(201), codes.count(200)) == (90, 90)
    assert len(running.run("export", "--project", "shards").stdout.splitlines()) == 1 + 900
    alerts = client.alerts()
    assert len(alerts) == 30
    assert {(alert["revision"], alert["summary"]) for alert in alerts} == {("c20", alerts[0]["summary"])}


def test_a_chunked_body_is_read(running):
    chunks = iter([b"revision,benchmark,", b"value\nc1,parse,1\n"])
    assert running.client("chunks", "upload").upload(chunks)["stored"] == 1


def test_real_histories_leave_their_alerts_in_the_inbox(running, shared_data):
    for name, points, fewest in (("talos", "9,350", 3), ("sap-hana", "157,628", 100)):
        client = running.client(name)
        done = running.run("import", shared_data / name / "history.csv", "--project", name)
        assert f"Stored {points} points" in done.stdout
        assert "100%" in done.stderr
        client.settle()
        assert len(client.list("summaries/")) >= fewest


@pytest.mark.servers
def test_the_settings_choose_postgresql_and_redis(running):
    running.client("stored").upload("revision,benchmark,value\nc1,stored,1")
    with closing(psycopg2.connect(running.environment["DATABASE_URL"])) as database, database.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM ingest_series WHERE name = 'stored'")
        assert cursor.fetchone() == (1,)
    with redis.Redis.from_url(os.environ["CELERY_BROKER_URL"]) as broker:
        wait_for(lambda: any(each["cmd"] == "brpop" for each in broker.client_list()))
    kept = Path(running.environment["SHERIFF_DATA_DIR"]).iterdir()
    assert {path.name for path in kept}.isdisjoint({"sheriff.sqlite3", "queue"})


def test_a_port_in_use_is_a_clear_error(running):
    done = running.run("serve", "--bind", running.url.removeprefix("http://"), check=False)
    assert (done.returncode, "Cannot listen on" in done.stderr) == (2, True)
