"""Every error is `{"error": message, "field": name or null}`."""

import logging
import re
from typing import Any

from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from ingest.errors import InputError, TooLargeError
from ingest.outages import is_outage

logger = logging.getLogger(__name__)


def error_response(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, InputError):
        field = re.match(r"([a-z_]+): ", str(error))
        return Response(_body(str(error), field and field[1]), 413 if isinstance(error, TooLargeError) else 400)
    if is_outage(error):
        logger.error("The database failed: %s", error)
        return Response(_body("The database is not available. Try again."), 503, headers={"Retry-After": "2"})
    response = exception_handler(error, context)
    if response is not None:
        if isinstance(error, ValidationError):
            path, message = first_fault(response.data)
            response.data = _body(f"{path}: {message}" if path else message, path.rpartition(".")[2] or None)
        else:
            response.data = _body(str(response.data["detail"]))
    return response


def _body(message: str, field: str | None = None) -> dict[str, str | None]:
    return {"error": message, "field": field}


def first_fault(detail: Any, path: str = "") -> tuple[str, str]:
    """A path such as `[3].time`, and what is wrong there."""
    if isinstance(detail, str):
        return path, detail
    key, inner = next(
        (key, inner) for key, inner in (detail.items() if isinstance(detail, dict) else enumerate(detail)) if inner
    )
    if key == "non_field_errors" or (isinstance(detail, list) and isinstance(inner, str)):
        return first_fault(inner, path)
    return first_fault(inner, f"{path}[{key}]" if isinstance(key, int) else f"{path}.{key}".lstrip("."))
