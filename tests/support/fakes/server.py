"""What the HTTP fakes share: a record of requests, and faults on demand."""

import json
import threading
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

FORM = "x-www-form-urlencoded"


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: object
    body: object


class Fault(NamedTuple):
    method: str
    answer: object  # (status, body, headers); "hang", "drop", or "late" to act only once the hang is released.
    acts: bool  # The request takes effect all the same.


def now():
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


class Fake:
    """A subclass has `answer(request)`, which gives the status, the body and perhaps headers."""

    def __init__(self):
        self.requests, self.faults = [], []
        self.lock, self.released = threading.RLock(), threading.Event()
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                url, length = urlsplit(self.path), int(self.headers.get("Content-Length") or 0)
                text, is_form = self.rfile.read(length).decode(), self.headers.get_content_subtype() == FORM
                body = dict(parse_qsl(text)) if is_form else json.loads(text or "null")
                request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
                if answer := fake._handle(request):
                    with suppress(ConnectionError):
                        self.write(*answer)

            def write(self, status, body, headers=None):
                kind, text = ("text/html", body) if isinstance(body, str) else ("application/json", json.dumps(body))
                content = text.encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), "Content-Type": kind, **(headers or {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def fail(self, method, answer, acts=False):
        """Applies to the next request with that method."""
        self.faults.append(Fault(method, answer, acts))

    def _handle(self, request):
        with self.lock:
            self.requests.append(request)
            fault = next((each for each in self.faults if each.method == request.method), None)
            if fault is None:
                return self.answer(request)
            self.faults.remove(fault)
            if fault.acts:
                self.answer(request)
        if fault.answer in ("hang", "late"):
            self.released.wait(120)
        if fault.answer == "late":
            with self.lock:
                self.answer(request)
        return None if isinstance(fault.answer, str) else fault.answer

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.released.set()
        self.server.shutdown()
        self.server.server_close()
