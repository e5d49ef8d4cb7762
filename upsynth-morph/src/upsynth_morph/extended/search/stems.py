"""The best underlying form and inflection class of a lexeme, under rules that are known."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from math import inf

from upsynth_morph.extended.affixes import Affix, Base, Edit, Features, Slot, bare
from upsynth_morph.extended.alphabet import ANY, COPY_STEM, MOVED, Alphabet
from upsynth_morph.extended.costs import Costs, distance
from upsynth_morph.extended.morphology import CLASSES, Morphology, class_feature, with_class
from upsynth_morph.extended.search.alignment import Hunk, hunks, patched
from upsynth_morph.extended.search.fit import Cell, Fit

FORMS_READ, MOST_READINGS = 3, 40
WITNESSES = 3
"""It takes this many forms to overrule a lemma."""


class StemSearch:
    def __init__(self, morphology: Morphology, alphabet: Alphabet, costs: Costs) -> None:
        self._morphology, self._alphabet, self._costs = morphology, alphabet, costs
        self._pairs = sorted({pair for rule in morphology.sounds for pair in rule.pairs})
        self.derived = 0

    @cached_property
    def classes(self) -> list[Features]:
        """The regular class, and those that some rule names."""
        guards = [affix.guard for slot in self._morphology.slots for affix in slot.affixes]
        named = {name for guard in guards + [rule.guard for rule in self._morphology.sounds] for name in guard.features}
        return [frozenset(), *(frozenset([name]) for name in map(class_feature, CLASSES) if name in named)]

    def ranked(self, cells: Sequence[Cell], start: Base | None = None, thorough: bool = True) -> dict[Base, float]:
        """The stems that a climb from the best readings of the forms tried, with their bits, best first."""
        tried: dict[Base, float] = {}
        texts = [cell.form for cell in cells if not cell.features]
        if thorough and (not texts or len(cells) > WITNESSES):
            forms = sorted((cell for cell in cells if cell.features), key=lambda cell: len(cell.form))
            texts += [text for cell in forms[:FORMS_READ] for text in self._readings(cell)]
        bases: Iterable[Base] = [Base.of(self._alphabet, text) for text in dict.fromkeys(texts)]
        bases = [start, *bases] if start else bases
        best, least = None, inf
        while True:
            previous = best
            for base in bases:
                if base not in tried:
                    tried[base] = bits = self._bits(base, cells, least)
                    if bits < least - 1e-6 or best is None:
                        best, least = base, bits
            if best is None or best is previous:
                return dict(sorted(tried.items(), key=lambda item: round(item[1], 5)))
            bases = self._neighbours(best, cells, thorough)

    def _bits(self, base: Base, cells: Sequence[Cell], enough: float) -> float:
        """Stops counting past `enough`."""
        bits = self._costs.stem_bits(base)
        for _, features, form in cells:
            if bits > enough + 1e-3:
                break
            self.derived += 1
            surface = self._morphology.derive(base, with_class(features, base)).surface
            if surface != form != base.text and not features and len(cells) <= WITNESSES:
                return inf
            bits += self._costs.form_bits(form, surface)
        return bits

    def _readings(self, cell: Cell) -> list[str]:
        """What is left of a form when its affixes are taken off, roughly, in each way."""
        words = [cell.form]
        for slot in reversed(self._morphology.slots):
            fitting = [
                each for each in slot.affixes if any(each.guard.admits(cell.features | own) for own in self.classes)
            ]
            stripped = [text for word in words for affix in fitting for text in _without(slot, affix, word) if text]
            words = list(dict.fromkeys(stripped + words))[:MOST_READINGS]
        return words

    def _neighbours(self, base: Base, cells: Sequence[Cell], thorough: bool) -> Iterator[Base]:
        text, texts, is_wrong = base.text, [base.text[:-1], base.text[1:]], False
        for _, features, form in cells[: 4 * FORMS_READ]:
            derivation = self._morphology.derive(base, with_class(features, base))
            self.derived += 1
            if derivation.surface != form:
                is_wrong, word = True, bare(derivation.words[-1])
                shift = max(0, word.find(text[:2]))
                changes = [
                    Hunk(max(0, i - shift), max(0, j - shift), new)
                    for i, j, new, _ in hunks(word, derivation.surface, form)
                ]
                texts += [patched(text, [each]) for each in changes]
                texts += [text + each.text[:1] for each in changes if each.start >= len(text)]
        for old, new in self._pairs if is_wrong or thorough else ():
            if not new:
                texts += [text + old, old + text] * is_wrong
            else:
                texts += [text[:i] + old + text[i + 1 :] for i, letter in enumerate(text) if letter == new]
        yield from (base._replace(classes=each) for each in self.classes if is_wrong or not each)
        yield from (Base.of(self._alphabet, each, base.classes) for each in dict.fromkeys(texts) if each)


def _without(slot: Slot, affix: Affix, word: str) -> Iterator[str]:
    old, new, anchor = affix.edit
    if anchor is not None:
        if ANY not in old and (undone := slot.edited(word, Edit(new, old, anchor), word)):
            yield undone
    elif not new.endswith(MOVED):
        step = -1 if slot.kind == "prefix" else 1
        word, old, new = word[::step], old[::step], new[::step]
        new = new.replace(COPY_STEM, word[: (len(word) - len(new) + 1) // 2])
        for size in (len(new), len(new) - 1, len(new) + 1):  # A sound rule may have changed its length.
            cut = len(word) - size
            if size >= 0 and cut > 0 and distance(word[cut:], new) <= 1 + len(new) / 2 * (size == len(new)):
                yield (word[:cut] + ((word[cut:] + word[-1] * len(old))[: len(old)] if ANY in old else old))[::step]


def restem(fit: Fit, rows: Iterable[int], margin: float = 0.0) -> Fit:
    """Gives these rows their best stems, where that saves more than `margin`."""
    table, changes = fit.table, {}
    search = StemSearch(fit.morphology, table.alphabet, table.costs)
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
