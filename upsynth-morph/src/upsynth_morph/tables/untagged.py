"""Reads words that have no grammatical tags: a list with a word and perhaps a count on each line, or running text.

Either is read as a table of one column, headed "word": a `Layout` with an `Entry` for each distinct word.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import starmap, takewhile
from pathlib import Path

import regex

from upsynth import InputError, Row, Table, read_text
from upsynth_morph.lexicon import WORD_LIST
from upsynth_morph.sounds import are_spaced
from upsynth_morph.tables.entries import Entry, Layout, is_comment, listed_lines
from upsynth_morph.wording import counted

TAG = "word"
MOST_WORDS = 200_000
"""The most distinct words in a text. A table may have as many rows."""
WORDS_IN_A_LINE = 4
"""Running text has at least this many words in an average line."""
REGULAR_LINES = 0.6
"""A file is a table, not running text, if this share of its lines have equally many of some separator."""
SINGLE_WORDS = 0.9
"""A column is a list of words if this share of its cells have one word each."""
MOST_LABEL_ROWS = 2
"""A list may have a title and a header."""
_OPENING_BYTES = 8192
"""So much of a file shows whether it is running text."""
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm")
_WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’\u200c\u200d-][\p{L}\p{M}]+)*")
_COUNT = re.compile(r"\d[\d.,\s]*([eE][+-]?\d+)?")
_HEADING = re.compile(r"(word|form|token|type)s?|word ?(forms?|list)", re.IGNORECASE)

Words = list[tuple[int, str]]
"""The words of one row, each with its column."""


def is_running_text(path: Path, is_untagged: bool) -> bool:
    """Returns whether a file's lines have many words, and no regular columns.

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
    is_rtf, is_arpabet = opening.startswith("{\\rt"), opening.isupper()
    if is_rtf or is_arpabet or words_in_a_line < (2 if is_untagged else WORDS_IN_A_LINE) or are_spaced(lines):
        return False
    separators = "\t,;| " if len(lines) > 1 and not is_untagged else "\t"
    for separator in separators:
        usual_count, lines_with_it = Counter(line.count(separator) for line in lines).most_common(1)[0]
        if usual_count and lines_with_it >= REGULAR_LINES * len(lines):
            return False
    return True


def text_layout(path: Path, encoding: str | None, folds_case: bool) -> Layout:
    """Reads the words of running text. A word is a run of letters, with any hyphens or apostrophes inside it."""
    text = unicodedata.normalize("NFC", read_text(path, encoding))
    lines = enumerate((text.lower() if folds_case else text).splitlines(), 1)
    how = "as running text, in lower case" if folds_case else "as running text"
    return _layout(path, ((word, number) for number, line in lines for word in _WORD.findall(line)), how, [])


def list_layout(table: Table, header: str) -> Layout | None:
    """Reads a table as a list of words, or returns None if it is not one. `header` is "yes", "no" or "auto"."""
    filled = [row for row in table.rows if any(row.typed) and not is_comment(row)]
    counts = _count_columns(filled)
    rows = [(row, words) for row in filled if (words := _words_in(row, counts))]
    rows = rows[_label_rows(rows, counts, "yes" if table.has_header else header) :]
    if not _is_one_column([words for _, words in rows], has_counts=bool(counts)):
        return None
    used = {row.line for row, _ in rows}
    word_column, _ = rows[0][1][0]
    unused = (row for row in filled if row.line not in used)
    if not counts and any(column != word_column for row in unused for column, _ in _words_in(row, ())):
        return None  # A header names a second column of forms, or is a row of them.
    passed = [row for row in table.rows if row.filled and row.line not in used]
    notes = [f"passed over, as a header, a comment or a number: {listed_lines(passed)}"] if passed else []
    words_with_lines = ((word, row.line) for row, words in rows for _, word in words)
    return _layout(table.path, words_with_lines, "as a list of words", notes)


def _count_columns(rows: Sequence[Row]) -> set[int]:
    """Returns the columns in which most rows have a number. Nothing in them is a word, not even a heading or n/a."""
    numbers = Counter(column for row in rows for column, cell in enumerate(row.cells) if _COUNT.fullmatch(cell))
    return {column for column, count in numbers.items() if count > len(rows) / 2}


def _label_rows(rows: Sequence[tuple[Row, Words]], counts: Collection[int], header: str) -> int:
    """Returns how many rows at the top are a title or a header: those with no count that do not look like one word."""

    def is_label(row: Row, words: Words) -> bool:
        if any(character.isdigit() for column in counts for character in row[column]):
            return False
        return len(words) > 1 or bool(_HEADING.fullmatch(words[0][1])) or any(row[column] for column in counts)

    labels = list(takewhile(bool, starmap(is_label, rows[:MOST_LABEL_ROWS])))
    return 0 if header == "no" else max(len(labels), 1 if header == "yes" else 0)


def _is_one_column(rows: Sequence[Words], has_counts: bool) -> bool:
    """Returns whether all the words are in one column and, unless they have counts, nearly every row has just one."""
    columns = {column for words in rows for column, _ in words}
    return len(columns) == 1 and (has_counts or sum(len(words) == 1 for words in rows) >= SINGLE_WORDS * len(rows))


def _words_in(row: Row, counts: Collection[int]) -> Words:
    """Returns a row's words outside the columns of counts. A word such as null is kept, and not taken for a gap."""
    typed = (text.strip() for text in row.typed)
    cells = (cell or (text if text.isalpha() else "") for cell, text in zip(row.cells, typed, strict=False))
    outside = ((column, cell) for column, cell in enumerate(cells) if column not in counts)
    return [(column, word) for column, cell in outside for word in cell.split() if not _COUNT.fullmatch(word)]


def _layout(path: Path, words: Iterable[tuple[str, int]], how: str, notes: Sequence[str]) -> Layout:
    """Makes a table of the distinct words. Each comes with its line, and `how` tells the user how they were read."""
    first_lines: dict[str, int] = {}
    for word, line in words:
        first_lines.setdefault(word, line)
        if len(first_lines) > MOST_WORDS:
            raise InputError(f"has more than the limit of {MOST_WORDS:,} different words", path, line)
    if not first_lines:
        raise InputError("holds no words", path)
    entries = [word_entry(word, path, line) for word, line in first_lines.items()]
    notes = [f"read {how}, with {counted(len(entries), 'different word')}", *notes]
    return Layout(WORD_LIST, entries, [f"{path.name}: {note}" for note in notes], headings=(TAG,))


def word_entry(word: str, path: Path, line: int) -> Entry:
    return Entry(word, word, (TAG,), (word,), (0,), path, line)
