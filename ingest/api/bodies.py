"""Request and response bodies. The API speaks JSON whatever a client's headers say, so plain curl works."""

from collections.abc import Iterable
from typing import IO, Any

import orjson
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from ingest.errors import TooLargeError

MAX_JSON_BYTES = 50_000_000


def read_body(request: Request, limit: int) -> bytes:
    # Django reads only as far as Content-Length, which a chunked request lacks.
    is_chunked = request.headers.get("Transfer-Encoding") == "chunked" and request.META.get("wsgi.input_terminated")
    declared = request.headers.get("Content-Length", "")
    if not declared.isdecimal() or int(declared) <= limit:
        body = (request.META["wsgi.input"] if is_chunked else request._request).read(limit + 1)
        if declared.isdecimal() and len(body) < int(declared):
            raise ParseError(f"The body ended after {len(body):,} of {int(declared):,} bytes.")
        if len(body) <= limit:
            return body
    raise TooLargeError(f"The body is larger than the limit of {limit:,} bytes.")


class JSONParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            return orjson.loads(read_body(parser_context["request"], MAX_JSON_BYTES))
        except orjson.JSONDecodeError as error:
            raise ParseError(f"The body is not JSON: {error}") from error


class JSONRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return b"" if data is None else orjson.dumps(data, default=str, option=orjson.OPT_UTC_Z)


class AlwaysJSON(BaseContentNegotiation):
    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser:
        return next(iter(parsers))

    def select_renderer(self, request: Request, renderers: Iterable[Any], format_suffix: Any = None) -> Any:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
