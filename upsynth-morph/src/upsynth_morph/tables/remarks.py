"""Which columns of a wide table are not forms: glosses, notes, numbers and the like."""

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
_SAMPLE, _WIDEST = 60, 12
"""The most rows and columns that are compared."""


def plain_remarks(headings: Sequence[str], rows: Sequence[Row]) -> set[int]:
    """The columns that are clearly not forms, by their heading or because they hold only numbers or glosses."""
    return {
        column
        for column, name in enumerate(headings)
        if _HEADINGS.fullmatch(name.casefold())
        or (
            any(row[column] for row in rows)
            and any(all(kind.fullmatch(row[column]) for row in rows if row[column]) for kind in (_GLOSS, _NUMBER))
        )
    }


def named_remarks(setting: str, headings: Sequence[str], path: Path) -> set[int]:
    """The columns that `--set ignore` lists, by heading or by number."""
    names = [] if setting == "none" else [name.strip() for name in setting.split(",")]
    places = {name: named_column(name, headings, len(headings), path) for name in names}
    if absent := [name for name, column in places.items() if column is None]:
        raise InputError(f"has no column {absent[0]!r} to ignore; it has {some(headings)}", path)
    return {column for column in places.values() if column is not None}


def check_forms(columns: Sequence[int], remarks: set[int], rows: Sequence[Row], path: Path) -> None:
    """Refuses a table in which a column may not hold forms, or whose paradigms run down the page."""
    sample = list(islice((row for row in rows if sum(bool(row[i]) for i in columns[:_WIDEST]) > 1), _SAMPLE))
    if sample and _is_transposed([[row[column] for column in columns[:_WIDEST]] for row in sample]):
        advice = "turn the table to have a row a lexeme or, if it has that, add --set ignore=none"
        advice += "; if a line is a lemma, a form and tags, add --set layout=triples" * (len(columns) == 3)
        raise InputError(f"each column seems to be a lexeme; {advice}", path)
    resemblance = {column: _resemblance(column, columns[:_WIDEST], sample) for column in columns[:_WIDEST]}
    known = {column: value for column, value in resemblance.items() if value is not None}
    odd = [column for column, value in known.items() if value < 0.1]
    if odd and max(known.values()) > 0.3:
        cells = list(dict.fromkeys(row[odd[0]] for row in sample if row[odd[0]]))
        ignore = ",".join(str(column + 1) for column in sorted({*remarks, *odd}))
        others = ",".join(str(column + 1) for column in sorted(remarks)) or "none"
        tags = f"; if tags, --set tags={odd[0] + 1}" + ", with lemma and form likewise" * (len(columns) > 3)
        raise InputError(
            f"column {odd[0] + 1} ({some(cells, 3)}) is unlike the other forms in its rows. If it holds glosses or "
            f"notes, add --set ignore={ignore}; if forms, --set ignore={others}{tags * (len(columns) > 2)}",
            path,
        )


def _is_transposed(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the rows start with labels such as 1sg, or the stems are shared down the columns instead of across."""
    columns = [list(filter(None, column)) for column in zip(*rows, strict=True)]
    across = max(mean(overlap(list(filter(None, row)), step) for row in rows) for step in (1, -1))
    down = median(map(overlap, columns))
    return are_labels(columns[0]) or (len(rows) >= _FEWEST_ROWS and down > 0.5 and across < down / 2)


def _resemblance(column: int, columns: Sequence[int], rows: Sequence[Row]) -> float | None:
    """How much more a column's cells resemble their own rows than far ones. None if too few rows tell."""
    rows = [row for row in rows if row[column]]
    if len({tuple(row[other] for other in columns if other != column) for row in rows}) < _FEWEST_ROWS:
        return None

    def nearest(cell: str, row: Row) -> float:
        others = (row[other][:40].casefold() for other in columns if other != column and row[other])
        return max(SequenceMatcher(None, cell[:40].casefold(), other).ratio() for other in others)

    far = [*rows[len(rows) // 2 :], *rows[: len(rows) // 2]]
    pairs = [(nearest(row[column], row), nearest(row[column], other)) for row, other in zip(rows, far, strict=True)]
    # Forms that share most of their letters are related, even in a list of words that all do.
    return mean(own if own > 0.6 else own - other for own, other in pairs)
