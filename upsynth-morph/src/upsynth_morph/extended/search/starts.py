"""First guesses at the stems. Which forms show the underlying one is not known, so each column gets a turn."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import ne
from statistics import median_high
from typing import NamedTuple

from upsynth_morph.extended.affixes import Base, Features
from upsynth_morph.extended.morphology import LEMMA
from upsynth_morph.extended.search.fit import Table

MOST_COLUMNS = 6


class Start(NamedTuple):
    """A stem is a column's form less some letters at each end. With no column, it is what its forms have in common."""

    column: Features | None
    front: int = 0
    back: int = 0


def _common(forms: Sequence[str]) -> str:
    """The longest stretch that all the forms have; failing that, the shortest form."""
    shortest = min(forms, key=len)
    parts = (shortest[i : i + size] for size in range(len(shortest), 0, -1) for i in range(len(shortest) - size + 1))
    return next((part for part in parts if all(part in form for form in forms)), shortest)


def _variety(letters: Iterable[str]) -> int:
    """How many letters make up nine in ten of these. An affix has few."""
    counts = Counter(letters)
    return 1 + sum(total < 0.9 * counts.total() for total in accumulate(sorted(counts.values(), reverse=True)))


class Starts:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._rows = [{table.cells[i].features: table.cells[i].form for i in cells} for cells in table.rows]
        margins = defaultdict(list)
        for row in (row for row in self._rows if len(row) > 1):
            common = _common(list(row.values()))
            for column, form in row.items():
                if (front := form.find(common)) >= 0:
                    margins[column].append((front, len(form) - front - len(common)))
        self._usual = {
            column: Start(column, *map(median_high, zip(*each, strict=True))) for column, each in margins.items()
        }

    def choices(self) -> list[Start]:
        counts = Counter(column for row in self._rows for column in row if column in self._usual and column)
        found = [Start(LEMMA)] * any(LEMMA in row for row in self._rows)
        full = [self._usual[column] for column, count in counts.items() if count > len(self._rows) / 3]
        for column, front, back in sorted(full, key=lambda each: each.front + each.back)[:MOST_COLUMNS]:
            # What the forms have in common lacks a letter that alternates.
            if back and _variety(base.text[-1] for base in self.bases(Start(column, front, back - 1))) > 2:
                found.append(Start(column, front, back - 1))
            if front and _variety(base.text[0] for base in self.bases(Start(column, front - 1, back))) > 1:
                found.append(Start(column, front - 1, back))
            found.append(Start(column, front, back))
        found.append(Start(None))
        stems = [self.bases(start) for start in found]
        return [
            start
            for i, start in enumerate(found)
            if all(sum(map(ne, stems[i], other)) > len(other) / 20 for other in stems[:i])
        ]

    def bases(self, start: Start) -> list[Base]:
        return [Base.of(self._table.alphabet, self._stem(row, start)) for row in self._rows]

    def _stem(self, row: dict[Features, str], start: Start) -> str:
        if start.column is None and len(row) > 1:
            return _common(list(row.values()))
        options = [start] if start.column in row else [self._usual.get(column, Start(column)) for column in row]
        forms = [(row[each.column], each) for each in options if each.column is not None]
        return max((form[each.front : len(form) - each.back] or form for form, each in forms), key=len)
