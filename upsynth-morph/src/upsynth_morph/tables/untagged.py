"""Reads words that have no tags: a list with a word and perhaps a count on each line, or running text."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import regex

from upsynth import InputError, Row, Table, read_text
from upsynth_morph.lexicon import WORD_LIST
from upsynth_morph.sounds import are_spaced
from upsynth_morph.tables.entries import Entry, Layout
from upsynth_morph.wording import counted, some

TAG = "word"
MOST_WORDS = 200_000
"""The most distinct words in a text. A table may have as many rows."""
WORDS_IN_A_LINE = 4
"""Running text has at least this many words in an average line."""
REGULAR = 0.9
"""A file is a list, or a table, if this share of its lines have the same shape."""
_OPENING_BYTES = 8192
"""So much of a file shows whether it is running text."""
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm")
_WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’\u200c\u200d-][\p{L}\p{M}]+)*")
_COUNT = re.compile(r"\d[\d.,]*")
_HEADING = re.compile(r"(word|form|token|type)s?|word ?(forms?|list)", re.IGNORECASE)


def is_running_text(path: Path) -> bool:
    """Whether a file's lines have many words, and no regular columns."""
    if path.suffix.lower() in _TABLE_SUFFIXES or not Path(str(path)).is_file():  # A DataFrame has only a name.
        return False
    try:
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES).decode(errors="ignore")
    except OSError:
        return False  # The table reader says why.
    lines = [line for line in opening.splitlines() if line.strip()]
    if opening.startswith("{\\rt") or len(opening.split()) < WORDS_IN_A_LINE * max(1, len(lines)) or are_spaced(lines):
        return False
    for separator in "\t,;| " if len(lines) > 1 else "\t":
        number, lines_with_it = Counter(line.count(separator) for line in lines).most_common(1)[0]
        if number and lines_with_it >= (REGULAR if separator in ", " else 1 / 2) * len(lines):
            return False
    return not opening.isupper()  # Capitals are ARPAbet.


def text_layout(path: Path, encoding: str | None, folds_case: bool) -> Layout:
    text = unicodedata.normalize("NFC", read_text(path, encoding))
    lines = enumerate((text.lower() if folds_case else text).splitlines(), 1)
    how = "as running text" + ", in lower case" * folds_case
    return _layout(path, ((word, number) for number, line in lines for word in _WORD.findall(line)), how, [])


def list_layout(table: Table, header: str, is_certain: bool) -> Layout | None:
    """None if the table is not a list of words, unless the user has said that it is."""
    rows = [row for row in table.rows if any(row.typed) and not row[0].startswith("# ")]
    found = [(row, words) for row in rows if (words := _words_in(row))]
    shapes = Counter(words[0][0] for _, words in found if len(words) == 1)
    if not found or not (is_certain or max(shapes.values(), default=0) >= REGULAR * len(found) - 1):
        return None
    first = found[0][1]
    is_label = len(first) > 1 or _HEADING.fullmatch(first[0][1])
    body = found[1:] if table.has_header or header == "yes" or (header == "auto" and is_label) else found
    if not is_certain and (not body or len({column for _, words in body for column, _ in words}) > 1):
        return None
    if not is_certain and (
        not shapes or len(first) > 1 + any(map(_COUNT.fullmatch, " ".join(body[0][0].cells).split()))
    ):
        return None  # A heading for a second column of forms, or a row of them.
    notes = [f"passed over as a header: line {found[0][0].line} ({some(found[0][0].filled)})"] * (body is not found)
    used = {row.line for row, _ in found}
    if passed := [
        f"line {row.line} ({' '.join(row.filled)[:40]})" for row in table.rows if row.filled and row.line not in used
    ]:
        notes.append(f"passed over, as a comment or a number: {some(passed)}")
    listed = ((word, row.line) for row, words in body for _, word in words)
    return _layout(table.path, listed, "as a list of words", notes)


def _words_in(row: Row) -> list[tuple[int, str]]:
    """A row's words, each with its column. A word such as null, which a table would take for a gap, is kept."""
    cells = (cell or typed.strip() * typed.strip().isalpha() for cell, typed in zip(row.cells, row.typed, strict=False))
    return [(column, word) for column, cell in enumerate(cells) for word in cell.split() if not _COUNT.fullmatch(word)]


def _layout(path: Path, words: Iterable[tuple[str, int]], how: str, notes: Sequence[str]) -> Layout:
    first_lines: dict[str, int] = {}
    for word, line in words:
        first_lines.setdefault(word, line)
        if len(first_lines) > MOST_WORDS:
            raise InputError(f"has more than the limit of {MOST_WORDS:,} different words", path, line)
    if not first_lines:
        raise InputError("holds no words", path)
    entries = [Entry(word, word, (TAG,), (word,), (0,), path, line) for word, line in first_lines.items()]
    notes = [f"read {how}, with {counted(len(entries), 'different word')}", *notes]
    return Layout(WORD_LIST, False, (TAG,), [], [], entries, [f"{path.name}: {note}" for note in notes])
