"""Where the affixes of each column may end, judged before any sound rule is known."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from statistics import median_high

from rapidfuzz.distance import Levenshtein

from upsynth_morph.extended.rules.affixes import Features
from upsynth_morph.extended.search.table import Table

MOST_ROWS = 30
EDIT_WEIGHTS = (0.5, 1.0, 2.5)
"""An edit that a sound rule may come to explain, against a letter of a stem. Each weight is tried."""
LONGEST = 12

Margins = tuple[int, ...]
"""For each column in turn, the lengths of its prefix and its suffix."""
Affixes = tuple[tuple[str, str], ...]
"""For each column, its prefix and its suffix."""


class Cuts:
    def __init__(self, table: Table, columns: Sequence[Features]) -> None:
        self._table, self._columns = table, columns
        rows = [{columns.index(table.cells[i].features): table.cells[i].form for i in cells} for cells in table.rows]
        self._forms = [[row[column] for row in rows if column in row] for column in range(len(columns))]
        some = range(0, len(rows), 1 + (len(rows) - 1) // MOST_ROWS)
        self._rows = [(rows[i], table.costs.known.get(table.lexemes[i])) for i in some]
        self._affix, self._counts = cache(self._commonest), cache(self._letters_and_edits)

    def likeliest(self) -> list[Affixes]:
        """The best cuts under each weight, and then those that give the stems a letter more or less at one end."""
        best = [self._descended(start, weight) for weight in EDIT_WEIGHTS[::-1] for start in self._starts()]
        near = sorted({*best, *(each for margins in best for each in self._shifted(margins))})
        firsts = [min(near, key=lambda each: self._cost(each, weight)) for weight in EDIT_WEIGHTS[::-1]]
        return list(dict.fromkeys(map(self._affixes, firsts + sorted(near, key=lambda each: self._cost(each, 1.0)))))

    def near(self, affixes: Affixes) -> list[Affixes]:
        """The cuts that give the stems a letter more or less at one end."""
        return list(map(self._affixes, self._shifted(tuple(len(text) for pair in affixes for text in pair))))

    def _starts(self) -> list[Margins]:
        """No affixes at all, and what stands around the longest stretch that a form shares with its row's shortest."""
        found: list[list[int]] = [[] for _ in range(2 * len(self._columns))]
        for row in (row for row, _ in self._rows if len(row) > 1):
            common = min(row.values(), key=len)
            for form in row.values():
                blocks = SequenceMatcher(None, common, form, autojunk=False).get_matching_blocks()[:-1]
                common = common[blocks[0].a : blocks[-1].a + blocks[-1].size] if blocks else common
            for column, form in row.items():
                front = min(
                    range(max(1, len(form) - len(common) + 1)),
                    key=lambda i: Levenshtein.distance(form[i:][: len(common)], common),
                )
                found[2 * column].append(front)
                found[2 * column + 1].append(max(0, len(form) - front - len(common)))
        return list(dict.fromkeys([tuple(median_high(each or [0]) for each in found), (0,) * len(found)]))

    def _shifted(self, margins: Margins) -> Iterator[Margins]:
        for side in (0, 1):
            for step in (1, -1):
                yield tuple(max(0, size + step) if i % 2 == side else size for i, size in enumerate(margins))

    def _descended(self, margins: Margins, weight: float) -> Margins:
        while True:
            start = margins
            for i in range(len(margins)):
                sizes = range(max(0, margins[i] - 2), min(LONGEST, margins[i] + 3) + 1)
                options = [margins, *((*margins[:i], size, *margins[i + 1 :]) for size in sizes)]
                margins = min(options, key=lambda each: self._cost(each, weight))
            margins = min([margins, *self._shifted(margins)], key=lambda each: self._cost(each, weight))
            if margins == start or self._table.effort.is_late:
                return margins

    def _cost(self, margins: Margins, weight: float) -> float:
        letters, edits = self._counts(self._affixes(margins))
        return letters + weight * edits

    def _affixes(self, margins: Margins) -> Affixes:
        texts = [self._affix(i // 2, i % 2, size) for i, size in enumerate(margins)]
        return tuple(zip(texts[::2], texts[1::2], strict=True))

    def _commonest(self, column: int, side: int, size: int) -> str:
        if (text := fixed_text(self._table, self._columns[column], side)) is not None:
            return text
        ends = Counter(form[-size:] if side else form[:size] for form in self._forms[column] if len(form) > size > 0)
        return ends.most_common(1)[0][0] if ends else ""

    def _letters_and_edits(self, affixes: Affixes) -> tuple[int, int]:
        """Of the stems and affixes, and from these to the forms, when each row has its best stem."""
        letters, edits = sum(len(text) + bool(text) for pair in affixes for text in pair), 0
        for row, known in self._rows:
            cells = [(*affixes[column], form) for column, form in row.items()]
            stems = {form[len(pre) : max(0, len(form) - len(suf))] or form for pre, suf, form in cells[:4]}
            count, size = min(
                (sum([Levenshtein.distance(pre + stem + suf, form) for pre, suf, form in cells]), len(stem))
                for stem in ([known] if known else stems)
            )
            letters, edits = letters + size, edits + count
        self._table.effort.spent += len(self._rows) * len(affixes) / 15
        return letters, edits


def fixed_text(table: Table, features: Features, side: int) -> str | None:
    """A column's prefix (side 0) or suffix (side 1), if that is not open: a lemma has none, and the user may fix it."""
    kind = ("prefix", "suffix")[side]
    given = [affix.edit.new for own, affix in table.fixed if own == kind and affix.guard.admits(features)]
    return "".join(given if side else given[::-1]) if given or not features else None
