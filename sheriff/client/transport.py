"""One HTTP exchange. It uses urllib, because importing httpx would take most of the 0.3 s that a start may."""

import ssl
from contextlib import suppress
from email.message import Message
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.request import AbstractHTTPHandler, OpenerDirector, ProxyHandler, Request

TIMEOUT_SECONDS = 300


def exchange(request: Request) -> tuple[int, Message, bytes]:
    """The status, headers and body, whatever the status. Raises OSError or HTTPException if there is no answer.

    Redirects are not followed: that would hand the token to another host, and turn a POST into a GET.
    """
    opener = OpenerDirector()
    opener.add_handler(ProxyHandler())
    opener.add_handler(_Handler())
    with opener.open(request, timeout=TIMEOUT_SECONDS) as response:
        return response.status, response.headers, response.read()


class _Plain(HTTPConnection):
    def send(self, data: Any) -> None:
        if self.sock is None:
            self.connect()
        # A server that refuses a large body hangs up without reading it. Its answer still says why.
        with suppress(BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
            super().send(data)


class _Secure(_Plain, HTTPSConnection):
    pass


class _Handler(AbstractHTTPHandler):
    http_request = https_request = AbstractHTTPHandler.do_request_

    def http_open(self, request: Request) -> HTTPResponse:
        return self.do_open(_Plain, request)

    def https_open(self, request: Request) -> HTTPResponse:
        return self.do_open(_Secure, request)
