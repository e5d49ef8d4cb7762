"""Analyses with one affix a column and ordered sound rules, each scored with the stems that suit it best."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from upsynth import Pricing
from upsynth_morph.extended.rules.affixes import Affix, Base, Edit, Guard, Slot
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.search.cuts import Affixes
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.frames import Choice, Frame, stem_prices
from upsynth_morph.extended.search.speech import Numbers, Pair, Rules, Speech
from upsynth_morph.extended.search.table import Booleans, Floats, Integers, Table

FEW_WORDS = 400
"""No more candidates are quicker to score than to sift."""
LEEWAY = 0.1
"""Bits by which a stem may be longer than another with its errors, and still be tried."""


class Analysis(NamedTuple):
    """`total` includes `rule_bits` and `noise`. `rows` has each row's stem, noise and drift in bits, at this `rate` of
    open stems."""

    frame: Frame
    choice: Choice
    stems: Integers
    rules: Rules
    total: float
    rule_bits: float
    noise: float
    rows: Floats
    rate: int

    @property
    def affixes(self) -> Affixes:
        return tuple(each.affixes for each in self.frame.chosen(self.choice))

    @property
    def outcome(self) -> tuple[int, bytes]:
        """The same for analyses that differ only in how they are put."""
        return round(self.total), self.rows.round(1).tobytes()


def total(analysis: Analysis) -> float:
    return analysis.total


def _marked(analysis: Analysis) -> Booleans:
    """Which of its frame's stems it has."""
    marks = np.zeros(len(analysis.frame.stems), bool)
    marks[analysis.stems] = True
    return marks


class Scorer:
    def __init__(self, table: Table) -> None:
        self._table, self.columns = table, list(dict.fromkeys(cell.features for cell in table.cells))
        self._frames = cache(partial(Frame, table, stem_prices(table), self.columns))
        self._affix_bits = cache(self._bits_of_affixes)
        self._drift = cache(lambda *key: np.bincount(self.words(*key).stems, self.words(*key).drift))
        self.forget()

    def forget(self) -> None:
        """What the rules make of words, and with that the words' numbers."""
        self._scored: dict[tuple[Frame, Choice, Rules], Analysis] = {}
        self.speech = speech = Speech(self._table)
        self.words = cache(lambda frame, choice: frame.words(speech, choice))

    def scored(self, frame: Frame, choice: Choice, rules: Rules, near: Analysis | None = None) -> Analysis:
        if (found := self._scored.get(key := (frame, choice, rules))) is None:
            found = self._scored[key] = self._score(*key, near)
        return found

    def of(self, affixes: Affixes, rules: Rules = (), undone: frozenset[Pair] = frozenset()) -> Analysis:
        """With the stems that are read off these affixes, or are hidden by the changes that may be `undone`."""
        return self.scored(self._frames(affixes, undone), (0,) * len(affixes), rules)

    def having(self, analysis: Analysis, rules: Rules) -> Analysis:
        return self.scored(analysis.frame, analysis.choice, rules, analysis)

    def inserted(self, analysis: Analysis, stage: int, rule: SoundRule) -> Analysis:
        return self.having(analysis, (*analysis.rules[:stage], rule, *analysis.rules[stage:]))

    def without(self, analysis: Analysis, index: int) -> Analysis:
        return self.having(analysis, (*analysis.rules[:index], *analysis.rules[index + 1 :]))

    def reframed(self, analysis: Analysis) -> Analysis:
        """If its frame's stems were read off other cuts, with those of its own."""
        sides = zip(analysis.affixes, analysis.frame.affixes, strict=True)
        if all(len(a) == len(b) for pairs in sides for a, b in zip(*pairs, strict=True)):
            return analysis
        return min(
            self.of(analysis.affixes, analysis.rules, analysis.frame.undone),
            analysis,
            key=lambda each: round(each.total, 1),
        )

    def _score(self, frame: Frame, choice: Choice, rules: Rules, near: Analysis | None) -> Analysis:
        """The stems of an analysis that is `near` go first, since a longer stem cannot beat one that has no errors."""
        words, speech, drift = self.words(frame, choice), self.speech, self._drift(frame, choice)

        def noise_of(is_tried: Booleans) -> Floats:
            (own,) = is_tried.take(words.stems).nonzero()
            bits = speech.noise(speech.spoken(words.numbers.take(own), rules))
            self._table.effort.spent += 1.5 + len(words.numbers) / 4000
            return np.asarray(np.bincount(words.stems.take(own), bits, len(is_tried)), float)

        is_tried = np.ones(len(frame.stems), bool)
        if near and len(words.numbers) > FEW_WORDS:
            least, is_near = frame.stem_bits[near.rate] + drift, _marked(near)
            noise = noise_of(is_near)
            is_tried = least < (least + noise).take(near.stems).take(frame.rows) + LEEWAY
            noise += noise_of(is_tried & ~is_near)
        else:
            noise = noise_of(is_tried)
        stems, rows, rate = frame.best_stems(np.where(is_tried, noise + drift, Pricing.FORBIDDEN))
        rule_bits = sum(map(self._table.encoder.rule_bits, rules))
        bits = float(rows.sum()) + self._affix_bits(frame, choice) + rule_bits
        return Analysis(frame, choice, stems, rules, bits, rule_bits, float(noise.take(stems).sum()), rows, rate)

    def _bits_of_affixes(self, frame: Frame, choice: Choice) -> float:
        sides = zip(*(each.affixes for each in frame.chosen(choice)), strict=True)
        texts = (dict(zip(self.columns, side, strict=True)) for side in sides)
        slots = (list(map(self._table.encoder.rule_bits, _affixes(self._table, each))) for each in texts)
        return sum(sum(slot) + self._table.encoder.slot_bits for slot in slots if slot)

    def underlying(self, analysis: Analysis) -> Numbers:
        """Each cell's word."""
        words = self.words(analysis.frame, analysis.choice)
        own, found = _marked(analysis).take(words.stems), np.zeros(len(self._table.cells), np.int32)
        found[words.cells[own]] = words.numbers[own]
        return found

    def drift(self, analysis: Analysis) -> Floats:
        """Of each row."""
        return np.asarray(self._drift(analysis.frame, analysis.choice)[analysis.stems], float)

    def fit(self, analysis: Analysis) -> Fit:
        table, frame = self._table, analysis.frame
        texts = dict(zip(self.columns, analysis.affixes, strict=True))
        fixed, slots = table.fixed_slots, []
        for side, kind in ((1, "suffix"), (0, "prefix")):
            slots += (given := [slot for slot in fixed if slot.kind == kind])
            own = {
                each: "" if any(slot.admitted[each] for slot in given) else pair[side] for each, pair in texts.items()
            }
            if affixes := tuple(_affixes(table, own)):
                slots.append(Slot(table.alphabet, kind, affixes))
        bases = [Base.of(table.alphabet, frame.stems[i]) for i in analysis.stems]
        return Fit.of(table, Morphology(tuple(slots), analysis.rules), bases)


def _affixes(table: Table, texts: dict[frozenset[str], str]) -> Iterator[Affix]:
    """A column with no affix needs a line only to keep out that of a column with fewer features."""
    if len(texts) > 1 and len(shared := set(texts.values())) == 1 and all(shared):
        yield Affix(Guard(), Edit("", shared.pop()))
        return
    for features in sorted(filter(None, texts), key=len, reverse=True):
        if texts[features] or any(text and other < features for other, text in texts.items()):
            yield Affix(table.guard_for(features), Edit("", texts[features]))
