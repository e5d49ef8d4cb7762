"""Reads tables from text whose cells are separated by tabs, semicolons, commas, bars or, between numbers, spaces.

The separator is the one that the most lines contain, once marks that separate nothing are masked: those in quotes, in
comments, in decimal numbers such as 2,5, and in lists of codes such as V;3;SG. The module `csv` then splits the cells.
"""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from upsynth._data.files import is_default_encoding, read_text_and_encoding
from upsynth._data.tables.cells import MOST_CELLS, MOST_TABLE_BYTES, Table, limit_error, tidy_rows, within_limits
from upsynth._data.tables.numbers import is_number
from upsynth._errors import InputError

_SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_SAMPLE_LENGTH = 50_000
"""The separator is chosen from this many characters at the start of a file."""
_COMMENT = re.compile(r"^\s*(#|//|%).*|\s#\s.*|(?<=\d) +#.*")
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])"([^"\n\t]*)"')
_DITTO_MARK = re.compile(r'(?<![^\t\r\n]) *" *(?![^\t\r\n])')
"""A quotation mark that is alone in a tab-separated cell, where it stands for the cell above."""
_CODE = r"[A-Z0-9][A-Z0-9.+_()-]*"
_CODE_LIST = re.compile(rf"(?<![^\t, |])(?=[^\t,|]{{0,80}}[A-Z]){_CODE}(?:; ?{_CODE})+(?= *(?:[\t,|]|$))")
"""A list such as V;3;SG, which is one cell although it holds semicolons."""


class _UnclosedQuoteError(InputError):
    """A quotation mark opens a cell and does not close it."""


def read_separated(path: Path, encoding: str | None) -> Table:
    """Returns the table in a text file. The separator is detected, and so is the encoding unless it is given."""
    text, encoding = read_text_and_encoding(path, encoding, MOST_TABLE_BYTES)
    separator, quotes = find_separator(text[:_SAMPLE_LENGTH]), True
    if separator != " " and text.count(separator) > MOST_CELLS:
        raise limit_error(MOST_CELLS, "cells", path)
    try:
        lines = within_limits(split_cells(text, separator, path), path)
    except _UnclosedQuoteError:
        # Tab-separated text often has no quoting, so the mark is an ordinary character there.
        if separator != "\t" or _DITTO_MARK.search(text):
            raise
        lines, quotes = within_limits(split_cells(text, separator, path, quotes=False), path), False
    source = f"separated by {_SEPARATOR_NAMES[separator]}" if separator in text else "in one column"
    if not is_default_encoding(encoding):
        source = f"in {encoding}, {source}"
    return Table(path, tidy_rows(lines, path), source, separator, quotes)


def find_separator(text: str) -> str:
    """Returns the separator that the most lines contain, not counting quotes, comments and decimal commas."""
    if excel_hint := re.match(r'"?sep=([\t;,|])', text):
        return excel_hint[1]
    if text.count(",\t") == text.count("\t"):  # The tabs only line up comma-separated cells.
        text = text.replace("\t", " ")
    unquoted = _QUOTED_CELL.sub(lambda cell: "0" if is_number(cell[1]) else "x", text)
    lines = [_without_decimal_commas(_COMMENT.sub("", line).rstrip()) for line in unquoted.splitlines()]
    masked = [_CODE_LIST.sub(_mask_code_list, line) if ";" in line else line for line in lines]

    # For each separator, the number of lines on which it occurs once, twice and so on.
    histograms = {mark: Counter(line.count(mark) for line in masked if mark in line) for mark in "\t;,|"}
    most_lines = max(histogram.total() for histogram in histograms.values())
    if sum(map(_is_space_separated, masked)) > most_lines:
        return " "
    if not most_lines:  # There is one column, unless the cells are all codes.
        return ";" if any(";" in line and line.isupper() for line in lines) else "\t"
    if histograms["\t"].total() > most_lines / 2:  # Unlike the other marks, a tab is seldom part of a cell.
        return "\t"

    def preference(mark: str) -> tuple[int, int, int]:
        """Prefers the mark on the most lines, then the one whose count is steadiest, then the most frequent."""
        usual_count, lines_with_it = next(iter(histograms[mark].most_common(1)), (0, 0))
        return histograms[mark].total(), lines_with_it, usual_count

    return max(";,|", key=preference)


def _mask_code_list(codes: re.Match[str]) -> str:
    """Returns a letter in place of a list of codes. In `plot A;1;2` the match is three cells, so it is kept."""
    line = codes.string
    continues_a_name = line[: codes.start()].endswith(" ") and not re.search("[\t,|]", line)
    has_later_letters = re.search(";.*[A-Z]", codes[0])
    return codes[0] if continues_a_name and not has_later_letters else "x"


def _without_decimal_commas(line: str) -> str:
    """Returns the line with digits in place of its commas, if another separator leaves them all inside numbers."""
    if "," not in line:
        return line
    for mark in "\t;| ":
        cells = [cell.strip() for cell in line.strip().split(mark)]
        if len(cells) > 1 and all(is_number(cell) for cell in cells if "," in cell):
            return line.replace(",", "0").replace(".", "0")
    return line


def _is_space_separated(line: str) -> bool:
    words = line.split()
    return len(words) > 1 and not re.search("[\t;,|]", line) and is_number(words[-1])


def split_cells(text: str, separator: str, path: Path | None, quotes: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Yields the number of each row's first line, and its cells. With `quotes` false, no cell is quoted."""
    if separator == " ":
        text = re.sub(r"(?<=\d) +#", " # ", text)  # A comment's mark after a number becomes a cell of its own.
        text = re.sub(r"[^\S\r\n]+", " ", text)
    elif quotes and '" ' in text:  # `csv` would refuse spaces after a closing quotation mark.
        text = re.sub(f'" +(?=[{separator}\r\n]|$)', '"', text)
    reader = csv.reader(
        io.StringIO(text, newline=None),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
    )
    unclosed = "has a quotation mark that is not closed at the end of its cell"
    line, width = 1, 0
    try:
        for cells in reader:
            # Two stray quotation marks make one cell of all that lies between them, in a row or across rows.
            swallows_cells = quotes and separator == "\t" and len(cells) < width and "\t" in "".join(cells)
            swallows_rows = reader.line_num > line and any(
                "\n" in cell and cell.count(separator) >= max(len(cells) - 1, 1) for cell in cells
            )
            if swallows_cells or swallows_rows:
                raise _UnclosedQuoteError(unclosed, path, line)
            yield line, cells
            width = len(cells) or width
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error) and line == reader.line_num:
            raise InputError(f"has a cell of more than {csv.field_size_limit():,} characters", path, line) from error
        raise _UnclosedQuoteError(unclosed, path, line) from error
