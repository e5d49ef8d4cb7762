"""Finds the columns of a wide table that hold remarks (glosses, notes or numbers) instead of word forms.

A wide table has a row for each word, such as `ip, ipin, ipler, rope`. A column that is plainly a remark is dropped. If
another column's cells do not resemble the rest of their rows, as "rope" does not, the user is asked what it is.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path
from statistics import mean, median

from upsynth import InputError, Row
from upsynth_morph.tables.entries import named_column
from upsynth_morph.tables.headers import are_labels, overlap
from upsynth_morph.wording import some

_HEADINGS = re.compile(
    r"(english )?(gloss(es)?|meaning|translation)|english|notes?|comments?|remarks?|source|id|no\.?|#|freq(uency)?|"
    r"pos|part of speech|class|gender"
)
_GLOSS = re.compile(r"[‘'`“].+[’'”]")
_NUMBER = re.compile(r"\(?\d[\d.,/: -]*[a-z]?[.)]?|\(?([a-z]|[ivx]+)[.)]")
_FEWEST_ROWS = 4
"""Fewer rows are too few to judge a column by."""
_MOST_ROWS, _MOST_COLUMNS, _MOST_LETTERS = 60, 12, 40
"""How much of a table, and of each cell, is compared."""
_UNLIKE, _ALIKE = 0.1, 0.3
"""A column is doubtful if its `_resemblance` is below the first, while some column's is above the second."""
_PLAINLY_RELATED = 0.6
"""Cells with this similarity are related, even in a table whose words all look alike."""
_SHARED_DOWN = 0.5
"""A column seems to be one word's forms if its cells have this share in common at their start."""


def obvious_remarks(headings: Sequence[str], rows: Sequence[Row]) -> set[int]:
    """Returns the columns that have a heading such as "gloss", or that hold only numbers or only quoted glosses."""

    def holds_only(pattern: re.Pattern[str], column: int) -> bool:
        return any(row[column] for row in rows) and all(pattern.fullmatch(row[column]) for row in rows if row[column])

    return {
        column
        for column, name in enumerate(headings)
        if _HEADINGS.fullmatch(name.casefold()) or holds_only(_GLOSS, column) or holds_only(_NUMBER, column)
    }


def named_remarks(setting: str, headings: Sequence[str], path: Path) -> set[int]:
    """Returns the columns that the setting `ignore` lists, by heading or by number."""
    names = [] if setting == "none" else [name.strip() for name in setting.split(",")]
    places = {name: named_column(name, headings, len(headings), path) for name in names}
    if absent := [name for name, column in places.items() if column is None]:
        raise InputError(f"has no column {absent[0]!r} to ignore; it has {some(headings)}", path)
    return {column for column in places.values() if column is not None}


def check_forms(columns: Sequence[int], remarks: set[int], rows: Sequence[Row], path: Path) -> None:
    """Raises `InputError` if one of `columns` may not hold forms, or if each word is a column instead of a row."""
    compared = columns[:_MOST_COLUMNS]
    sample = list(islice((row for row in rows if len([i for i in compared if row[i]]) > 1), _MOST_ROWS))
    if sample and _is_transposed([[row[column] for column in compared] for row in sample]):
        advice = "turn the table to have a row a lexeme or, if it has that, add --set ignore=none"
        if len(columns) == 3:
            advice += "; if a line is a lemma, a form and tags, add --set layout=triples"
        raise InputError(f"each column seems to be a lexeme; {advice}", path)
    scores = {column: score for column in compared if (score := _resemblance(column, compared, sample)) is not None}
    doubtful = [column for column, score in scores.items() if score < _UNLIKE]
    if not doubtful or max(scores.values()) <= _ALIKE:
        return
    first = doubtful[0]
    advice = f"If it holds glosses or notes, add --set ignore={_numbers({*remarks, *doubtful})}; "
    advice += f"if forms, --set ignore={_numbers(remarks) or 'none'}"
    if len(columns) >= 3:  # It may be a table of lemmas, forms and tags.
        advice += f"; if tags, --set tags={first + 1}" + (", with lemma and form likewise" if len(columns) > 3 else "")
    cells = list(dict.fromkeys(row[first] for row in sample if row[first]))
    raise InputError(f"column {first + 1} ({some(cells, 3)}) is unlike the other forms in its rows. {advice}", path)


def _numbers(columns: set[int]) -> str:
    return ",".join(str(column + 1) for column in sorted(columns))


def _is_transposed(rows: Sequence[Sequence[str]]) -> bool:
    """Returns whether the rows start with labels such as 1sg, or stems are shared down the columns and not across."""
    columns = [list(filter(None, column)) for column in zip(*rows, strict=True)]
    across = max(mean(overlap(list(filter(None, row)), step) for row in rows) for step in (1, -1))
    down = median(map(overlap, columns))
    return are_labels(columns[0]) or (len(rows) >= _FEWEST_ROWS and down > _SHARED_DOWN and across < down / 2)


def _resemblance(column: int, columns: Sequence[int], rows: Sequence[Row]) -> float | None:
    """Returns how much more a column's cells resemble their own rows than distant rows, or None if rows are too few."""
    rows = [row for row in rows if row[column]]
    if len({tuple(row[other] for other in columns if other != column) for row in rows}) < _FEWEST_ROWS:
        return None

    def similarity(cell: str, row: Row) -> float:
        others = (row[other][:_MOST_LETTERS].casefold() for other in columns if other != column and row[other])
        return max(SequenceMatcher(None, cell[:_MOST_LETTERS].casefold(), other).ratio() for other in others)

    scores = []
    for index, row in enumerate(rows):
        own, distant_row = similarity(row[column], row), rows[(index + len(rows) // 2) % len(rows)]
        scores.append(own if own > _PLAINLY_RELATED else own - similarity(row[column], distant_row))
    return mean(scores)
