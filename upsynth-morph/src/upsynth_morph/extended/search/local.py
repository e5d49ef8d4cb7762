"""The order in which the search tries its changes on one table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from random import Random
from typing import NamedTuple

from upsynth_morph.extended.rules.affixes import Affix
from upsynth_morph.extended.search.affix_search import AffixSearch, affixes_of, without_empty_slots
from upsynth_morph.extended.search.classes import add_classes
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.inducing import Inducer
from upsynth_morph.extended.search.repairs import Key
from upsynth_morph.extended.search.sound_search import SoundSearch
from upsynth_morph.extended.search.stems import restem
from upsynth_morph.extended.search.table import Table

STEP, LAST_FLOOR = 3, 15
"""The least that a new rule must save falls by this factor, down to this many bits and then to nothing."""
MOST_DOOMED = 25
NEAR = 60
"""A result that is no more bits behind gets a second look."""


class Style(NamedTuple):
    """How rules are added. A `barred` edit must wait until the end. See `Placer` for `care` and `doubt`."""

    barred: Collection[Key] = ()
    care: float = 1
    doubt: float = 2.5


def _without_sound(fit: Fit, index: int) -> Fit:
    return fit.with_sounds(fit.morphology.with_sound_rules(index, index + 1))


def _style(rng: Random, barred: Collection[Key]) -> Style:
    return Style(barred, rng.choice((0.3, 1, 2)), rng.choice((1, 2.5, 5)))


class LocalSearch:
    def __init__(self, table: Table) -> None:
        self._table, self._affixes, self._sounds = table, AffixSearch(table), SoundSearch(table, Inducer(table))

    def build(self, start: Fit, rng: Random | None = None) -> Fit:
        """From stems, and any rules to keep, to rules that no single change improves. `rng` varies the way there."""
        self._forget()
        fit = start
        share = 5 if self._table.is_small or self._table.is_full else 50
        floor, style = float(start.noise.sum()) / share, Style()
        if rng:
            floor, style = floor * rng.uniform(0.33, 1), _style(rng, ())
        return self.polish(self._mended(fit, floor, style))

    def extend(self, fit: Fit) -> Fit:
        """Goes on from rules that were learned from fewer rows, or in another way."""
        self._forget()
        return self.polish(self._mended(fit, STEP**2 * LAST_FLOOR, Style()))

    def _mended(self, fit: Fit, floor: float, style: Style) -> Fit:
        """The rules that save most come first, with simple guards."""
        barred, care, self._affixes.placer.doubt = style
        while not self._table.effort.is_late:
            start, floor = fit, floor if floor > LAST_FLOOR else 0.0
            self._affixes.barred = barred
            if self._table.is_full:  # One sound rule should have its chance before several variants of affixes.
                fit = self._sounds.grow(self._affixes.grow(fit, floor, 5 * care * max(floor, LAST_FLOOR)), floor)
            fit = self._affixes.grow(fit, floor, care * max(floor, LAST_FLOOR))
            self._affixes.barred = ()
            fit = self._sounds.grow(fit, floor)
            if not floor:
                fit = self._affixes.grow(fit, floor)
            if fit is not start:
                fit = self._tidied(fit, start, floor, care * floor)
            if not floor:
                break
            floor /= STEP
        return fit

    def _tidied(self, fit: Fit, start: Fit, floor: float, caution: float) -> Fit:
        """Reconsiders the rules and stems that what happened since `start` bears on."""
        changed = [
            i
            for i, (old, new) in enumerate(zip(start.derivations, fit.derivations, strict=True))
            if old.surface != new.surface
        ]
        uses = Counter(affix for each in fit.derivations for affix in each.affixes)
        hits = Counter(affix for i in changed for each in (start, fit) for affix in {*each.derivations[i].affixes})
        touched = {affix for affix, count in hits.items() if affix and count > uses[affix] / 4}
        fit = self._affixes.respell(fit, touched, caution)
        if not self._table.is_cited:
            fit = restem(fit, self._table.rows_of(changed + fit.wrong), self._table.costs.exception_bits * (floor > 0))
        fit = self._affixes.reguard(self._sounds.grow(fit, floor), touched, caution)
        if len(changed) < self._table.inflected / 10:
            return fit
        return self._sounds.revise(fit, thorough=False) if floor < 3 * LAST_FLOOR else self._sounds.reguard(fit)

    def polish(self, fit: Fit) -> Fit:
        """Reconsiders every rule and stem once."""
        self._forget()
        fit = self._affixes.reguard(self._affixes.respell(self._sounds.revise(fit)))
        fit = self._affixes.grow(self._sounds.grow(fit, 0.0, by_tag=True), 0.0)
        fit = add_classes(fit, self._affixes)
        # The stem of a lemma that the rules leave as it is can get no shorter.
        wrong = set(fit.wrong_rows)
        rows = (
            row for row, base in enumerate(fit.bases) if row in wrong or base.lexical_class or not self._table.is_cited
        )
        return self._affixes.prune(restem(fit, rows))

    def shake(self, fit: Fit, rng: Random) -> Fit:
        """Takes out some rules that belong together, and mends the damage. The result may be better or worse."""
        doomed, ruin = self._doomed(fit, rng), fit
        for each in doomed:
            ruin = ruin.replacing(*each)
        for rule in fit.morphology.sound_rules:
            if rng.random() < (0.15 if self._table.is_small else 0.02) or (not doomed and rng.random() < 0.5):
                ruin = _without_sound(ruin, ruin.morphology.sound_rules.index(rule))
        barred = [(fit.morphology.slots[index].kind, affix.edit) for index, affix in doomed[: rng.choice((0, 1, 1, 2))]]
        harmed = (ruin.noise > fit.noise + 1).nonzero()[0].tolist()
        if not self._table.is_cited and rng.random() < 0.3:
            ruin = restem(ruin, self._table.rows_of(harmed))
        ruin = without_empty_slots(ruin)
        self._affixes.votes.update(ruin)
        self._affixes.forget(harmed)
        if self._table.is_small:
            self._sounds.forget()
        damage = float(ruin.noise.sum() - fit.noise.sum())
        mended = self._mended(ruin, damage / 4, _style(rng, barred))
        if mended.total < fit.total + NEAR:
            mended = self.pruned(mended)
        return mended

    def classed(self, fit: Fit) -> Fit:
        self._forget()
        return self.pruned(add_classes(fit, self._affixes))

    def pruned(self, fit: Fit) -> Fit:
        return self._sounds.prune(self._affixes.prune(fit))

    def _doomed(self, fit: Fit, rng: Random) -> list[tuple[int, Affix]]:
        """An affix, and then others that are no commoner and share its cells or features."""
        uses = Counter(each for derivation in fit.derivations for each in enumerate(derivation.affixes) if each[1])
        affixes = [each for each in affixes_of(fit) if uses[each]]
        if not affixes or rng.random() < len(fit.morphology.sound_rules) / len(affixes) / 4:
            return []
        (first,) = rng.choices(affixes, [uses[each] ** (0.5 if self._table.is_small else 0) for each in affixes])
        cells, how = fit.users(*first), rng.random()
        if how < 0.5 and (features := sorted(first[1].guard.every | first[1].guard.some)):
            feature = rng.choice(features)
            cells = [i for i, each in enumerate(fit.grouping.features) if feature in each]
        most = uses[first] * rng.choice((1, 2, 5))
        shared = Counter(each for i in cells for each in enumerate(fit.derivations[i].affixes))
        others = [each for each in affixes if each != first and uses[each] <= most and shared[each] >= uses[each] * 0.4]
        return [first, *rng.sample(others, min(len(others), MOST_DOOMED))]

    def _forget(self) -> None:
        self._affixes.forget()
        self._sounds.forget()
