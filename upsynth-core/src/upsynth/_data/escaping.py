"""Keeps users' text from steering a terminal, a table or a spreadsheet."""

from __future__ import annotations

import re
from collections.abc import Iterable

_STEERS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
"""Controls, line separators, marks of direction, and the stand-ins for a file name's stray bytes."""
_IN_TEXT, _IN_LINE = re.compile(f"[{_STEERS}]"), re.compile(f"[\t\n{_STEERS}]")
_FORMULA = re.compile(r'[\s"]*(?![-+]?\d+\.?\d*$)(=|[-+@].*([^\w\s-]|\d))', re.DOTALL)
"""A signed number or an affix such as -ing holds nothing to run."""


def plain(text: str) -> str:
    """Users' text with its control and direction characters spelled out. Tabs and line ends are kept."""
    return _IN_TEXT.sub(_spelled, text)


def one_line(text: str) -> str:
    """The same, with tabs and line ends spelled out too."""
    return _IN_LINE.sub(_spelled, text)


def plain_row(cells: Iterable[object], separator: str = "\t", quotes: bool = True) -> str:
    """A table's row, with no line end, in which no cell can forge another, steer a terminal or run as a formula.

    Between tabs, a cell's own tabs and line ends are spelled out; between other separators it is quoted, as in CSV.
    With `quotes` false, a quotation mark is a letter like any other.
    """
    return separator.join(_cell(str(cell), separator, quotes) for cell in cells)


def _cell(text: str, separator: str, quotes: bool) -> str:
    text = one_line(text) if separator == "\t" else plain(text)
    text = "'" + text if _FORMULA.match(text) else text
    if quotes and (separator in text or "\n" in text or text.lstrip().startswith('"')):
        return '"' + text.replace('"', '""') + '"'
    return text


def _spelled(found: re.Match[str]) -> str:
    return ascii(found[0])[1:-1]
