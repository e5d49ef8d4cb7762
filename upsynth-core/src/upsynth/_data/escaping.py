"""Escapes users' text, so that it cannot control a terminal, break a table or run in a spreadsheet."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
"""Control characters, line separators, direction marks, and the surrogates that stand for bad bytes in a file name."""
_UNSAFE_IN_TEXT, _UNSAFE_IN_LINE = re.compile(f"[{_CONTROLS}]"), re.compile(f"[\t\n{_CONTROLS}]")
_NUMBER = r"[-+](\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?$"
_FORMULA = re.compile(rf'[\s"]*(?!{_NUMBER})(=|[-+@].*([^\w\s-]|\d))', re.DOTALL)
"""A cell that a spreadsheet would run: it starts with `=`, or starts with `-`, `+` or `@` and has a digit or
punctuation. Spaces and quotes may come first, since a reader may strip them. A number, or an affix, is harmless."""


def plain(text: str) -> str:
    """Returns the text with its control and direction characters escaped. Tabs and line feeds are kept."""
    return _UNSAFE_IN_TEXT.sub(_escape, text)


def one_line(text: str) -> str:
    """Returns the text with its control characters, direction marks, tabs and line ends escaped."""
    return _UNSAFE_IN_LINE.sub(_escape, text)


def plain_row(cells: Iterable[object], separator: str = "\t", quotes: bool = True) -> str:
    """Returns a table's row, with no line end. No cell can split in two, control a terminal or run as a formula.

    If the separator is a tab, the tabs and line ends in a cell are escaped. Otherwise the cell is quoted where needed,
    as in CSV. With `quotes` false no cell is quoted, so none may hold a separator other than a tab.
    """
    return separator.join(_safe_cell(str(cell), separator, quotes) for cell in cells)


def _safe_cell(text: str, separator: str, quotes: bool) -> str:
    """Returns a cell escaped, with an apostrophe before a formula, and quoted if it could be taken for several."""
    text = one_line(text) if separator == "\t" else plain(text)
    if _FORMULA.match(text) and _FORMULA.match(_without_combining_marks(text)):
        text = "'" + text
    if quotes and (separator in text or "\n" in text or text.lstrip().startswith('"')):
        return '"' + text.replace('"', '""') + '"'
    return text


def _without_combining_marks(text: str) -> str:
    """Drops accents and vowel signs, which `re` would take for punctuation."""
    return "".join(character for character in text if not unicodedata.category(character).startswith("M"))


def _escape(match: re.Match[str]) -> str:
    return ascii(match[0])[1:-1]
