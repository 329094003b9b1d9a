"""A CSV with named columns, read with the same tolerance as a history."""

import csv
import io
import math
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from ingest.errors import InputError
from ingest.formats.limits import MAX_MAGNITUDE
from ingest.formats.source import Notes, Source
from ingest.formats.spreadsheet.header import plain, rows_of
from ingest.formats.spreadsheet.numbers import Numbers

MOST_LINES_ABOVE = 200


class Sheet:
    """`lines` has each row's line number, and `texts` and `numbers` give a column in step with it."""

    def __init__(self, path: Path, required: Collection[str], numeric: Collection[str]) -> None:
        self.path = path
        try:
            source = Source(lambda: path.open("rb"), Notes())
            delimiter, titles, lines_above = _find_header(source.head, required)
            self._indexes = {title: index for index, title in reversed(list(enumerate(titles)))}
            self._width = len(titles)
            self.lines, self._cells = _body(map(_mended, source.lines(delimiter)), delimiter, titles, lines_above)
        except (InputError, csv.Error) as error:
            raise InputError(f"{path}: {error}") from error
        cells = [cell for column in numeric for cell in self.texts(column)]
        self._numbers = Numbers(cells[:1000], lambda: cells, delimiter)

    def has(self, column: str) -> bool:
        return column in self._indexes

    def texts(self, column: str) -> list[str]:
        if not self.has(column):
            return [""] * len(self.lines)
        index = self._indexes[column]
        return list(map(str.strip, self._cells[index :: self._width]))

    def numbers(self, column: str) -> list[float | None]:
        """None where the cell is blank, says that there is no value, or is not finite."""
        if not self.has(column):
            return [None] * len(self.lines)
        values = []
        for line, cell in zip(self.lines, self.texts(column), strict=True):
            try:
                value = self._numbers.quick(cell) if cell else math.nan
            except ValueError:
                try:
                    value = self._numbers.parse(cell)
                except ValueError as error:
                    raise self.fault(line, f"column {column}: {error}") from error
            values.append(value if abs(value) <= MAX_MAGNITUDE else None)
        return values

    def fault(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}.")


def _mended(line: str) -> str:
    """Bytes that are not UTF-8 could be neither printed nor stored, and a no-break space would split a benchmark."""
    return line.encode(errors="surrogateescape").decode(errors="backslashreplace").replace("\xa0", " ")


def _find_header(head: str, required: Collection[str]) -> tuple[str, list[str], int]:
    missing = list(required)
    for number, line in enumerate(islice(io.StringIO(head, newline=""), MOST_LINES_ABOVE)):
        for delimiter in filter(line.__contains__, ",;\t|"):
            titles = [plain(title) for title in next(rows_of(iter([line]), delimiter))]
            missing = min(missing, [column for column in required if column not in titles], key=len)
            if not missing:
                return delimiter, titles, number
    raise InputError(f"the header needs the columns {', '.join(required)}, and lacks {', '.join(missing)}.")


def _body(lines: Iterator[str], delimiter: str, titles: list[str], above: int) -> tuple[list[int], list[str]]:
    """Line numbers, and the cells of all rows end to end."""
    reader = rows_of(islice(lines, above + 1, None), delimiter)
    numbers, cells, width = [], [], len(titles)
    for row in reader:
        line = above + 1 + reader.line_num
        if not "".join(row).strip() or (row[0].startswith("#") and len(row) < width):
            continue
        if row[0].lower() == titles[0] and list(map(plain, row)) == titles:  # Files joined end to end.
            continue
        if len(row) > width and "".join(row[width:]).strip():
            raise InputError(f"line {line} has {len(row)} cells, but the header has {width}. Quote cells with commas.")
        numbers.append(line)
        cells += row if len(row) == width else (row + [""] * width)[:width]
    return numbers, cells
