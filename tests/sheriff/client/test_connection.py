import json
import socket
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ingest.errors import InputError
from sheriff.client.connection import Connection, Refused, Unreachable

STORED = (201, {}, {"stored": 1})


class Faulty(BaseHTTPRequestHandler):
    """Gives the server's `replies` in turn. None drops the connection."""

    def do_POST(self):
        self.server.requests.append((self.path, self.rfile.read(min(int(self.headers["Content-Length"]), 1000))))
        if reply := self.server.replies.pop(0):
            status, headers, body = reply
            content = body.encode() if isinstance(body, str) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in ({"Content-Length": len(content)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Faulty) as server:
        server.requests, server.waits, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def send(server, *replies, body=b"body"):
    server.replies = list(replies)
    connection = Connection(server.url, "secret", "a/b", retries=3, sleep=server.waits.append)
    return connection.request("POST", "results/", {"branch": "x&y=ü", "run": None}, body)


def test_repeats_the_same_request_after_passing_faults(server):
    cut_short = (201, {"Content-Length": 100}, "{")
    assert send(server, None, (502, {}, "<html>"), cut_short, STORED) == (201, {"stored": 1})
    assert server.requests == [("/api/v1/projects/a%2Fb/results/?branch=x%26y%3D%C3%BC", b"body")] * 4
    assert server.waits == sorted(set(server.waits))


def test_honours_retry_after_in_seconds_or_as_a_date(server):
    waits = ("17", formatdate(time.time() + 60, usegmt=True), "soon")
    send(server, *((429, {"Retry-After": wait}, {"error": "Slow down"}) for wait in waits), STORED)
    assert server.waits[:2] == [17, pytest.approx(60, abs=10)]
    assert server.waits[2] <= 2


def test_does_not_wait_for_hours(server):
    with pytest.raises(Unreachable, match="wait of 7200 s"):
        send(server, (503, {"Retry-After": "7200"}, {"error": "Maintenance"}))
    assert server.waits == []


def test_hears_a_refusal_that_comes_before_the_body_is_sent(server):
    with pytest.raises(Refused, match="Too large"):
        send(server, (413, {}, {"error": "Too large"}), body=bytes(30_000_000))


def test_gives_up_with_exit_status_3(server):
    with pytest.raises(Unreachable, match="HTTP 503 The database is busy") as raised:
        send(server, *[(503, {}, {"error": "The database is busy."})] * 4)
    assert (raised.value.exit_code, len(server.requests)) == (3, 4)


def test_a_port_that_does_not_listen_is_unreachable():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(Unreachable, match="Connection refused"):
            Connection(f"http://127.0.0.1:{closed.getsockname()[1]}", "secret", "p", retries=0).get("revisions/")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((400, {}, {"error": "Bad \x1b[2J\n::error::x", "field": "time"}), r"Bad \\x1b\[2J\\n::error::x"),
        ((413, {}, "<html>"), "proxy .* too large"),
        ((200, {}, "<html>Sign in</html>"), "does not answer as Sheriff does"),
        ((302, {"Location": "/elsewhere"}, ""), "redirects to /elsewhere"),
    ],
)
def test_a_lasting_fault_is_neither_repeated_nor_followed(server, reply, message):
    with pytest.raises(Refused, match=message):
        send(server, reply)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("url", "token", "message"),
    [
        ("", "", "SHERIFF_TOKEN is not set, nor is SHERIFF_URL"),
        ("", "hunter2", "SHERIFF_URL is not set"),
        ("localhost:8000", "hunter2", "SHERIFF_URL must be"),
        ("file:///tmp", "hunter2", "SHERIFF_URL must be"),
        ("http://localhost:port", "hunter2", "SHERIFF_URL must be"),
        ("http://me:hunter2@localhost", "hunter2", "SHERIFF_URL must be"),
        ("http://localhost", "hunter2\nmore", "SHERIFF_TOKEN has spaces"),
    ],
)
def test_bad_settings_are_named_and_secrets_are_not(monkeypatch, url, token, message):
    monkeypatch.setenv("SHERIFF_URL", url)
    monkeypatch.setenv("SHERIFF_TOKEN", token)
    with pytest.raises(InputError, match=message) as raised:
        Connection.from_environment("p")
    assert "hunter2" not in str(raised.value)


def test_settings_may_be_pasted_untidily(monkeypatch):
    monkeypatch.setenv("SHERIFF_URL", " http://localhost/perf/api/v1/ ")
    monkeypatch.setenv("SHERIFF_TOKEN", "hunter2\n")
    connection = Connection.from_environment("p")
    assert (connection.url, connection.token) == ("http://localhost/perf", "hunter2")
    assert "hunter2" not in repr(connection)
