"""Keeps e-mail addresses from those who read a public project without being its members."""

import re
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest

DOMAIN = r"@\u2060?(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,}"  # In a bug's text, an invisible joiner follows each @.
# A JSON escape is matched by itself, so that the n of \n is not taken for the start of an address.
ADDRESS = re.compile(rf"(\\u[0-9a-fA-F]{{4}}|\\.)|[\w.+%-]{{1,64}}+{DOMAIN}")


def without_addresses(content: bytes) -> bytes:
    text = content.decode(errors="surrogateescape")
    if not re.search(DOMAIN, text):
        return content
    return ADDRESS.sub(lambda found: found[1] or "hidden", text).encode(errors="surrogateescape")


def hide_addresses(respond: Callable[[HttpRequest], Any]) -> Callable[[HttpRequest], Any]:
    """Middleware. Addresses turn up in authors, commit messages, notes and bugs, so whole answers are filtered."""

    def middleware(request: HttpRequest) -> Any:
        response = respond(request)
        if not getattr(request, "is_member", True):
            del response["Content-Length"]
            if response.streaming:
                response.streaming_content = map(without_addresses, response.streaming_content)
            else:
                response.content = without_addresses(response.content)
        return response

    return middleware
