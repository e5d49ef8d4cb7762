"""Finds the rows of a wide table that are not data: its header, and its titles and footnotes.

A wide table has a row for each word, such as `walk, walks, walked`. A header is recognised in two ways. It may hold
grammatical terms such as "plural". Or its cells may be unrelated strings, while those of a data row share a stem, which
`overlap` measures. `row.filled` is the list of a row's cells that are not empty.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from itertools import combinations, pairwise
from os.path import commonprefix
from statistics import mean, median, median_high

from attrs import evolve

from upsynth import Row

_TERMS = re.compile(
    r"\b(\d?(sg|pl)\d?|[123](st|nd|rd|[sp])|singular|plural|lemma|gloss|base|infinitive|present|past|future|participle|"
    r"nom(inative)?|acc(usative)?|gen(itive)?|dat(ive)?|masc(uline)?|fem(inine)?|prs|pst|nfin|"
    r"active|passive|causative|reflexive|(im)?perfect(ive)?|imperative|indicative|subjunctive|conditional|aorist|"
    r"preterite?|progressive|affirmative|negative|(in)?definite|(in)?transitive|comparative|superlative|diminutive|"
    r"dual|neuter|locative|ablative|allative|instrumental|vocative|ergative|absolutive|oblique|partitive|possessive|"
    r"form|word|meaning|translation|"
    r"(form|col|column) ?\d+)\b",
    re.IGNORECASE,
)
HEADER_ROWS = 20
"""A header is sought in this many rows at the top."""
SAMPLE_ROWS = 200
"""A table's layout is judged from this many rows."""
RELATED = 0.25
"""Cells with this much `overlap` are taken to be forms of one word."""
_UNRELATED = 0.2
"""Cells with less `overlap` than this are taken to be different words."""
_HEADER_CONTRAST = 5
"""The overlap of a typical data row is over this many times that of a header."""
_FEWEST_ALIKE = 5
"""Fewer forms than this may start or end alike by chance."""
_MOST_COMPARED = 6
"""`overlap` compares no more cells than this, since the number of pairs is quadratic."""


def find_header(rows: Sequence[Row], header: str, known: Collection[str]) -> int | None:
    """Returns the index of the header among `rows`, or None if there is none.

    `header` is the user's setting: "yes", "no" or "auto". `known` are a learned model's headings, in lower case.
    """
    if header == "no":
        return None
    for index, row in enumerate(rows[:HEADER_ROWS]):
        if _mostly([cell.casefold() in known for cell in row.filled]):
            return index
    top = _first_full_row(rows[:HEADER_ROWS])
    first, second, third = (i < len(rows) and are_labels(rows[i].filled) for i in range(top, top + 3))
    if second and not third and (first or overlap(rows[top].filled) < _UNRELATED):
        return top + 1  # The row above is a title, or the upper half of the header.
    if header == "yes" or (first and not second) or _differs_from_data(rows, top):
        return top
    return None


def _first_full_row(rows: Sequence[Row]) -> int:
    """Returns the index of the first row that holds grammatical terms, or is as wide as the table and is no title."""
    usual_width = median_high([len(row.filled) for row in rows if len(row.filled) > 1] or [1])
    titles = {row.line for row, below in pairwise(rows) if _is_sentence(row) and below.line > row.line + 1}
    for index, row in enumerate(rows):
        width = len(row.filled) if row[0] else len(row.filled) + 1  # A header's corner may be blank.
        if are_labels(row.filled) or (width >= usual_width and row.line not in titles):
            return index
    return 0


def _differs_from_data(rows: Sequence[Row], index: int) -> bool:
    """Returns whether the row at `index` is so unlike those below it that it must be their header."""
    candidate, body = rows[index], [row for row in rows[index + 1 : SAMPLE_ROWS] if len(row.filled) > 1]
    if not body or len(candidate.filled) < 2:
        return False
    if (_are_codes(candidate) and not any(map(_are_codes, body))) or _lacks_every_affix(candidate, body):
        return True
    # A language with prefixes has its stems at the end of the word, so both directions are tried.
    usual, step = max((median(overlap(row.filled, step) for row in body), step) for step in (1, -1))
    return usual >= RELATED and all(overlap(row.filled, step) < usual / _HEADER_CONTRAST for row in rows[: index + 1])


def stacked(upper: Row, lower: Row) -> Row | None:
    """Joins a header of two rows, in which `singular` may span `nominative` and `genitive`.

    Returns None unless the upper row has several cells and the lower one repeats a heading.
    """
    if len(upper.filled) < 2 or len(set(lower.filled)) == len(lower.filled):
        return None
    span, names = "", []
    for column, cell in enumerate(lower.cells):
        span = upper[column] or span
        names.append(f"{span} {cell}".strip() if cell not in ("", span) else upper[column])
    return evolve(lower, cells=names)


def find_captions(rows: Sequence[Row]) -> list[Row]:
    """Returns the titles, subheadings and footnotes: rows of one cell or of prose, in a style that no form has."""
    doubtful = {row.line: row for row in rows if len(row.filled) == 1 or _is_sentence(row)}
    if not doubtful or len(doubtful) == len(rows):
        return []
    form_styles = {_style(cell) for row in rows if row.line not in doubtful for cell in row.filled[:2]}
    return [row for row in doubtful.values() if any(style := _style(row.filled[0])) and style not in form_styles]


def overlap(cells: Sequence[str], step: int = 1) -> float:
    """Returns the mean, over pairs of cells, of the share of the shorter that is a common prefix.

    With a `step` of -1 it measures common suffixes.
    """
    pairs = combinations([cell[::step].casefold() for cell in cells[:_MOST_COMPARED]], 2)
    return mean([len(commonprefix(pair)) / min(map(len, pair)) for pair in pairs] or [0])  # noqa: RUF071


def overlap_at_either_end(cells: Sequence[str]) -> float:
    return max(overlap(cells), overlap(cells, -1))


def are_labels(cells: Sequence[str]) -> bool:
    """Returns whether the cells are mostly grammatical terms."""
    return len(cells) > 1 and _mostly(list(map(has_terms, cells)))


def has_terms(text: str) -> bool:
    return bool(_TERMS.search(text))


def _lacks_every_affix(row: Row, body: Sequence[Row]) -> bool:
    """Returns whether in each column all the forms have the same first or last letter, and the row's cell lacks it."""

    def lacks_affix(column: int) -> bool:
        forms = [other[column] for other in body if other[column]]
        constant_ends = [end for end in (0, -1) if len({form[end] for form in forms}) == 1]
        if len(forms) < _FEWEST_ALIKE or not constant_ends:
            return False
        return all(row[column][end] != forms[0][end] for end in constant_ends)

    return all(lacks_affix(column) for column, cell in enumerate(row.cells) if cell) and overlap(row.filled) < RELATED


def _are_codes(row: Row) -> bool:
    """Returns whether every cell is in capitals or has a digit, as NOM and 3sg do."""
    return all(cell.isupper() or any(map(str.isdigit, cell)) for cell in row.filled)


def _is_sentence(row: Row) -> bool:
    """Returns whether the row may be a line of prose that its own commas cut up."""
    return _is_prose(row.filled[0]) and overlap_at_either_end(row.filled) < RELATED


def _is_prose(text: str) -> bool:
    return " " in text and not text.isupper() and (text[0].isupper() or text.count(" ") > 3)


def _style(text: str) -> tuple[bool, ...]:
    """Returns the traits that may mark a text as a caption."""
    return text[0].isupper(), text.isupper(), _is_prose(text), text.endswith(":")


def _mostly(marks: Sequence[bool]) -> bool:
    return sum(marks) > len(marks) / 2
