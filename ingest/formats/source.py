"""The file that a reader is given: unpacked, decoded and held to the limits of size."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any

from ingest.display import visible
from ingest.errors import InputError
from ingest.formats import limits
from ingest.formats.documents import parse_json
from ingest.formats.results import Run

Progress = Callable[[float], None]

_BLOCK = 1 << 18
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')
_JSON_LINE = re.compile(rb'\n(?:\{\s{0,100}"|\[\s{0,100}\{)')
_COLOUR = re.compile(rb"\x1b(?:\[[0-9;]{0,20}[A-Za-z]|\(B)")
# GitHub Actions and Jenkins put the time before each line of a saved log.
_TIMESTAMP = re.compile(rb"\n\[?\d{4}-\d\d-\d\dT[\d:.]{8,18}Z\]? ")


class Notes:
    """What reading yields besides results. The files of one folder share it."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.commits: list[Run] = []

    def warn(self, message: str) -> None:
        if len(self.warnings) < limits.MAX_WARNINGS:
            message = visible(message[:500])
            if message not in self.warnings[-10:]:
                self.warnings.append(message)
        elif len(self.warnings) == limits.MAX_WARNINGS:
            self.warnings.append(f"Only the first {limits.MAX_WARNINGS} warnings are shown.")


class Source:
    def __init__(
        self,
        opener: Callable[[], IO[bytes]],
        notes: Notes,
        allowed: limits.Limits = limits.UPLOAD,
        on_progress: Progress | None = None,
    ) -> None:
        self.notes = notes
        self.warn = notes.warn
        self.limits = allowed
        self.json_fault = ""  # Why a file that starts like JSON is not JSON.
        self._opener = opener
        self._on_progress = on_progress

    @classmethod
    def of_path(cls, path: Path, notes: Notes, on_progress: Progress | None = None) -> "Source":
        return cls(lambda: path.open("rb"), notes, limits.HISTORY, on_progress)

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], Callable[[], float]]]:
        """The unpacked bytes, and a function that tells what fraction of the file is read."""
        try:
            with self._opener() as raw:
                packed = raw.read(2) == b"\x1f\x8b"
                size = raw.seek(0, io.SEEK_END) or 1
                raw.seek(0)
                yield (gzip.GzipFile(fileobj=raw) if packed else raw), lambda: raw.tell() / size  # type: ignore[misc]
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"The gzip data is damaged or cut short: {error}.") from error
        except UnicodeDecodeError as error:
            raise InputError(f"The file is not text, or is damaged {error.encoding}: {error.reason}.") from error
        except OSError as error:
            raise InputError(f"The file cannot be read: {error}.") from error

    @cached_property
    def _first_block(self) -> bytes:
        with self._open() as (stream, _):
            block = stream.read(_BLOCK)
            # The header of a wide table can be longer than a block.
            return block if b"\n" in block[_BLOCK // 2 :] else block + stream.readline(_BLOCK * 16)

    @cached_property
    def _codec(self) -> tuple[str, str]:
        """The encoding and its error handler. Bytes that are not UTF-8 are mended in the text that is kept."""
        encoding = json.detect_encoding(self._first_block)
        return encoding, "surrogateescape" if encoding.startswith("utf-8") else "strict"

    @cached_property
    def head(self) -> str:
        """The start of the file, to recognise it by."""
        return self._first_block.decode(self._codec[0], self._codec[1].replace("strict", "replace"))

    @cached_property
    def data(self) -> bytes:
        """The whole file in UTF-8."""
        with self._open() as (stream, _):
            # Measuring first costs a second pass, but no memory for a file that is refused.
            size = lines = 0
            while block := stream.read(_BLOCK):
                size, lines = size + len(block), lines + block.count(b"\n")
                limits.enforce(size, limits.MAX_UNPACKED_BYTES, "bytes unpacked")
                limits.enforce(lines, limits.MAX_LINES, "lines")
            stream.seek(0)
            data = stream.read(size)
            return data if self._codec[0] == "utf-8" else data.decode(*self._codec).encode(errors="surrogateescape")

    @cached_property
    def log(self) -> bytes:
        """The whole file as a terminal shows it, with a line feed before each line and after the last."""
        limits.enforce(max(map(self.data.count, b"\r\n")), limits.MAX_LOG_LINES, "lines in a log")
        limits.enforce(self.data.count(b"\x1b"), limits.MAX_LOG_LINES, "colour codes")
        log = b"\n%b\n" % self.data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return _TIMESTAMP.sub(b"\n", _COLOUR.sub(b"", log))

    @cached_property
    def json(self) -> Any:
        """The parsed file, or None if it is not JSON."""
        if not _JSON_START.match(self.head):
            return None
        try:
            return parse_json(self.data)
        except json.JSONDecodeError as error:
            self.json_fault = f"The JSON is broken at line {error.lineno}, column {error.colno}: {error.msg}."
            return None

    def json_inside(self) -> "Source | None":
        """The JSON on lines of its own, where a command printed other things around it."""
        if self.json is not None or not (start := _JSON_LINE.search(self.log)):
            return None
        end = self.log.find(b"\n", start.start() + 1)
        if self.log[end - 1] not in b"]}":
            end = self.log.find(b"\n}" if start[0].startswith(b"\n{") else b"\n]", end) + 2
        if _JSON_LINE.search(self.log, max(end, start.end())):
            return None  # Reading only the first of several would lose results.
        inside = self.log[start.start() : end]
        return Source(lambda: io.BytesIO(inside), self.notes, self.limits)

    def has_keys(self, *keys: str) -> bool:
        """Whether the file is a JSON object with all these keys."""
        return isinstance(self.json, dict) and all(key in self.json for key in keys)

    def first_item_has_keys(self, *keys: str) -> bool:
        """Whether the file is a JSON array that starts with an object with all these keys."""
        first = self.json[0] if isinstance(self.json, list) and self.json else None
        return isinstance(first, dict) and all(key in first for key in keys)

    def lines(self, delimiter: str, report_progress: bool = True) -> Iterator[str]:
        """Streams the lines of a table, with their endings."""
        return chain.from_iterable(self._blocks_of_lines(delimiter, report_progress))

    def _blocks_of_lines(self, delimiter: str, report_progress: bool) -> Iterator[list[str]]:
        with self._open() as (stream, fraction_read):
            text = io.TextIOWrapper(stream, *self._codec, newline="")
            line_count = cell_count = 0
            while block := text.read(_BLOCK):
                rest_of_line = text.readline(limits.MAX_ROW_LENGTH + 1)
                limits.enforce(len(rest_of_line), limits.MAX_ROW_LENGTH, "characters in a line")
                limits.enforce(stream.tell(), self.limits.unpacked_bytes, "bytes unpacked")
                block += rest_of_line
                cells, lines = block.count(delimiter), io.StringIO(block, newline="").readlines()
                line_count, cell_count = line_count + len(lines), cell_count + cells
                limits.enforce(cells, limits.MAX_VALUES, "cells in a line")
                limits.enforce(cell_count, self.limits.cells, "cells")
                limits.enforce(line_count, self.limits.lines, "lines")
                if report_progress and self._on_progress:
                    self._on_progress(fraction_read())
                yield lines


def decode(text: bytes) -> str:
    """Text from a part of `Source.data` or `Source.log`."""
    return text.decode(errors="surrogateescape")
