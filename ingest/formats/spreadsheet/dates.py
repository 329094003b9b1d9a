"""Dates as people and spreadsheets spell them."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise

from ingest.formats import times

_NUMBER = re.compile(r"\d+([.,]\d+)?([eE]\+?\d+)?")
_YEAR_FIRST = re.compile(r"(\d{4})[./-](\d\d?)[./-](\d\d?)(?!\d)\.?,?")
_YEAR_LAST = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d),?")
_CLOCK = re.compile(r"[ T]*(?:(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(Z|[+-][\d:]+)?)?")
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "EST": -5}
_ZONE_HOURS |= {"EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


def is_count(cell: str) -> bool:
    """Whether the cell is a number too small to be a date since 1973."""
    return bool(_NUMBER.fullmatch(cell)) and float(cell.replace(",", ".")) < 1e8 and not times.from_iso(cell)


class Dates:
    """Reads one column. Whether 03/04/2024 is in March is decided once, from the whole column."""

    def __init__(self, column: Callable[[], Iterable[str]]) -> None:
        self._column = column
        self._day_first: bool | None = None
        self._in_days: bool | None = None

    def parse(self, cell: str) -> datetime:
        """Raises ValueError with the cause."""
        time = None
        if len(cell) > 100:
            pass
        elif _NUMBER.fullmatch(cell):
            time = (len(cell) in (8, 14) and times.from_iso(f"{cell[:8]}T{cell[8:] or '00'}")) or self._counted(cell)
        elif date := _YEAR_LAST.match(cell):
            if self._day_first is None:
                self._day_first = self._decide(cell)
            time = _year_last(date, self._day_first)
        else:
            time = times.from_iso(cell) or _year_first(cell) or _in_words(cell)
        if not time:
            raise ValueError(f"{cell[:40]!r} is not a date")
        return time

    def _counted(self, cell: str) -> datetime | None:
        number = float(cell.replace(",", "."))
        if self._in_days is None:
            numbers = (float(text.replace(",", ".")) for text in self._column() if _NUMBER.fullmatch(text))
            self._in_days = all(30_000 < days < 70_000 for days in numbers)
        if self._in_days:  # A spreadsheet's own count of days.
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
        return times.from_epoch(number)

    def _decide(self, cell: str) -> bool:
        dates: list[re.Match[str]] = []
        for date in filter(None, (_YEAR_LAST.match(text) for text, _ in groupby(self._column()))):
            if max(int(date[1]), int(date[3])) > 12:
                return int(date[1]) > 12
            if not dates or dates[-1][0] != date[0]:
                dates.append(date)
        if all(date[2] == "." or int(date[1]) == int(date[3]) for date in dates):
            return True
        day_first, month_first = (
            _is_sorted([(int(date[4]), int(date[month]), int(date[day])) for date in dates])
            for day, month in ((1, 3), (3, 1))
        )
        if day_first == month_first:
            raise ValueError(
                f"{cell!r} may have the day or the month first, and no other date tells which; write it as YYYY-MM-DD"
            )
        return day_first


def _is_sorted(dates: list[tuple[int, int, int]]) -> bool:
    return all(a <= b for a, b in pairwise(dates)) or all(a >= b for a, b in pairwise(dates))


def _year_last(date: re.Match[str], day_first: bool) -> datetime | None:
    day, month = (date[1], date[3]) if day_first else (date[3], date[1])
    year = int(date[4]) + (0 if len(date[4]) == 4 else 2000 if int(date[4]) < 70 else 1900)
    return _on_day(year, int(month), int(day), date.string[date.end() :])


def _year_first(cell: str) -> datetime | None:
    date = _YEAR_FIRST.match(cell)
    return _on_day(int(date[1]), int(date[2]), int(date[3]), cell[date.end() :]) if date else None


def _on_day(year: int, month: int, day: int, rest: str) -> datetime | None:
    date = f"{year:04}-{month:02}-{day:02}"
    if clock := _CLOCK.fullmatch(rest):
        return times.from_iso(f"{date}T{clock[1] or 0:0>2}{clock[2] or ''}{clock[3] or ''}")
    return _in_words(f"{date} {rest}") if times.from_iso(date) else None


def _in_words(cell: str) -> datetime | None:
    from dateutil import parser

    # dateutil reads "GMT+2" as POSIX does, two hours behind.
    cell = re.sub(r"(GMT|UTC)(?=[+-]\d)", "", cell)
    try:
        # A part that the cell leaves out is taken from the default, so two defaults show whether it is a whole date.
        first, second = (parser.parse(cell, default=datetime(2000 + n, n, n), tzinfos=_zone_offset) for n in (1, 3))
        return times.with_zone(first) if first == second else None
    except (ValueError, ArithmeticError, KeyError):
        return None


def _zone_offset(name: str | None, offset: int | None) -> int:
    return offset if offset is not None else 3600 * _ZONE_HOURS[name or "UTC"]
