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
REGULAR_LINES = 0.6
"""A file is a table, not running text, if this share of its lines have equally many of some separator."""
SINGLE_WORDS = 0.9
"""A column is a list of words if this share of its cells have one word each."""
_OPENING_BYTES = 8192
"""So much of a file shows whether it is running text."""
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm")
_WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’\u200c\u200d-][\p{L}\p{M}]+)*")
_COUNT = re.compile(r"\d[\d.,]*")
_HEADING = re.compile(r"(word|form|token|type)s?|word ?(forms?|list)", re.IGNORECASE)


def is_running_text(path: Path, is_untagged: bool) -> bool:
    """Whether a file's lines have many words, and no regular columns.

    If the user has said that the words are untagged, two words in a line are enough.
    """
    if path.suffix.lower() in _TABLE_SUFFIXES or not Path(str(path)).is_file():  # A DataFrame has only a name.
        return False
    try:
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES).decode(errors="ignore")
    except OSError:
        return False  # The table reader says why.
    lines = [line for line in opening.splitlines() if line.strip()]
    words_in_a_line = sum(not _COUNT.fullmatch(token) for token in opening.split()) / max(1, len(lines))
    if opening.startswith("{\\rt") or words_in_a_line < (2 if is_untagged else WORDS_IN_A_LINE) or are_spaced(lines):
        return False
    for separator in "\t,;| " if len(lines) > 1 and not is_untagged else "\t":
        number, lines_with_it = Counter(line.count(separator) for line in lines).most_common(1)[0]
        if number and lines_with_it >= REGULAR_LINES * len(lines):
            return False
    return not opening.isupper()  # Capitals are ARPAbet.


def text_layout(path: Path, encoding: str | None, folds_case: bool) -> Layout:
    text = unicodedata.normalize("NFC", read_text(path, encoding))
    lines = enumerate((text.lower() if folds_case else text).splitlines(), 1)
    how = "as running text" + ", in lower case" * folds_case
    return _layout(path, ((word, number) for number, line in lines for word in _WORD.findall(line)), how, [])


def list_layout(table: Table, header: str) -> Layout | None:
    """Returns None if the table is not a list of words."""
    rows = [(row, words) for row in table.rows if (words := _words_in(row)) and not row[0].startswith("# ")]
    if not rows:
        return None
    first_words = rows[0][1]
    is_label = len(first_words) > 1 or _HEADING.fullmatch(first_words[0][1])
    has_header = table.has_header or header == "yes" or (header == "auto" and bool(is_label))
    body = rows[has_header:]
    if not _is_one_column([words for _, words in body]):
        return None
    has_counts = any(map(_COUNT.fullmatch, " ".join(body[0][0].cells).split()))
    if has_header and len(first_words) > 1 + has_counts:
        return None  # It names a second column of forms, or is a row of them.
    used = {row.line for row, _ in body}
    passed = [
        f"line {row.line} ({' '.join(row.filled)[:40]})" for row in table.rows if row.filled and row.line not in used
    ]
    notes = [f"passed over, as a header, a comment or a number: {some(passed)}"] * bool(passed)
    return _layout(
        table.path, ((word, row.line) for row, words in body for _, word in words), "as a list of words", notes
    )


def _is_one_column(rows: Sequence[Sequence[tuple[int, str]]]) -> bool:
    """Whether all the words are in one column, and nearly every row has just one."""
    columns = {column for words in rows for column, _ in words}
    return len(columns) == 1 and sum(len(words) == 1 for words in rows) >= SINGLE_WORDS * len(rows)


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
