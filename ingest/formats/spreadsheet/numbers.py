"""Numbers with decimal commas and thousands separators."""

import re
from collections.abc import Callable, Iterable
from math import nan

# What stands in the cell of a benchmark that gave no value.
NO_VALUE = {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none", "nil", "#div/0!", "#value!", "#num!"}
NO_VALUE |= {"fail", "failed", "error", "skip", "skipped", "timeout"}

_GROUPING = str.maketrans({"−": "-"} | dict.fromkeys(" '’\xa0\u202f\u2009\udca0\udc92"))
_SPACED = re.compile(r"[^ ]{1,4}( \d{3})+([.,]\d+)?")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?"),
}


def _marks(text: str) -> list[str]:
    """The decimal marks with which the text is a number."""
    return [mark for mark, pattern in _WRITTEN_WITH.items() if len(text) < 400 and pattern.fullmatch(text)]


class Numbers:
    """Reads the cells of one file. Only a cell such as 1,234 can be read two ways: the other cells decide it."""

    def __init__(self, first_cells: Iterable[str], all_cells: Callable[[], Iterable[str]], delimiter: str) -> None:
        self._all_cells = all_cells
        self._delimiter = delimiter
        self._mark = self._proven_mark(first_cells)
        # The quickest function that is right for this file. Where it raises ValueError, `parse` decides.
        self.quick: Callable[[str], float] = self._with_comma if self._mark == "," else float

    @staticmethod
    def _proven_mark(cells: Iterable[str]) -> str:
        marks = set()
        for cell in cells:
            if ("," in cell or "." in cell) and len(possible := _marks(cell.translate(_GROUPING))) == 1:
                marks.add(possible[0])
                if "." in marks:
                    return "."
        return "".join(marks)

    def _with_comma(self, cell: str) -> float:
        return self.parse(cell) if "." in cell else float(cell.replace(",", "."))

    def parse(self, cell: str) -> float:
        """NaN for a cell that says there is no value. Raises ValueError, with the cause, for other text."""
        cell = cell.strip()
        if cell.lower() in NO_VALUE:
            return nan
        text = cell.translate(_GROUPING)
        marks = _marks(text) if " " not in cell or _SPACED.fullmatch(cell) else []
        if not marks or not any(map(str.isdigit, text)):
            raise ValueError(f"{cell[:40]!r} is not a number")
        mark = self._decide(cell) if _EITHER.fullmatch(text) else marks[0]
        return float(text.replace("," if mark == "." else ".", "").replace(",", "."))

    def _decide(self, cell: str) -> str:
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        self._mark = self._mark or self._proven_mark(self._all_cells()) or ("," if self._delimiter == ";" else "")
        if not self._mark:
            raise ValueError(f"the comma in {cell!r} may mark decimals or thousands, and no other value tells which")
        return self._mark

    @staticmethod
    def is_text(cell: str) -> bool:
        return cell.lower() not in NO_VALUE and not _marks(cell.translate(_GROUPING))
