"""Which rows of a wide table are not data: its header, and its titles and footnotes."""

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
_TOP, _SAMPLE = 20, 200
"""A header is sought in the first so many rows, and is compared with so many."""
_FEWEST_ALIKE = 5
"""Fewer forms than this may start or end alike by chance."""


def find_header(rows: Sequence[Row], header: str, known: Collection[str]) -> int | None:
    """The index of the header among `rows`, or None. `known` are a model's headings, in lower case."""
    if header == "no":
        return None
    top = rows[:_TOP]
    for place, row in enumerate(top):
        if _mostly([cell.casefold() in known for cell in row.filled]):
            return place
    full = median_high([len(row.filled) for row in top if len(row.filled) > 1] or [1])
    titles = {row.line for row, below in pairwise(top) if _is_sentence(row) and below.line > row.line + 1}
    # A header's corner may be blank.
    wide = [
        are_labels(row.filled) or (len(row.filled) + (not row[0]) >= full and row.line not in titles) for row in top
    ]
    place = wide.index(True) if any(wide) else 0
    first, second, third = [*(are_labels(row.filled) for row in rows[place : place + 3]), False, False][:3]
    if second and not third and (first or overlap(rows[place].filled) < 0.2):
        return place + 1
    if header == "yes" or (first and not second):
        return place
    body = [row for row in rows[place + 1 : _SAMPLE] if len(row.filled) > 1]
    if not body or len(rows[place].filled) < 2:
        return None
    if (_are_codes(rows[place]) and not any(map(_are_codes, body))) or _lacks_every_affix(rows[place], body):
        return place
    usual, step = max((median(overlap(row.filled, step) for row in body), step) for step in (1, -1))
    unlike = all(overlap(row.filled, step) < usual / 5 for row in rows[: place + 1])
    return place if usual >= 0.25 and unlike else None


def stacked(upper: Row, lower: Row) -> Row | None:
    """Joins a header of two rows, in which `singular` may span `nominative` and `genitive`. None if it is not one."""
    if len(upper.filled) < 2 or len(set(lower.filled)) == len(lower.filled):
        return None
    span, names = "", []
    for column, cell in enumerate(lower.cells):
        span = upper[column] or span
        names.append(f"{span} {cell}".strip() if cell not in ("", span) else upper[column])
    return evolve(lower, cells=names)


def find_captions(rows: Sequence[Row]) -> list[Row]:
    """The rows that are one cell or a sentence, and not written as forms are: titles, subheadings and footnotes."""
    doubtful = {row.line: row for row in rows if len(row.filled) == 1 or _is_sentence(row)}
    styles = {_style(cell) for row in rows if doubtful and row.line not in doubtful for cell in row.filled[:2]}
    return [row for row in doubtful.values() if styles and any(style := _style(row.filled[0])) and style not in styles]


def overlap(cells: Sequence[str], step: int = 1) -> float:
    """The mean share of two cells that is a common prefix or, with a `step` of -1, a common suffix."""
    pairs = combinations([cell[::step].casefold() for cell in cells[:6]], 2)
    return mean([len(commonprefix(pair)) / min(map(len, pair)) for pair in pairs] or [0])  # noqa: RUF071


def are_labels(cells: Sequence[str]) -> bool:
    """Whether the cells are mostly grammatical terms."""
    return len(cells) > 1 and _mostly(list(map(has_terms, cells)))


def has_terms(text: str) -> bool:
    return bool(_TERMS.search(text))


def _lacks_every_affix(row: Row, body: Sequence[Row]) -> bool:
    """Whether in each column all the forms start or end alike, and the row's cell does not."""

    def lacks_affix(column: int) -> bool:
        forms = [other[column] for other in body if other[column]]
        edges = [(edge, {form[edge] for form in forms}) for edge in (0, -1)]
        shared = [(edge, letters) for edge, letters in edges if len(letters) == 1]
        return (
            len(forms) >= _FEWEST_ALIKE and bool(shared) and all(row[column][edge] not in own for edge, own in shared)
        )

    return all(lacks_affix(column) for column, cell in enumerate(row.cells) if cell) and overlap(row.filled) < 0.25


def _are_codes(row: Row) -> bool:
    return all(cell.isupper() or any(map(str.isdigit, cell)) for cell in row.filled)


def _is_sentence(row: Row) -> bool:
    """Whether the row may be a line of prose that its own commas cut up."""
    return _is_prose(row.filled[0]) and max(overlap(row.filled), overlap(row.filled, -1)) < 0.25


def _is_prose(text: str) -> bool:
    return " " in text and not text.isupper() and (text[0].isupper() or text.count(" ") > 3)


def _style(text: str) -> tuple[bool, ...]:
    return text[0].isupper(), text.isupper(), _is_prose(text), text.endswith(":")


def _mostly(marks: Sequence[bool]) -> bool:
    return sum(marks) > len(marks) / 2
