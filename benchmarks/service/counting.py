"""The service's own settings, with a header on each answer that says how many queries it took.

PostgreSQL's COPY passes the count by, so SQLite's counts are the fuller ones.
"""

from collections.abc import Callable
from typing import Any

from django.db import connection
from django.http import HttpRequest, HttpResponse

from sheriff.settings import *  # noqa: F403
from sheriff.settings import MIDDLEWARE

MIDDLEWARE = [f"{__name__}.count_queries", *MIDDLEWARE]


def count_queries(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        count = 0

        def counted(execute: Callable[..., Any], *query: Any) -> Any:
            nonlocal count
            count += 1
            return execute(*query)

        with connection.execute_wrapper(counted):
            response = respond(request)
        response["Queries"] = count
        return response

    return middleware
