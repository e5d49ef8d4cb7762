"""Guesses each column's prefix and suffix before any sound rule is known, by coordinate descent on their lengths.

The table has a row for each lexeme and a column for each tag. A *cut* gives every column a prefix and a suffix, such as
nothing and -i for the plurals klubi and domi. What is left of a row's forms should be one stem. The cost of a cut is
the number of segments in the stems and affixes, plus a weight times the edits that are still needed to reach the forms.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache, partial
from statistics import median_high

from rapidfuzz.distance import Levenshtein

from upsynth_morph.extended.rules.affixes import Features
from upsynth_morph.extended.search.state.data import TrainingData
from upsynth_morph.extended.search.tuning import Columns

PREFIX_SIDE, SUFFIX_SIDE = 0, 1

Lengths = tuple[int, ...]
"""The length of the first column's prefix and of its suffix, then those of the second column, and so on."""
ColumnAffixes = tuple[tuple[str, str], ...]
"""The prefix and the suffix of each column."""


class CutSearch:
    """Scores cuts on a sample of the rows. An affix of a given length is its column's commonest start or end."""

    def __init__(self, data: TrainingData) -> None:
        self._data, columns = data, data.columns
        rows = [{columns.index(data.cells[i].features): data.cells[i].form for i in cells} for cells in data.rows]
        self._forms = [[row[column] for row in rows if column in row] for column in range(len(columns))]
        sample = range(0, len(rows), 1 + (len(rows) - 1) // Columns.ROWS_FOR_CUTS)
        self._rows = [(rows[i], data.prices.fixed_stems.get(data.lexemes[i])) for i in sample]
        self._affix, self._counts = cache(self._commonest_affix), cache(self._segments_and_edits)

    def likeliest(self) -> list[ColumnAffixes]:
        """The best cut under each weight, and then the other local optima and their neighbours."""
        optima = [self._descend(start, weight) for weight in Columns.EDIT_WEIGHTS for start in self._starts()]
        pool = sorted({*optima, *(shifted for lengths in optima for shifted in self._shifted(lengths))})
        best = [min(pool, key=partial(self._cost, weight)) for weight in Columns.EDIT_WEIGHTS]
        return list(dict.fromkeys(map(self._affixes, best + sorted(pool, key=partial(self._cost, 1.0)))))

    def near(self, affixes: ColumnAffixes) -> list[ColumnAffixes]:
        """The cuts that give all the stems one segment more or less at one end."""
        return list(map(self._affixes, self._shifted(tuple(len(text) for pair in affixes for text in pair))))

    def _starts(self) -> list[Lengths]:
        """Returns two starts: the median lengths around the part that each row's forms share, and no affixes."""
        seen: list[list[int]] = [[] for _ in range(2 * len(self._forms))]
        for row in (row for row, _ in self._rows if len(row) > 1):
            shared = _shared_part(list(row.values()))
            for column, form in row.items():
                starts = range(max(1, len(form) - len(shared) + 1))
                _, front = min((Levenshtein.distance(form[i : i + len(shared)], shared), i) for i in starts)
                seen[2 * column].append(front)
                seen[2 * column + 1].append(max(0, len(form) - front - len(shared)))
        return list(dict.fromkeys([tuple(median_high(lengths or [0]) for lengths in seen), (0,) * len(seen)]))

    def _shifted(self, lengths: Lengths) -> Iterator[Lengths]:
        """Yields the lengths with all the prefixes, or all the suffixes, one segment longer or shorter."""
        for side in (PREFIX_SIDE, SUFFIX_SIDE):
            for step in (1, -1):
                yield tuple(max(0, length + step) if i % 2 == side else length for i, length in enumerate(lengths))

    def _descend(self, lengths: Lengths, weight: float) -> Lengths:
        """Returns a local optimum. It tries nearby lengths for each affix in turn, and then shifts a whole side."""
        cost = partial(self._cost, weight)
        while True:
            start = lengths
            for i in range(len(lengths)):
                near = range(max(0, lengths[i] - 2), min(Columns.LONGEST_AFFIX, lengths[i] + 3) + 1)
                lengths = min([lengths, *((*lengths[:i], length, *lengths[i + 1 :]) for length in near)], key=cost)
            lengths = min([lengths, *self._shifted(lengths)], key=cost)
            if lengths == start or self._data.work.is_out_of_time:
                return lengths

    def _cost(self, weight: float, lengths: Lengths) -> float:
        segments, edits = self._counts(self._affixes(lengths))
        return segments + weight * edits

    def _affixes(self, lengths: Lengths) -> ColumnAffixes:
        texts = [self._affix(*divmod(i, 2), length) for i, length in enumerate(lengths)]
        return tuple(zip(texts[::2], texts[1::2], strict=True))

    def _commonest_affix(self, column: int, side: int, length: int) -> str:
        if (text := fixed_affix(self._data, self._data.columns[column], side)) is not None:
            return text
        forms = (form for form in self._forms[column] if len(form) > length > 0)
        ends = Counter(form[-length:] if side == SUFFIX_SIDE else form[:length] for form in forms)
        return ends.most_common(1)[0][0] if ends else ""

    def _segments_and_edits(self, affixes: ColumnAffixes) -> tuple[int, int]:
        """The two parts of a cut's cost, when each row has the best stem that one of its first forms shows."""
        segments = sum(len(text) + 1 for pair in affixes for text in pair if text)  # Each has a boundary too.
        edits = 0
        for row, fixed_stem in self._rows:
            cells = [(*affixes[column], form) for column, form in row.items()]
            first = cells[: Columns.FORMS_COMPARED]
            shown = {form[len(prefix) : max(0, len(form) - len(suffix))] or form for prefix, suffix, form in first}
            own_edits, length = min(
                (sum([Levenshtein.distance(prefix + stem + suffix, form) for prefix, suffix, form in cells]), len(stem))
                for stem in ([fixed_stem] if fixed_stem else shown)
            )
            segments, edits = segments + length, edits + own_edits
        self._data.work.spent += len(self._rows) * len(affixes) / 15
        return segments, edits


def _shared_part(forms: list[str]) -> str:
    """Returns the shortest form, trimmed at both ends to what matches each of the others."""
    shared = min(forms, key=len)
    for form in forms:
        if blocks := SequenceMatcher(None, shared, form, autojunk=False).get_matching_blocks()[:-1]:
            shared = shared[blocks[0].a : blocks[-1].a + blocks[-1].size]
    return shared


def fixed_affix(data: TrainingData, column: Features, side: int) -> str | None:
    """A column's prefix or suffix if it is the lemma's column or the user fixed it. None if it is to be learned."""
    if not column:
        return data.lemma_prefix if side == PREFIX_SIDE else ""
    kind = "suffix" if side == SUFFIX_SIDE else "prefix"
    texts = [affix.edit.new for own, affix in data.fixed_affixes if own == kind and affix.guard.admits(column)]
    return "".join(texts if side == SUFFIX_SIDE else texts[::-1]) if texts else None
