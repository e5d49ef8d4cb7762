"""Numbers as people write them: with a decimal point or a decimal comma, and perhaps with marks between thousands."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{thousands} '’])(?:\d\d\d?(?P=mark))*\d{{3}}"
    fraction = "*" if decimal == "." else "+"  # A comma with no digit after it parts two numbers.
    return re.compile(rf"[-+−]?(?:(?:\d+|{grouped})(?:[{decimal}]\d{fraction})?|[{decimal}]\d+)(?:[eE][-+−]?\d+)?")


_WRITTEN = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_PLAIN = {
    "point": str.maketrans("−", "-", ", '’"),
    "comma": str.maketrans("−,", "-.", ". '’"),
}
_EITHER_WAY = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_USUAL = re.compile(r"-?[0-9]{1,15}(\.[0-9]*)?").fullmatch
_LONGEST = 400  # A float has no more digits.


def is_number(cell: str) -> bool:
    return bool(_WRITTEN["point"].fullmatch(cell) or _WRITTEN["comma"].fullmatch(cell))


class Numbers:
    """Reads the numbers of one table. 1,500 and 1.500 can be read in two ways, which its other cells may settle."""

    def __init__(
        self, cells: Iterable[str], decimal: str | None = None, is_text: bool = True, is_doubtful: bool = False
    ) -> None:
        """`decimal` is the user's word, for when they do not. Unless `is_text`, upsynth itself wrote the points.

        With no comma in sight a point is a decimal one, unless the table `is_doubtful`.
        """
        marked = [cell for cell in cells if "," in cell or (is_text and "." in cell)]
        self._is_text, self._decimal = is_text, "point"
        if any("," in cell for cell in marked) or decimal == "comma" or is_doubtful:
            shown = {ways[0] for cell in set(marked) if len(ways := _ways(cell)) == 1}
            self._decimal = shown.pop() if len(shown) == 1 else decimal or "auto"

    def __call__(self, cell: str) -> float:
        """A whole number is an exact int. Raises ValueError, in words for the user, if the cell is no sure number."""
        if self._decimal == "point" and _USUAL(cell):
            return int(value) if (value := float(cell)).is_integer() else value
        way = "point" if _WRITTEN["point"].fullmatch(cell) else "comma" if _WRITTEN["comma"].fullmatch(cell) else None
        if self._decimal != "point" and _EITHER_WAY.fullmatch(cell) and (self._is_text or "," in cell):
            way = self._decimal
        if way == "auto":
            whole, fraction = re.sub("[.,]", "", cell), cell.replace(",", ".")
            advice = "write it as one of those, or add --set decimal=point or decimal=comma"
            raise ValueError(f"{cell!r} may be {whole} or {fraction}; {advice}")
        text = cell.translate(_PLAIN[way]) if way and len(cell) < _LONGEST else "nan"
        if not math.isfinite(value := float(text)):
            raise ValueError(f"{cell[:40]!r} is not a number; write one such as -1.5")
        if (whole := re.sub(r"\.0*$", "", text)).lstrip("+-").isdigit():
            return int(whole)
        return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _ways(cell: str) -> list[str]:
    return [way for way, pattern in _WRITTEN.items() if pattern.fullmatch(cell)]


def is_missing(cell: str) -> bool:
    """Where a number belongs, these are no words."""
    return cell.lower() in ("", "nan", "na", "null", "none")


def check_thousands(cells: Sequence[str], separator: str) -> None:
    """Raises ValueError where the separator seems to have cut a number such as 1,000 in two."""
    for before, cell in pairwise(cells if separator in (",", " ") else ()):
        if cell[:1] == "0" and re.fullmatch(r"[-+−]?[1-9]\d{0,2} 0\d\d(\.\d+)?", f"{before} {cell}"):
            written = f"{before}{separator}{cell}"
            raise ValueError(f"{written!r} may be one number or two; write {before}{cell}, or drop the leading zero")
