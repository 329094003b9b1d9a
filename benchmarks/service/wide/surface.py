"""Finds all that Sheriff serves and all its commands, and names them as the figures do."""

import inspect
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

import click
import django
from django.urls import get_resolver, resolve

from sheriff.cli import main

NOT_TIMED = {
    "sheriff ab run": "It lasts as long as the user's benchmark. `ab analyze` does its statistics",
    "sheriff bisect": "It lasts as long as the user's benchmark. `benchmarks.culprit` counts its runs",
}
PAGES, API = "/p/<slug:project>/", "/api/v1/projects/<slug:project>/"


def set_up() -> None:
    """This process only reads the URLs. It opens no database."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()


def routes(patterns: list[Any] | None = None, prefix: str = "/") -> Iterator[tuple[str, str]]:
    """Each method with its route."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, route)
        else:
            yield from ((method, route) for method in _methods(pattern.callback) if method not in ("HEAD", "OPTIONS"))


def _methods(view: Callable[..., Any]) -> list[str]:
    if endpoint := getattr(view, "cls", None):
        return endpoint().allowed_methods
    if page := getattr(view, "view_class", None):
        return [method for method in ("GET", "POST") if method.lower() in page.http_method_names]
    # What `require_POST` and its like were given. Failing that, a page takes a form if it looks at one.
    while not (required := inspect.getclosurevars(view).nonlocals.get("request_method_list")):
        if not hasattr(view, "__wrapped__"):
            return ["GET", "POST"] if re.search(r"POST|posted\(", inspect.getsource(view)) else ["GET"]
        view = view.__wrapped__
    return required


def commands(command: click.Command = main, name: str = "sheriff") -> Iterator[str]:
    if not isinstance(command, click.Group):
        yield name
        return
    context = click.Context(command)
    for each in command.list_commands(context):
        yield from commands(command.get_command(context, each), f"{name} {each}")


def route_name(method: str, route: str) -> str:
    short = route.replace(API, "/api/P/").replace(PAGES, "/p/P/").replace("^api/", "api/…")
    return f"{method} {re.sub('<[^>]+>', 'N', short)}"


def request_name(method: str, path: str) -> str:
    return route_name(method, "/" + resolve(path).route)


def command_name(arguments: list[str]) -> str:
    return next(name for name in commands() if f"sheriff {' '.join(arguments)} ".startswith(f"{name} "))


def everything() -> list[str]:
    return [*dict.fromkeys(route_name(*each) for each in routes()), *commands()]
