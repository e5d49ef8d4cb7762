"""The order in which the search tries its changes on one table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from random import Random

from upsynth_morph.extended.affixes import Base
from upsynth_morph.extended.morphology import Morphology
from upsynth_morph.extended.search.affix_search import AffixSearch, affixes_of, without_empty_slots
from upsynth_morph.extended.search.classes import add_classes
from upsynth_morph.extended.search.fit import Fit, Table
from upsynth_morph.extended.search.harmony import first_guess
from upsynth_morph.extended.search.sound_search import SoundSearch
from upsynth_morph.extended.search.stems import restem
from upsynth_morph.extended.tune import T


class LocalSearch:
    def __init__(self, table: Table) -> None:
        self._table, self._affixes, self._sounds = table, AffixSearch(table), SoundSearch(table)
        self._is_cited = len(table.cells) - table.inflected > len(table.rows) / 2

    def build(self, bases: Sequence[Base]) -> Iterator[Fit]:
        """From no rules: those that save most come first, and of those the ones that hold for every stem."""
        self._forget()
        fit = Fit.of(self._table, Morphology(), bases)
        if T("seed", 1) and (harmony := first_guess(fit)):
            fit = fit.with_sounds(Morphology((), harmony))
        floor = float(fit.noise.sum()) / 30
        while floor and not self._table.effort.is_late:
            floor = floor / T("step", 2.5) if floor > T("last", 20) else 0.0
            fit = self._affixes.respell(self._affixes.grow(fit, floor * T("plain", 1), plain=True))
            if not self._is_cited:
                fit = self._restem(fit)
            fit = self._sounds.grow(fit, floor)
            fit = self._affixes.prune(self._affixes.respell(self._affixes.grow(fit, floor * T("cond", 1))))
            if T("midguard", 1):
                fit = self._sounds.revise(self._affixes.reguard(fit), by_tag=False)
            yield fit

    def polish(self, fit: Fit) -> Fit:
        """Reconsiders every rule and stem once."""
        self._forget()
        fit = self._affixes.reguard(self._affixes.respell(self._sounds.revise(fit)))
        fit = self._affixes.grow(self._sounds.grow(fit, 0.0, by_tag=True), 0.0)
        return self._affixes.prune(self._restem(add_classes(fit, self._affixes)))

    def shake(self, fit: Fit, rng: Random) -> Fit:
        """Takes out some rules that belong together, and mends the damage. The result may be better or worse."""
        affixes, sounds = affixes_of(fit), fit.morphology.sounds
        choice, shaken = rng.randrange(len(affixes) + len(sounds) or 1), fit
        if choice < len(affixes):
            index, affix = affixes[choice]
            users = fit.users(index, affix)
            cells = rng.sample(users, min(len(users), rng.choice((0, 1, 1, 3))))
            feature = rng.choice(sorted(affix.guard.every | affix.guard.some) + [""])
            used = {each for cell in cells for each in enumerate(fit.derivations[cell].affixes)}
            most = len(users) * T("most", 4)
            for each in affixes:
                if each == affixes[choice] or ((each in used or (not cells and feature in each[1].guard.features)) and len(fit.users(*each)) <= most):
                    shaken = shaken.replacing(*each)
            self._affixes.barred = [(fit.morphology.slots[index].kind, affix.edit)]
        elif sounds:
            shaken = fit.with_sounds(fit.morphology.with_sounds(choice - len(affixes), choice - len(affixes) + 1))
        harmed = (shaken.noise > fit.noise + 1).nonzero()[0].tolist()
        rows = sorted({self._table.cells[cell].row for cell in harmed})
        self._affixes.votes.update(shaken)
        self._affixes.forget(harmed)
        is_small = len(self._table.cells) < 400
        if not self._is_cited and rng.random() < 0.5:
            shaken = restem(shaken, rows, thorough=True)
        if is_small and choice < len(affixes) and rng.random() < 0.5:
            self._sounds.forget()
            shaken = self._sounds.grow(shaken, 0.0)
        shaken = self._affixes.grow(shaken, 0.0)
        self._affixes.barred = ()
        shaken = self._affixes.grow(shaken, 0.0)
        if not self._is_cited:
            shaken = restem(shaken, rows, thorough=True)
            self._sounds.forget()
            shaken = self._sounds.grow(shaken, 0.0, by_tag=True)
        if shaken.total < fit.total + 40:
            touched = {affix for cell in harmed for affix in shaken.derivations[cell].affixes if affix}
            shaken = self._affixes.prune(shaken, touched | {affix for _, affix in affixes if any(affix in fit.derivations[cell].affixes for cell in harmed[:20])})
        return without_empty_slots(shaken)

    def _restem(self, fit: Fit) -> Fit:
        """The stem of a lemma that the rules leave as it is can get no shorter."""
        wrong = {self._table.cells[cell].row for cell in fit.wrong}
        rows = (row for row, base in enumerate(fit.bases) if row in wrong or base.classes or not self._is_cited)
        return restem(fit, rows, thorough=True)

    def _forget(self) -> None:
        self._affixes.forget()
        self._sounds.forget()
