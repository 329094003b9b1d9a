"""JSON: parsed within the limits, then checked against the fields that a reader declares."""

import json
import re
from math import nan
from typing import Annotated, Any, TypeVar

import msgspec

from ingest.display import visible
from ingest.errors import InputError
from ingest.formats import limits

T = TypeVar("T")

# Harnesses write a value that is not a number as null, as bare NaN or as "NaN".
Number = float | None
# For text that is joined into many names, so that a long one is refused before it is copied.
Name = Annotated[str, msgspec.Meta(max_length=limits.MAX_NAME_LENGTH)]
Samples = list[float | str | None] | None

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_SQUARE = bytes.maketrans(b"{}", b"[]")
_STRING = re.compile(rb'"[^"]*"')


class Fields(msgspec.Struct, gc=False):
    """The base of a reader's declaration of a JSON object. Keys that it does not name are ignored."""


def parse_json(data: bytes) -> Any:
    """Raises JSONDecodeError, which knows the line, for broken JSON."""
    _check_shape(data)
    try:
        return msgspec.json.decode(data)
    except (ValueError, msgspec.DecodeError):
        # The slower parser takes the bare NaN and Infinity of asv and Google Benchmark.
        return json.loads(data.decode(errors="surrogateescape"), strict=False, parse_int=_integer)


def numbers(samples: Samples) -> tuple[float, ...]:
    """The samples without the placeholders among them."""
    return tuple([sample for sample in samples if type(sample) is float]) if samples else ()


def first_number(*candidates: Number) -> float:
    """NaN if there is none, which leaves the result out with a warning."""
    return next((number for number in candidates if number is not None and number == number), nan)


def _integer(digits: str) -> int | float:
    return int(digits) if len(digits) < 20 else float(digits)


def _check_shape(data: bytes) -> None:
    """Refuses JSON that is too large or too deep before any of it becomes objects."""
    limits.enforce(data.count(b","), limits.MAX_VALUES, "JSON values")
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = data.translate(_SQUARE, _NOT_STRUCTURE).replace(b'""', b"")
    limits.enforce(marks.count(b"["), limits.MAX_CONTAINERS, "JSON objects and arrays")
    limits.enforce(marks.count(b'"'), limits.MAX_VALUES, "JSON values")
    brackets = _STRING.sub(b"", marks)
    for depth in range(limits.MAX_NESTING + 1):
        if b"[" * (limits.MAX_NESTING + 1 - depth) in brackets:
            raise InputError(f"The JSON is nested deeper than the limit of {limits.MAX_NESTING} levels.")
        if b"[]" not in brackets:
            return
        brackets = brackets.replace(b"[]", b"")  # Peels off the innermost level.


def typed(document: Any, declared: type[T], where: str = "") -> T:
    """The document as the declared type. The error for one that does not fit names the field."""
    try:
        return msgspec.convert(document, declared, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(visible(f"{where}{': ' if where else ''}{str(error)[:500]}.")) from error
