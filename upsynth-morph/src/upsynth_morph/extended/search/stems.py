"""Finds a lexeme's underlying stem and inflection class under known rules, by hill climbing.

For Polish klup, klubi and a rule of final devoicing, it finds /klub/. A stem (`Base`) costs its own bits plus the noise
of each given form (`Cell`), which is high if the rules do not derive that form from it. The climb starts from the
lemma, or from the forms with their affixes stripped. Its moves repair the stem where a form comes out wrong, undo a
sound rule in one segment, or change the class.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from math import inf

from upsynth import Objective
from upsynth_morph.extended.alignment import Hunk, hunks, patched
from upsynth_morph.extended.costs import edit_distance
from upsynth_morph.extended.rules.affixes import (
    ENDING_CLASSES,
    ROOT,
    Affix,
    Base,
    Edit,
    Features,
    Slot,
    strip_boundaries,
)
from upsynth_morph.extended.rules.morphology import CLASSES, Morphology, class_feature, with_class
from upsynth_morph.extended.search.state.hypothesis import TOLERANCE, Hypothesis
from upsynth_morph.extended.search.state.prices import Cell, Prices, cells_of
from upsynth_morph.extended.search.tuning import Stems
from upsynth_morph.extended.segments.alphabet import ANY, COPY_STEM, MOVED, Alphabet, alphabet_of
from upsynth_morph.lexicon import Lexeme


class StemSearch:
    """Finds stems under one morphology."""

    def __init__(self, morphology: Morphology, alphabet: Alphabet, prices: Prices, is_faithful: bool = False) -> None:
        """If it `is_faithful`, a segment that every form shows stays in the stem, even if a rule could insert it."""
        self.morphology, self.alphabet, self._prices, self._is_faithful = morphology, alphabet, prices, is_faithful
        self._sound_changes = sorted({pair for rule in morphology.sound_rules for pair in rule.changes})
        self._possible_affixes = cache(self._find_possible_affixes)
        self.derivations = 0
        """The number of forms derived so far."""

    @classmethod
    def under(cls, objective: Objective, morphology: Morphology) -> StemSearch:
        return cls(morphology, alphabet_of(objective.context.own), Prices(objective, morphology.rates))

    def of_lexeme(self, lexeme: Lexeme, margin: float = 0.0) -> dict[Base, float]:
        """The lexeme's likely stems with their bits, best first. Empty if it has neither forms nor a lemma."""
        cells = cells_of(self.alphabet, lexeme)
        return self.ranked(cells, margin=margin) if cells else {}

    def _base(self, whole: str, lexical_class: Features = frozenset()) -> Base:
        return Base.of(self.alphabet, whole, lexical_class, self.morphology.endings)

    @cached_property
    def _classes(self) -> list[Features]:
        """The regular class, and each class that some rule tests for."""
        guards = [affix.guard for slot in self.morphology.slots for affix in slot.affixes]
        guards += [rule.guard for rule in self.morphology.sound_rules]
        tested = {name for guard in guards for name in guard.features}
        return [frozenset(), *(frozenset([name]) for name in map(class_feature, CLASSES) if name in tested)]

    def ranked(
        self, cells: Sequence[Cell], start: Base | None = None, thorough: bool = True, margin: float = 0.0
    ) -> dict[Base, float]:
        """Every stem that the climb tried, with its bits of stem and noise, best first.

        The climb also goes on from stems that are up to `margin` bits worse than the best, and only bits within that
        margin are exact. Unless it is `thorough`, it strips no affixes, and undoes sound rules only to mend a cell.
        """
        tried: dict[Base, float] = {}
        guesses = map(self._base, self._first_guesses(cells, thorough))
        candidates: Iterable[Base] = [start, *guesses] if start else guesses
        best, least, expanded = None, inf, set[Base]()
        while True:
            for base in candidates:
                if base not in tried:
                    tried[base] = bits = self._bits(base, cells, least + margin)
                    if bits < least - TOLERANCE or best is None:
                        best, least = base, bits
            near = [base for base, bits in tried.items() if bits < least + margin] if margin else []
            frontier = (best, *sorted(near, key=tried.__getitem__)[: Stems.MOST_NEAR])
            following = next((base for base in frontier if base and base not in expanded), None)
            if following is None:
                return dict(sorted(tried.items(), key=lambda item: round(item[1], 5)))
            expanded.add(following)
            candidates = self._neighbours(following, cells, thorough)

    def quick(self, cells: Sequence[Cell], unchecked: bool = False) -> Base:
        """The first of a few guesses that gives both the shortest form and the longest, or else the best stem.

        With `unchecked`, it returns the very first guess.
        """
        checks = [extreme(cells, key=lambda cell: len(cell.form)) for extreme in (min, max)]
        for base in map(self._base, islice(self._first_guesses(cells, thorough=True), Stems.FORMS_STRIPPED)):
            if unchecked or all(self._surface(base, cell) == cell.form for cell in checks):
                return base
        return next(iter(self.ranked(cells)))

    def _surface(self, base: Base, cell: Cell) -> str:
        return self.morphology.surface(base, with_class(cell.features, base))

    def _first_guesses(self, cells: Sequence[Cell], thorough: bool) -> Iterator[str]:
        """Yields the stem that the user fixed, the lemma, and perhaps the shortest forms without their affixes."""
        if cells and cells[0].lexeme in self._prices.fixed_stems:
            yield self._prices.fixed_stems[cells[0].lexeme]
        lemmas = [self.morphology.unprefixed(cell.form) for cell in cells if not cell.features]
        yield from lemmas
        if thorough and (not lemmas or self._is_overruled(lemmas[0], cells)):
            forms = sorted((cell for cell in cells if cell.features), key=lambda cell: len(cell.form))
            for text in (text for cell in forms[: Stems.FORMS_STRIPPED] for text in self._stripped(cell)):
                yield from (text + ending for ending in (*self.morphology.endings, ""))

    def _is_overruled(self, lemma: str, cells: Sequence[Cell]) -> bool:
        """Whether a lexeme has several forms, and most come out wrong with the lemma as their stem."""
        if len(cells) <= Stems.FORMS_TO_OVERRULE:
            return False
        base = self._base(lemma)
        return sum(self._surface(base, cell) == cell.form for cell in cells) <= len(cells) / 2

    def _bits(self, base: Base, cells: Sequence[Cell], enough: float) -> float:
        """The bits of a stem and of its cells' noise. It stops adding once they exceed `enough`."""
        bits = self._prices.stem_bits(cells[0].lexeme, base, self.morphology.endings)
        for cell in cells:
            if bits > enough + 1e-3:
                break
            self.derivations += 1
            surface = self._surface(base, cell)
            contradicts_lemma = not cell.features and surface != cell.form != base.whole
            if contradicts_lemma and len(cells) <= Stems.FORMS_TO_OVERRULE:
                return inf
            bits += self._prices.form_bits(cell, surface)
        return bits

    def _find_possible_affixes(self, features: Features) -> list[tuple[Slot, list[Affix]]]:
        """The affixes that a cell could take in any class, by slot from the outside in."""
        endings = [frozenset(), *(frozenset([name]) for name in ENDING_CLASSES[: len(self.morphology.endings)])]
        variants = [features | lexical_class | ending for lexical_class in self._classes for ending in endings]
        by_slot = [
            (slot, [affix for affix in slot.affixes if any(map(affix.guard.admits, variants))])
            for slot in reversed(self.morphology.slots)
        ]
        return [(slot, affixes) for slot, affixes in by_slot if affixes]

    def _stripped(self, cell: Cell) -> list[str]:
        """What may be left of a form when its affixes are taken off."""
        words = [cell.form]
        for slot, affixes in self._possible_affixes(cell.features):
            shorter = [text for word in words for affix in affixes for text in _undo_affix(slot, affix, word) if text]
            words = list(dict.fromkeys(shorter + words))[: Stems.MOST_STRIPPED]
        return words

    def _neighbours(self, base: Base, cells: Sequence[Cell], thorough: bool) -> Iterator[Base]:
        """Yields the stem in each other class, and then the stems that are one edit away."""
        repairs = [self._repaired(base, cell) for cell in cells[: Stems.FORMS_REPAIRED]]
        is_wrong = any(found is not None for found in repairs)
        yield from map(base.in_class, self._classes if is_wrong else [frozenset()])

        texts = [base.text[:-1], base.text[1:], *(repaired for found in repairs for repaired in found or ())]
        if is_wrong or thorough:
            texts += self._before_sound_changes(base.text, cells, is_wrong)
        yield from (self._base(text + base.ending, base.lexical_class) for text in dict.fromkeys(texts) if text)

    def _before_sound_changes(self, stem: str, cells: Sequence[Cell], is_wrong: bool) -> Iterator[str]:
        """Yields the stem with one sound change undone. Deletions are undone only at its edges, if it `is_wrong`."""
        for old, new in self._sound_changes:
            if not new:
                if is_wrong:
                    yield from (stem + old, old + stem)
            elif new in stem and (old or not self._is_faithful or _some_form_lacks(new, stem, cells)):
                yield from (stem[:i] + old + stem[i + 1 :] for i, segment in enumerate(stem) if segment == new)

    def _repaired(self, base: Base, cell: Cell) -> list[str] | None:
        """The stem with each single edit that a cell's form asks for. None if the cell is right."""
        derivation, text = self.morphology.derive(base, with_class(cell.features, base)), base.text
        self.derivations += 1
        if derivation.surface == cell.form:
            return None
        word = strip_boundaries(derivation.words[-1])
        shift = max(0, word.find(text[:2]))  # The length of the prefixes.
        edits = [
            Hunk(max(0, start - shift), max(0, stop - shift), new)
            for start, stop, new, _ in hunks(word, derivation.surface, cell.form)
        ]
        lengthened = [text + edit.text[:1] for edit in edits if edit.start >= len(text)]
        return [patched(text, [edit]) for edit in edits] + lengthened


def _some_form_lacks(segment: str, stem: str, cells: Sequence[Cell]) -> bool:
    return any(cell.form.count(segment) < stem.count(segment) for cell in cells)


def _undo_affix(slot: Slot, affix: Affix, word: str) -> Iterator[str]:
    """What a word may have been before an affix. It allows for sound rules that changed the affix a little."""
    old, new, anchor = affix.edit
    if anchor is not None:  # A change inside the stem.
        if anchor != ROOT and ANY not in old and (undone := slot.edited(word, Edit(new, old, anchor), word)):
            yield undone
        return
    if new.endswith(MOVED):  # A particle that moved is not put back.
        return
    direction = -1 if slot.kind == "prefix" else 1  # A prefix is a suffix of the reversed word.
    word, old, new = word[::direction], old[::direction], new[::direction]
    half = word[: (len(word) - len(new) + 1) // 2]
    new = new.replace(COPY_STEM, half)
    for size, most_edits in ((len(new), 1 + len(new) / 2), (len(new) - 1, 1), (len(new) + 1, 1)):
        cut = len(word) - size
        if size >= 0 and cut > 0 and edit_distance(word[cut:], new) <= most_edits:
            # What a wildcard replaced is unknown, so the form's own segments stand in for it.
            restored = (word[cut:] + word[-1] * len(old))[: len(old)] if ANY in old else old
            yield (word[:cut] + restored)[::direction]


def improve_stems(hypothesis: Hypothesis, rows: Iterable[int]) -> Hypothesis:
    """Returns the hypothesis with the best stem for each of these lexemes, which are given by their numbers."""
    data, changes = hypothesis.data, {}
    search = StemSearch(hypothesis.morphology, data.alphabet, data.prices, is_faithful=True)
    for row in data.work.budget.iterate(rows):
        cells = sorted((data.cells[cell] for cell in data.rows[row]), key=lambda cell: bool(cell.features))
        current = hypothesis.bases[row]
        ranked = search.ranked(cells, current, thorough=bool(hypothesis.is_wrong[data.rows[row]].any()))
        best = next(iter(ranked))
        if ranked[best] < ranked[current] - TOLERANCE:
            changes[row] = best
    data.work.spent += search.derivations * 1.3
    return hypothesis.with_bases(changes) if changes else hypothesis
