"""Where a wide table's data starts: below its header and its title, if it has them."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from itertools import combinations, takewhile
from os.path import commonprefix
from statistics import mean, median

from upsynth_morph.tables import Row

_TERMS = re.compile(
    r"\b(\d?(sg|pl)\d?|singular|plural|lemma|gloss|base|infinitive|present|past|future|participle|nominative|"
    r"accusative|genitive|dative|masculine|feminine|prs|pst|nfin|(form|col|column) ?\d+)\b",
    re.IGNORECASE,
)
_TOP, _SAMPLE = 20, 200


def find_header(rows: Sequence[Row], header: str, known: Collection[str]) -> int | None:
    """The header's place among rows that are not blank. `known` are a model's headings, in lower case."""
    if header == "no":
        return None
    top = rows[:_TOP]
    for place, row in enumerate(top):
        if _mostly([cell.casefold() in known for cell in row.filled]):
            return place
    most = max(len(row.filled) for row in top)
    # A header's corner may be blank.
    place = next(i for i, row in enumerate(top) if len(row.filled) + (not row[0]) >= most or _is_labels(row))
    if header == "yes":
        return place
    body = [row for row in rows[place + 1 : _SAMPLE] if len(row.filled) > 1]
    if _is_labels(rows[place]) and not any(map(_is_labels, body[:1])):
        return place
    if not body or len(rows[place].filled) < 2:
        return None
    usual, step = max((median(likeness(row.filled, step) for row in body), step) for step in (1, -1))
    unlike = all(likeness(row.filled, step) < usual / 5 for row in rows[: place + 1])
    return place if usual >= 0.25 and unlike else None


def count_titles(rows: Sequence[Row]) -> int:
    """In a table with no header, how many rows at the top are a title rather than a lexeme with one form."""
    forms = [row.filled[0] for row in rows[:_SAMPLE] if len(row.filled) > 1]
    looks = {_look(form) for form in forms}
    return len(list(takewhile(lambda row: looks and len(row.filled) == 1 and _look(row.filled[0]) not in looks, rows)))


def likeness(cells: Sequence[str], step: int = 1) -> float:
    """How much of a row's cells is a common start or, with a step of -1, a common end. From 0 to 1."""
    pairs = combinations([cell[::step].casefold() for cell in cells[:6]], 2)
    return mean([len(commonprefix(pair)) / min(map(len, pair)) for pair in pairs] or [0])  # noqa: RUF071


def _look(text: str) -> tuple[bool, ...]:
    return text[0].isupper(), text.isupper(), " " in text and text[0].isupper(), "=" in text


def _is_labels(row: Row) -> bool:
    return len(row.filled) > 1 and _mostly([bool(_TERMS.search(cell)) for cell in row.filled])


def _mostly(marks: Sequence[bool]) -> bool:
    return sum(marks) > len(marks) / 2
