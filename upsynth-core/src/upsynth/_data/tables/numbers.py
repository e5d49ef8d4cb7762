"""Parses numbers as people write them: with a decimal point or comma, and perhaps with marks between thousands."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from upsynth._data.wording import excerpt


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    """Returns the pattern of a number with this decimal mark, whose digits may be grouped, as in 12,34,567.8e-9."""
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{thousands} '’])(?:\d\d\d?(?P=mark))*\d{{3}}"
    fraction = "*" if decimal == "." else "+"  # A comma with no digit after it separates two numbers.
    return re.compile(rf"[-+−]?(?:(?:\d+|{grouped})(?:[{decimal}]\d{fraction})?|[{decimal}]\d+)(?:[eE][-+−]?\d+)?")


_PATTERNS = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}
"""How a number is written with each decimal mark."""
_TO_PYTHON = {
    "point": str.maketrans("−", "-", ", '’"),
    "comma": str.maketrans("−,", "-.", ". '’"),
}
"""For each decimal mark, the translation into text that `float` reads."""
_AMBIGUOUS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
"""A number such as 1,500 or 1.500, whose mark may be either decimal or between thousands."""
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]*)?")
"""Most cells have this form, which `float` reads as it stands."""
_MOST_CHARACTERS = 400
"""No float needs more, and `int` refuses very long text."""
_LARGEST_EXACT = 2**53
"""A float holds every whole number up to this one."""


def is_number(cell: str) -> bool:
    """Returns whether the cell is a number with either decimal mark."""
    return bool(_PATTERNS["point"].fullmatch(cell) or _PATTERNS["comma"].fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Returns whether a cell in a column of numbers stands for a missing value."""
    return cell.lower() in ("", "nan", "na", "null", "none")


class NumberParser:
    """Parses the numbers of one table, whose other cells often settle whether 1,500 is 1500 or 1.5.

    `cells` are all the cells that will be parsed. `decimal` is the user's setting, "point" or "comma", which applies
    where the cells do not settle it. `is_text` is false for a workbook or a DataFrame, where a point is always decimal.
    In text with no comma a point is decimal too, unless the table `may_have_thousands_points`.
    """

    def __init__(
        self,
        cells: Iterable[str],
        decimal: str | None = None,
        is_text: bool = True,
        may_have_thousands_points: bool = False,
    ) -> None:
        self._is_text = is_text
        self._decimal: str | None = "point"
        marked = {cell for cell in cells if "," in cell or (is_text and "." in cell)}
        if any("," in cell for cell in marked) or decimal == "comma" or may_have_thousands_points:
            # A cell such as 2,5 can be read in only one way. If all such cells agree, they settle the mark.
            certain = {marks[0] for marks in map(_possible_marks, marked) if len(marks) == 1}
            self._decimal = certain.pop() if len(certain) == 1 else decimal

    def __call__(self, cell: str) -> float:
        """Returns the cell's number, as an exact int if it is whole. Raises ValueError with a message for the user."""
        if self._decimal == "point" and _PLAIN_NUMBER.fullmatch(cell):
            value = float(cell)
            return int(value) if value.is_integer() else value
        mark = self._decimal_mark(cell)
        text = cell.translate(_TO_PYTHON[mark]) if mark and len(cell) < _MOST_CHARACTERS else "nan"
        if not math.isfinite(value := float(text)):
            raise ValueError(f"{excerpt(cell)!r} is not a number; write one such as -1.5")
        whole = re.sub(r"\.0*$", "", text)
        if whole.lstrip("+-").isdigit():  # It may have more digits than a float holds.
            return int(whole)
        return int(value) if value.is_integer() and abs(value) < _LARGEST_EXACT else value

    def _decimal_mark(self, cell: str) -> str | None:
        """Returns the mark with which to read the cell, or None if it is no number."""
        if not (_AMBIGUOUS.fullmatch(cell) and (self._is_text or "," in cell)):
            return next((mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(cell)), None)
        if self._decimal is None:
            whole, fraction = re.sub("[.,]", "", cell), cell.replace(",", ".")
            advice = "write it as one of those, or add --set decimal=point or decimal=comma"
            raise ValueError(f"{cell!r} may be {whole} or {fraction}; {advice}")
        return self._decimal


def _possible_marks(cell: str) -> list[str]:
    return [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(cell)]


def check_thousands(cells: Sequence[str], separator: str) -> None:
    """Raises ValueError where the separator seems to have cut a number such as 1,000 in two."""
    if separator not in (",", " "):
        return
    for before, cell in pairwise(cells):
        if cell[:1] == "0" and re.fullmatch(r"[-+−]?[1-9]\d{0,2} 0\d\d(\.\d+)?", f"{before} {cell}"):
            written = f"{before}{separator}{cell}"
            raise ValueError(f"{written!r} may be one number or two; write {before}{cell}, or drop the leading zero")
