"""Finds every URL in the URLconf, and calls it as somebody."""

import re
from typing import NamedTuple

from django.db import connection, transaction
from django.test import Client
from django.urls import get_resolver, resolve

API, PAGES = "api/v1/projects/<slug:project>/", "p/<slug:project>/"
# With these, pages about one series, commit or summary have something to show.
QUERY = "?series=1&run=1&revision=c31&summary=1&state=all"


class Call(NamedTuple):
    method: str
    route: str

    def __str__(self):
        return f"{self.method} {self.route}"

    @property
    def in_project(self):
        return self.route.startswith((API, PAGES))

    @property
    def is_api(self):
        return self.route.lstrip("^").startswith("api/")

    @property
    def tail(self):
        return self.route.removeprefix(API).removeprefix(PAGES)

    def path(self, project="web"):
        path = "/" + re.sub("<[^>]+>", "1", self.route.replace("<slug:project>", project)).lstrip("^")
        assert resolve(path).route.lstrip("^") == self.route.lstrip("^"), f"cannot make a path for {self.route}"
        return path


class Answer(NamedTuple):
    status: int
    text: str
    headers: dict
    wrote: bool

    @property
    def wants_sign_in(self):
        return self.status == 401 or (self.status == 302 and self.headers["Location"].startswith("/accounts/login/"))


def discover(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from discover(pattern.url_patterns, route)
        elif view := getattr(pattern.callback, "cls", None):
            yield from (Call(method, route) for method in view().allowed_methods if method not in ("HEAD", "OPTIONS"))
        else:
            yield from (Call(method, route) for method in ("GET", "POST"))


class Walker:
    """Each call is rolled back, so all find the same data."""

    def __init__(self, user=None, token=None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.client = Client(raise_request_exception=False, headers=headers, **options)
        if user:
            self.client.force_login(user)
        self.cookies = self.client.cookies.output(attrs=[], header="", sep=";")

    def call(self, call, project="web", fields=None):
        changed = []

        def watch(execute, sql, params, many, context):
            result = execute(sql, params, many, context)
            if sql.startswith(("INSERT", "UPDATE", "DELETE")) and "django_session" not in sql:
                changed.append(sql.startswith("INSERT") or context["cursor"].rowcount > 0)
            return result

        self.client.cookies.clear()
        self.client.cookies.load(self.cookies)
        body = ("{}", "application/json") if call.is_api else ("none=", "application/x-www-form-urlencoded")
        path = call.path(project)
        with transaction.atomic(), connection.execute_wrapper(watch):
            if fields:
                response = getattr(self.client, call.method.lower())(path, fields)
            elif call.method != "GET":
                response = self.client.generic(call.method, path, *body)
            elif (response := self.client.get(path + QUERY)).status_code == 400:
                response = self.client.get(path)
            text = response.getvalue().decode(errors="replace")
            transaction.set_rollback(True)
        return Answer(response.status_code, text, response.headers, any(changed))
