"""The best underlying form and inflection class of a lexeme, under rules that are known."""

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
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.table import Cell, Costs, cells_of
from upsynth_morph.extended.segments.alphabet import ANY, COPY_STEM, MOVED, Alphabet, alphabet_of
from upsynth_morph.lexicon import Lexeme

FORMS_READ, MOST_READINGS, MOST_NEAR = 3, 40, 12
WITNESSES = 3
"""It takes this many forms to overrule a lemma."""


class StemSearch:
    def __init__(self, morphology: Morphology, alphabet: Alphabet, costs: Costs, is_faithful: bool = False) -> None:
        """If it `is_faithful`, a segment that every form shows stays in the stem, though a rule could insert it."""
        self._is_faithful = is_faithful
        self.morphology, self.alphabet, self._costs = morphology, alphabet, costs
        self._pairs = sorted({pair for rule in morphology.sound_rules for pair in rule.changes})
        self._undone = cache(self._affixes_to_undo)
        self.derived = 0

    @classmethod
    def under(cls, objective: Objective, morphology: Morphology) -> StemSearch:
        return cls(morphology, alphabet_of(objective.context.own), Costs(objective, morphology.rates))

    def of_lexeme(self, lexeme: Lexeme, margin: float = 0.0) -> dict[Base, float]:
        """The lexeme's likely stems with their bits, best first. Empty if it has neither forms nor a lemma."""
        cells = cells_of(self.alphabet, lexeme)
        return self.ranked(cells, margin=margin) if cells else {}

    def base(self, whole: str, marks: Features = frozenset()) -> Base:
        return Base.of(self.alphabet, whole, marks, self.morphology.endings)

    @cached_property
    def classes(self) -> list[Features]:
        """The regular class, and those that some rule names."""
        guards = [affix.guard for slot in self.morphology.slots for affix in slot.affixes]
        named = {
            name for guard in guards + [rule.guard for rule in self.morphology.sound_rules] for name in guard.features
        }
        return [frozenset(), *(frozenset([name]) for name in map(class_feature, CLASSES) if name in named)]

    def ranked(
        self, cells: Sequence[Cell], start: Base | None = None, thorough: bool = True, margin: float = 0.0
    ) -> dict[Base, float]:
        """The stems that a climb from the best readings of the forms tried, with their bits, best first.

        With a `margin`, it also goes on from stems that are so many bits worse. Only bits within it are exact.
        """
        tried: dict[Base, float] = {}
        bases: Iterable[Base] = [*[start] * bool(start), *map(self.base, self._guesses(cells, thorough))]  # type: ignore[list-item]
        best, least, passed = None, inf, set[Base]()
        while True:
            for base in bases:
                if base not in tried:
                    tried[base] = bits = self._bits(base, cells, least + margin)
                    if bits < least - 1e-6 or best is None:
                        best, least = base, bits
            near = (
                sorted((each for each in tried if tried[each] < least + margin), key=tried.__getitem__)
                if margin
                else []
            )
            following = next((each for each in (best, *near[:MOST_NEAR]) if each and each not in passed), None)
            if following is None:
                return dict(sorted(tried.items(), key=lambda item: round(item[1], 5)))
            passed.add(following)
            bases = self._neighbours(following, cells, thorough)

    def plausible(self, cells: Sequence[Cell], in_haste: bool = False) -> Base:
        """The first of a few guesses that gives the shortest form and the longest; failing that, the best stem."""
        guesses, checks = (
            self._guesses(cells, thorough=True),
            [each(cells, key=lambda cell: len(cell.form)) for each in (min, max)],
        )
        for base in map(self.base, islice(guesses, FORMS_READ)):
            if in_haste or all(
                self.morphology.surface(base, with_class(cell.features, base)) == cell.form for cell in checks
            ):
                return base
        return next(iter(self.ranked(cells)))

    def _guesses(self, cells: Sequence[Cell], thorough: bool) -> Iterator[str]:
        if cells and cells[0].lexeme in self._costs.known:
            yield self._costs.known[cells[0].lexeme]
        yield from (lemmas := [cell.form for cell in cells if not cell.features])
        if thorough and (not lemmas or (len(cells) > WITNESSES and self._is_doubtful(lemmas[0], cells))):
            forms = sorted((cell for cell in cells if cell.features), key=lambda cell: len(cell.form))
            for text in (text for cell in forms[:FORMS_READ] for text in self._readings(cell)):
                yield from (text + ending for ending in (*self.morphology.endings, ""))

    def _is_doubtful(self, lemma: str, cells: Sequence[Cell]) -> bool:
        """Whether most cells come out wrong with the lemma as their stem."""
        base = self.base(lemma)
        right = sum(self.morphology.surface(base, with_class(cell.features, base)) == cell.form for cell in cells)
        return right <= len(cells) / 2

    def _bits(self, base: Base, cells: Sequence[Cell], enough: float) -> float:
        """Stops counting past `enough`."""
        bits = self._costs.stem_bits(cells[0].lexeme, base, self.morphology.endings)
        for cell in cells:
            if bits > enough + 1e-3:
                break
            self.derived += 1
            surface = self.morphology.surface(base, with_class(cell.features, base))
            if surface != cell.form != base.whole and not cell.features and len(cells) <= WITNESSES:
                return inf
            bits += self._costs.form_bits(cell, surface)
        return bits

    def _affixes_to_undo(self, features: Features) -> list[tuple[Slot, list[Affix]]]:
        ends = [frozenset(), *(frozenset([name]) for name in ENDING_CLASSES[: len(self.morphology.endings)])]
        cells = [features | own | end for own in self.classes for end in ends]
        slots = reversed(self.morphology.slots)
        found = [(slot, [each for each in slot.affixes if any(map(each.guard.admits, cells))]) for slot in slots]
        return [each for each in found if each[1]]

    def _readings(self, cell: Cell) -> list[str]:
        """What is left of a form when its affixes are taken off, roughly, in each way."""
        words = [cell.form]
        for slot, affixes in self._undone(cell.features):
            stripped = [text for word in words for affix in affixes for text in _without(slot, affix, word) if text]
            words = list(dict.fromkeys(stripped + words))[:MOST_READINGS]
        return words

    def _neighbours(self, base: Base, cells: Sequence[Cell], thorough: bool) -> Iterator[Base]:
        text, texts, is_wrong = base.text, [base.text[:-1], base.text[1:]], False
        for cell in cells[: 4 * FORMS_READ]:
            derivation = self.morphology.derive(base, with_class(cell.features, base))
            self.derived += 1
            if derivation.surface != cell.form:
                is_wrong, word = True, strip_boundaries(derivation.words[-1])
                shift = max(0, word.find(text[:2]))
                changes = [
                    Hunk(max(0, i - shift), max(0, j - shift), new)
                    for i, j, new, _ in hunks(word, derivation.surface, cell.form)
                ]
                texts += [patched(text, [each]) for each in changes]
                texts += [text + each.text[:1] for each in changes if each.start >= len(text)]
        for old, new in self._pairs if is_wrong or thorough else ():
            if not new:
                texts += [text + old, old + text] * is_wrong
            elif new in text and (old or not self._is_faithful or _is_lacked(new, text, cells)):
                texts += [text[:i] + old + text[i + 1 :] for i, letter in enumerate(text) if letter == new]
        own = base.classes - base.lexical_class
        yield from (base._replace(classes=own | each) for each in self.classes if is_wrong or not each)
        yield from (self.base(each + base.ending, base.lexical_class) for each in dict.fromkeys(texts) if each)


def _is_lacked(letter: str, stem: str, cells: Sequence[Cell]) -> bool:
    return any(cell.form.count(letter) < stem.count(letter) for cell in cells)


def _without(slot: Slot, affix: Affix, word: str) -> Iterator[str]:
    old, new, anchor = affix.edit
    if anchor is not None:
        if anchor != ROOT and ANY not in old and (undone := slot.edited(word, Edit(new, old, anchor), word)):
            yield undone
    elif not new.endswith(MOVED):
        step = -1 if slot.kind == "prefix" else 1
        word, old, new = word[::step], old[::step], new[::step]
        new = new.replace(COPY_STEM, word[: (len(word) - len(new) + 1) // 2])
        for size in (len(new), len(new) - 1, len(new) + 1):  # A sound rule may have changed its length.
            cut = len(word) - size
            if size >= 0 and cut > 0 and edit_distance(word[cut:], new) <= 1 + len(new) / 2 * (size == len(new)):
                yield (word[:cut] + ((word[cut:] + word[-1] * len(old))[: len(old)] if ANY in old else old))[::step]


def restem(fit: Fit, rows: Iterable[int], margin: float = 0.0) -> Fit:
    """Gives these rows their best stems, where that saves more than `margin`."""
    table, changes = fit.table, {}
    search = StemSearch(fit.morphology, table.alphabet, table.costs, is_faithful=True)
    for row in rows:
        if table.effort.is_late:
            break
        cells = sorted((table.cells[i] for i in table.rows[row]), key=lambda cell: bool(cell.features))
        is_wrong = bool(fit.is_wrong[table.rows[row]].any())
        ranked = search.ranked(cells, fit.bases[row], thorough=is_wrong)
        if ranked[best := next(iter(ranked))] < ranked[fit.bases[row]] - margin - 1e-6:
            changes[row] = best
    table.effort.spent += search.derived * 1.3
    return fit.with_bases(changes) if changes else fit
