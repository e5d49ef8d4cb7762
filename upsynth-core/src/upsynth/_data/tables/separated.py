"""Text with tabs, semicolons, commas, bars or, between numbers, spaces."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from upsynth._data.files import is_usual, read_text_and_encoding
from upsynth._data.tables.cells import MOST_BYTES, MOST_CELLS, Table, tidied, too_many, within_limits
from upsynth._data.tables.numbers import is_number
from upsynth._errors import InputError

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_SAMPLE = 50_000
_COMMENT = re.compile(r"^\s*(#|//|%).*|\s#\s.*|(?<=\d) +#.*")
_CODE = r"[A-Z0-9][A-Z0-9.+_()-]*"
_CODES = re.compile(rf"(?<![^\t, |])(?=[^\t,|]{{0,80}}[A-Z]){_CODE}(?:; ?{_CODE})+(?= *(?:[\t,|]|$))")
"""A list such as V;3;SG, which is one cell."""


class _UnpairedError(InputError):
    """A quotation mark opens a cell and does not close it."""


def read_separated(path: Path, encoding: str | None) -> Table:
    text, encoding = read_text_and_encoding(path, encoding, MOST_BYTES)
    separator, quotes = find_separator(text[:_SAMPLE]), True
    if separator != " " and text.count(separator) > MOST_CELLS:
        raise too_many(MOST_CELLS, "cells", path)
    try:
        lines = within_limits(split(text, separator, path), path)
    except _UnpairedError:
        # Tab-separated text often has no quoting, and then the mark is a letter. Alone in a cell, it is a ditto.
        if separator != "\t" or re.search(r'(?<![^\t\r\n]) *" *(?![^\t\r\n])', text):
            raise
        lines, quotes = within_limits(split(text, separator, path, quotes=False), path), False
    parted = f"separated by {SEPARATORS[separator]}" if separator in text else "in one column"
    source = f"in {encoding}, " * (not is_usual(encoding)) + parted
    return Table(path, tidied(lines, path), source, separator, quotes)


def find_separator(text: str) -> str:
    """The one that most lines have. Those in quotes or comments do not count, nor do decimal commas."""
    if hint := re.match(r'"?sep=([\t;,|])', text):  # Excel's
        return hint[1]
    if text.count(",\t") == text.count("\t"):  # Tabs only line up the cells.
        text = text.replace("\t", " ")
    quoted = re.sub(r'(?<![^\s,;|])"([^"\n\t]*)"', lambda found: "0" if is_number(found[1]) else "x", text)
    lines = [_without_decimal_commas(_COMMENT.sub("", line).rstrip()) for line in quoted.splitlines()]
    bare = [_CODES.sub(_as_one_cell, line) if ";" in line else line for line in lines]
    counts = {mark: Counter(line.count(mark) for line in bare if mark in line) for mark in "\t;,|"}
    most = max(each.total() for each in counts.values())
    if sum(map(_is_spaced, bare)) > most:
        return " "
    if not most:  # One column, unless the cells are all codes.
        return ";" if any(";" in line and line.isupper() for line in lines) else "\t"
    if counts["\t"].total() > most / 2:
        return "\t"
    # On a tie, the one whose count is the same on most lines, and then the commoner.
    return max(";,|", key=lambda mark: (counts[mark].total(), [each[::-1] for each in counts[mark].most_common(1)]))


def _as_one_cell(codes: re.Match[str]) -> str:
    """In `plot A;1;2`, they are cells after all."""
    is_last_word = codes.string[: codes.start()].endswith(" ") and not re.search("[\t,|]", codes.string)
    return codes[0] if is_last_word and not re.search(";.*[A-Z]", codes[0]) else "x"


def _without_decimal_commas(line: str) -> str:
    for mark in "\t;| " if "," in line else "":
        cells = [cell.strip() for cell in line.strip().split(mark)]
        if len(cells) > 1 and all(is_number(cell) for cell in cells if "," in cell):
            return line.replace(",", "0").replace(".", "0")
    return line


def _is_spaced(line: str) -> bool:
    words = line.split()
    return len(words) > 1 and not re.search("[\t;,|]", line) and is_number(words[-1])


def split(text: str, separator: str, path: Path | None, quotes: bool = True) -> Iterator[tuple[int, list[str]]]:
    if separator == " ":
        text = re.sub(r"[^\S\r\n]+", " ", re.sub(r"(?<=\d) +#", " # ", text))
    elif quotes and '" ' in text:
        text = re.sub(f'" +(?=[{separator}\r\n]|$)', '"', text)
    reader = csv.reader(
        io.StringIO(text, newline=None),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
    )
    line, width, unpaired = 1, 0, "has a quotation mark that is not closed at the end of its cell"
    try:
        for cells in reader:
            # Two stray marks, side by side or one above the other, make one cell of all that lies between them.
            if quotes and separator == "\t" and len(cells) < width and "\t" in "".join(cells):
                raise _UnpairedError(unpaired, path, line)
            if reader.line_num > line and any(
                "\n" in cell and cell.count(separator) >= max(len(cells) - 1, 1) for cell in cells
            ):
                raise _UnpairedError(unpaired, path, line)
            yield line, cells
            width = len(cells) or width
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error) and line == reader.line_num:
            raise InputError(f"has a cell of more than {csv.field_size_limit():,} characters", path, line) from error
        raise _UnpairedError(unpaired, path, line) from error
