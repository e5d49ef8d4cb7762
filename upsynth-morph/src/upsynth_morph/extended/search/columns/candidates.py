"""Builds the lattice of candidate underlying stems and affixes around one way to cut a table's forms.

The table has a row for each lexeme and a column for each tag, and a *cell* is one form. A *cut* gives each column a
prefix and a suffix. A row's candidates are the stems that its forms show without those, and composites of them, since
one form may hide the stem's vowel and another its last consonant: Polish ʒwup, ʒwob-i give ʒwup, ʒwob, ʒwub and ʒwop.
A column's candidates are the shapes that its affixes take next to those stems.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations, product

import numpy as np
from rapidfuzz.distance import Levenshtein

from upsynth_morph.extended.alignment import Hunk, patched
from upsynth_morph.extended.costs import edit_distance
from upsynth_morph.extended.grammar import VOWEL_FINAL_RATES
from upsynth_morph.extended.rules.affixes import Affix, Base, Edit, Features, Guard, Slot
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.rules.sound_rules import PADDING
from upsynth_morph.extended.search.columns.cuts import PREFIX_SIDE, SUFFIX_SIDE, ColumnAffixes, fixed_affix
from upsynth_morph.extended.search.sound_rules.lattice import AffixChoice, AffixOption, Analysis, Lattice
from upsynth_morph.extended.search.sound_rules.sites import SegmentPair
from upsynth_morph.extended.search.state.data import TrainingData
from upsynth_morph.extended.search.state.hypothesis import Hypothesis
from upsynth_morph.extended.search.state.prices import Prices
from upsynth_morph.extended.search.tuning import Columns
from upsynth_morph.extended.segments.alphabet import DEPENDENT_FEATURES, PREFIX, SUFFIX, Alphabet

StemPricer = Callable[[int, str], list[float]]
"""Maps a row and a stem to the stem's bits under each rate of vowel-final stems."""


def stem_pricer(data: TrainingData) -> StemPricer:
    """Returns a cached pricer, for all the lattices of one table to share."""
    objective, rates = data.prices.objective, data.prices.rates
    by_rate = [Prices(objective, rates._replace(vowel_final=rate)) for rate in VOWEL_FINAL_RATES]

    @cache
    def bits(row: int, stem: str) -> list[float]:
        base = Base.of(data.alphabet, stem)
        data.work.spent += 2
        return [prices.stem_bits(data.lexemes[row], base) for prices in by_rate]

    return bits


class ColumnLattice(Lattice):
    """The candidates around one cut. It also turns a choice among them into slots of affixes."""

    def __init__(
        self, data: TrainingData, stem_bits: StemPricer, cut: ColumnAffixes, undone: frozenset[SegmentPair]
    ) -> None:
        """`undone` are sound changes, as (old, new), that may hide a segment in all of a row's forms."""
        self._data, self.cut, self.undone = data, cut, undone
        column_of = [data.columns.index(cell.features) for cell in data.cells]
        self._cell_affixes = [cut[column] for column in column_of]
        self._stems_by_row = [self._candidate_stems(row) for row in range(len(data.rows))]
        self.stems = [stem for stems in self._stems_by_row for stem in stems]
        bits = [stem_bits(row, stem) for row, stems in enumerate(self._stems_by_row) for stem in stems]
        super().__init__(list(map(len, self._stems_by_row)), np.array(bits).T.copy(), [])
        for column, features in enumerate(data.columns):
            cells = [cell for cell, own in enumerate(column_of) if own == column]
            prefixes, suffixes = (self._affix_shapes(cells, features, side) for side in (PREFIX_SIDE, SUFFIX_SIDE))
            # The shapes are ranked, and the pairs with the lowest sum of ranks are kept.
            ranks = sorted(product(range(len(prefixes)), range(len(suffixes))), key=sum)[: Columns.OPTIONS_PER_COLUMN]
            self.options.append([self._option(features, (prefixes[i], suffixes[j]), cells) for i, j in ranks])
        self._slot_bits = cache(self._bits_of_slots)

    def _strippings(self, cell: int) -> Iterator[tuple[float, str]]:
        """What may be left of a form without its affixes, with the edits by which those differ from the cut's."""
        form, (prefix, suffix) = self._data.cells[cell].form, self._cell_affixes[cell]

        def lengths(end: str, affix: str) -> list[tuple[float, int]]:
            """The likely lengths of an affix at the start of `end`, each with its edits."""
            slack = Columns.AFFIX_LENGTH_SLACK if affix else 0
            near = range(max(0, len(affix) - slack), len(affix) + slack + 1)
            scored = [(edit_distance(end[:length], affix), length) for length in near]
            return [(edits, length) for edits, length in scored if edits <= min(scored)[0] + Columns.EXTRA_AFFIX_EDITS]

        fronts, backs = lengths(form, prefix), lengths(form[::-1], suffix[::-1])
        for (front_edits, front), (back_edits, back) in product(fronts, backs):
            if front + back < len(form):
                yield front_edits + back_edits, form[front : len(form) - back]

    def _candidate_stems(self, row: int) -> list[str]:
        """A row's candidates, with the one that is nearest to all its forms first."""
        data, cells = self._data, self._data.rows[row]
        if fixed := data.prices.fixed_stems.get(data.lexemes[row]):
            return [fixed]

        @cache
        def distance(stem: str) -> float:
            return sum(edit_distance(stem.join(self._cell_affixes[cell]), data.cells[cell].form) for cell in cells)

        strippings = [sorted(self._strippings(cell)) or [(0, data.cells[cell].form)] for cell in cells]
        shown = Counter(options[0][1] for options in strippings)  # What is left by each form's best stripping.
        stems = [stem for stem, _ in shown.most_common(Columns.SHOWN_STEMS)]
        pairs = combinations(stems[: Columns.FORMS_COMPARED], 2)
        composites = [stem for pair in pairs for stem in _composites(data.alphabet, self.undone, *pair)]
        others = [stem for options in strippings for _, stem in options]
        deeper = list(_with_a_change_undone(stems[0], self.undone))
        for group, most in (
            (composites, Columns.COMPOSITE_STEMS),
            (others, max(Columns.OTHER_STEMS, Columns.STRIPPINGS_PER_ROW // len(cells))),
            (deeper, Columns.OTHER_STEMS),
        ):
            stems += sorted((stem for stem in dict.fromkeys(group) if stem and stem not in stems), key=distance)[:most]
        data.work.spent += len(cells) * (1 + distance.cache_info().currsize / 20)
        return sorted(stems, key=distance)

    def _affix_shapes(self, cells: Sequence[int], features: Features, side: int) -> list[str]:
        """The cut's own affix, and then the commonest remainders of the column's forms beside their likeliest stems."""
        if (text := fixed_affix(self._data, features, side)) is not None:
            return [text]
        counts, direction = Counter[str](), 1 if side == SUFFIX_SIDE else -1
        for cell in cells:
            row, form = self._data.cells[cell].row, self._data.cells[cell].form[::direction]
            # The form should start with the other side's affix and the stem. The rest of it is this side's affix.
            inner = self._cell_affixes[cell][1 - side][::direction] + self._stems_by_row[row][0][::direction]
            distances = [edit_distance(form[:end], inner) for end in range(len(form) + 1)]
            most_edits = min(distances) + Columns.EXTRA_STEM_EDITS
            counts.update(form[end:][::direction] for end, edits in enumerate(distances) if edits <= most_edits)
        shapes = dict.fromkeys([self._cell_affixes[cells[0]][side], *(text for text, _ in counts.most_common())])
        return list(shapes)[: Columns.SHAPES_PER_AFFIX]

    def _option(self, features: Features, affixes: tuple[str, str], cells: list[int]) -> AffixOption:
        """Returns a column's underlying forms with one prefix and suffix, for every candidate stem of its cells."""
        data, (prefix, suffix) = self._data, affixes
        front = PADDING + prefix + PREFIX if prefix else PADDING
        back = SUFFIX + suffix + PADDING if suffix else PADDING
        rows = [(cell, data.cells[cell].row) for cell in cells]
        pairs = [(cell, self.row_starts[row] + k) for cell, row in rows for k in range(len(self._stems_by_row[row]))]
        edits = [edit_distance(self.stems[stem].join(affixes), data.cells[cell].form) for cell, stem in pairs]
        data.work.spent += len(pairs) / 10
        return AffixOption(
            affixes,
            sum(data.encoder.rule_bits(Affix(data.guard_for(features), Edit("", text))) for text in affixes if text),
            np.array([stem for _, stem in pairs]),
            np.array([cell for cell, _ in pairs]),
            [front + self.stems[stem] + back for _, stem in pairs],
            Columns.UNFAITHFULNESS_BITS * np.array(edits),
        )

    def affix_bits(self, choice: AffixChoice) -> float:
        return self._slot_bits(choice)

    def _bits_of_slots(self, choice: AffixChoice) -> float:
        encoder, sides = self._data.encoder, zip(*(option.affixes for option in self.chosen(choice)), strict=True)
        slots = (self._decision_list(dict(zip(self._data.columns, texts, strict=True))) for texts in sides)
        return sum(sum(map(encoder.rule_bits, affixes)) + encoder.slot_bits for affixes in slots if affixes)

    def _decision_list(self, texts: dict[Features, str]) -> tuple[Affix, ...]:
        """One slot's affixes. A column with no affix gets a line only to block that of a column with fewer features."""
        texts = {features: text for features, text in texts.items() if features}  # The lemma takes none of them.
        shared = set(texts.values())
        if len(texts) > 1 and len(shared) == 1 and "" not in shared:  # Every column has the same affix.
            return (Affix(Guard(), Edit("", shared.pop())),)
        return tuple(
            Affix(self._data.guard_for(features), Edit("", texts[features]))
            for features in sorted(texts, key=len, reverse=True)
            if texts[features] or any(text and other < features for other, text in texts.items())
        )

    def hypothesis(self, analysis: Analysis) -> Hypothesis:
        """The hypothesis that an analysis of this lattice stands for."""
        data, slots = self._data, []
        for side, kind in ((SUFFIX_SIDE, "suffix"), (PREFIX_SIDE, "prefix")):
            fixed = [slot for slot in data.fixed_slots if slot.kind == kind]  # The user's own affixes.
            slots += fixed
            texts = {
                features: "" if any(slot.admitted[features] for slot in fixed) else affixes[side]
                for features, affixes in zip(data.columns, analysis.affixes, strict=True)
            }
            if affixes := self._decision_list(texts):
                slots.append(Slot(data.alphabet, kind, affixes))
        bases = [Base.of(data.alphabet, self.stems[stem]) for stem in analysis.stems]
        return Hypothesis.of(data, Morphology(tuple(slots), analysis.rules, lemma_prefix=data.lemma_prefix), bases)


def _with_a_change_undone(stem: str, changes: frozenset[SegmentPair]) -> Iterator[str]:
    for i, segment in enumerate(stem):
        yield from (stem[:i] + old + stem[i + 1 :] for old, new in sorted(changes) if new == segment)


def _composites(alphabet: Alphabet, undone: frozenset[SegmentPair], first: str, second: str) -> Iterator[str]:
    """Stems that have, wherever the two differ, what either has; or in one place, a segment that neither shows."""
    edits = [
        Hunk(edit.src_pos, edit.src_pos + (edit.tag != "insert"), "" if edit.tag == "delete" else second[edit.dest_pos])
        for edit in Levenshtein.editops(first, second)
    ]
    sizes = range(1, len(edits)) if len(edits) <= Columns.FEW_DIFFERENCES else (1, len(edits) - 1)
    yield from (patched(first, subset) for size in sizes for subset in combinations(edits, size))
    for k, (start, stop, new, _) in enumerate(edits):
        old = first[start:stop]
        sources = sorted(source for source, output in undone if source and output and output in (old, new))
        for hidden in (*sources, *_intermediates(alphabet, old, new)):
            yield first[:start] + hidden + first[stop:]
            yield patched(first, [*edits[:k], Hunk(start, stop, hidden), *edits[k + 1 :]])


@lru_cache(1 << 10)
def _intermediates(alphabet: Alphabet, first: str, second: str) -> list[str]:
    """The segments that lie between two in their features, as d does between t and ð."""

    def differences(one: str, other: str) -> set[str]:
        return {value[1:] for value in alphabet.feature_values[one] ^ alphabet.feature_values[other]}

    if not (first and second) or (first in alphabet.vowels) != (second in alphabet.vowels):
        return []
    whole = differences(first, second).difference(DEPENDENT_FEATURES)
    between = [
        segment
        for segment in sorted(alphabet.segments)
        if set() < differences(first, segment).difference(DEPENDENT_FEATURES) < whole  # Some of them, but not all.
    ]
    between.sort(key=lambda segment: len(differences(first, segment)) + len(differences(second, segment)))
    return between[: Columns.INTERMEDIATE_SEGMENTS]
