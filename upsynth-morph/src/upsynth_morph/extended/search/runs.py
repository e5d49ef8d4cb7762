"""Which searches a table gets, and for how long."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, product
from random import Random

import numpy as np

from upsynth_morph.extended.rules.affixes import strip_boundaries
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.search.affix_search import affixes_of
from upsynth_morph.extended.search.building import Builder, Recipe
from upsynth_morph.extended.search.edits import patterned
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.harmony import guessed_harmony, undone
from upsynth_morph.extended.search.inducing import Inducer
from upsynth_morph.extended.search.local import LocalSearch
from upsynth_morph.extended.search.sound_search import SoundSearch
from upsynth_morph.extended.search.stacking import restack
from upsynth_morph.extended.search.starts import first_fit, lemma_endings
from upsynth_morph.extended.search.stems import StemSearch, restem
from upsynth_morph.extended.search.table import SMALL, Table
from upsynth_morph.extended.search.underlying import UnderlyingSearch
from upsynth_morph.lexicon import Lexeme

BUDGET = 350_000
"""The effort after which nothing new is begun on a small table."""
USUAL, USUAL_SHARE, LEAST_SHARE = 2_500, 0.6, 0.75
"""Of that, a larger one gets the first for each `USUAL` cells, and at least the second. More adds little."""
MOST_CELLS, MOST_FULL = 20_000, 2_500
"""A table of more cells is learned from a sample. The second is for one whose columns are full."""
FEWEST_ROWS, WIDEST = 12, 40
"""For a sample; and the most columns that are each given an affix of their own."""
MOST_RUNS, REPEATS = 12, 3
"""The runs end early once so many have reached the best total."""
SHAKES = 3
"""How many may fail in a row, for each rule."""
NOTABLE = 10
"""Bits. A lesser gain does not prolong the search, and a lesser loss is risked."""
WORTHWHILE = 0.01
"""The share of the bits of program and noise that a polish must save, for there to be another."""
TEMPLATIC = 0.3
"""If this share of the forms have their stem's consonants in another pattern, patterns get a try."""
SPREAD = 4
"""Runs weigh the cells at random, by a gamma distribution of this shape, so that they come out differently."""


def sampled(lexemes: Sequence[Lexeme], cells: int, rng: Random) -> Sequence[Lexeme]:
    """About so many cells' worth, or all."""
    size = sum(len(each.forms) + bool(each.citation) for each in lexemes)
    return (
        lexemes
        if size <= cells
        else rng.sample(lexemes, min(len(lexemes), max(FEWEST_ROWS, len(lexemes) * cells // size)))
    )


def search(table: Table, rng: Random, lane: int = 0, share: float = 1.0) -> Iterator[Fit]:
    """Fits at their own rates, each the outcome of a run. `share` is that of the usual effort."""
    if table.is_full and len(some := sampled(table.lexemes, MOST_FULL, rng)) < len(table.lexemes):
        # In full columns a few irregular lexemes agree by chance, so more rows would add little but such rules.
        best = min(_Runs(table.having(some), rng, lane, BUDGET * share / 2), key=_total)
        yield carried(best, table).rated
    else:
        size = max(LEAST_SHARE, len(table.cells) / USUAL * USUAL_SHARE)
        yield from _Runs(table, rng, lane, BUDGET * share * (1 if table.is_small else size))


def _total(fit: Fit) -> float:
    return round(fit.total, 5)


def carried(fit: Fit, table: Table) -> Fit:
    """The same rules on another table."""
    stems, known = (
        StemSearch(fit.morphology, table.alphabet, table.costs),
        dict(zip(fit.table.lexemes, fit.bases, strict=True)),
    )
    rows = zip(table.lexemes, table.rows, strict=True)
    bases = [
        known.get(lexeme) or stems.plausible([table.cells[i] for i in row], table.is_cited) for lexeme, row in rows
    ]
    wider = Fit.of(table, fit.morphology, bases)
    if len(table.lexemes) == len(known):
        return wider
    # More rows may show that a sound rule reaches too far, or that it held by chance.
    sounds = SoundSearch(table, Inducer(table))
    wider = sounds.reguard(wider)
    return sounds.unbend(restem(wider, [row for row in wider.wrong_rows if table.lexemes[row] not in known]))


class _Runs:
    def __init__(self, table: Table, rng: Random, lane: int, budget: float) -> None:
        self._table, self._rng, self._lane, self._effort = table, rng, lane, table.effort
        self._start, self._budget = table.effort.spent, budget
        self._endings = lemma_endings(table)
        self._local, self._builder = LocalSearch(table), Builder(table, self._endings)

    @property
    def _left(self) -> float:
        return 0.0 if self._effort.is_late else self._start + self._budget - self._effort.spent

    def __iter__(self) -> Iterator[Fit]:
        fits: list[Fit] = []
        for fit in chain(self._by_sounds(), self._by_affixes(fits)):
            fits.append(fit := restack(fit))
            yield fit.rated
        best = min(fits, key=lambda fit: _total(fit.rated))
        if not self._table.is_small and not self._table.is_full:
            best = self._polished(best)
        elif self._left > self._budget / 5 or (self._table.is_small and self._left > 0):
            best = self._local.polish(best)
            if best.wrong or not self._table.is_full:  # Else the search for sound rules has done its own shaking.
                share = 1 / 10 if self._table.is_full else 1
                best = _shaken(self._local, best, self._rng, self._effort.spent + self._left * share)
        # The search counts exceptions as rare, which draws it to rules. Those that do not pay at the true rate go.
        yield restack(self._local.pruned(_without_rare_sounds(best).rated)).rated

    def _polished(self, fit: Fit) -> Fit:
        """With this many rules, reconsidering each in turn saves more than a shake, and its cost is known."""
        cost = self._budget / 5
        while self._left > cost * 0.75:
            before, left, fit = fit, self._left, self._local.polish(fit)
            cost = left - self._left
            if before.total - fit.total < (fit.total - fit.stem_bits) * WORTHWHILE:
                break
        for index, affix in affixes_of(fit):  # One that gets no form right only brings some exceptions nearer.
            fit = fit.replacing(index, affix) if fit.is_wrong[fit.users(index, affix)].all() else fit
        return fit

    def _by_sounds(self) -> Iterator[Fit]:
        """An affix for each column, and sound rules; the affixes taken apart by features; or classes for the rules."""
        table, columns = self._table, {cell.features for cell in self._table.cells[: self._table.inflected]}
        if not table.is_full or len(columns) > WIDEST:
            return
        # Without features there are no common processes, and a long search finds only lists of letters.
        share = 2 if table.is_small and table.alphabet.segments_with else 0.25
        budget = self._start + share * min(self._budget, BUDGET)
        underlying = UnderlyingSearch(table.having(sampled(table.lexemes, SMALL, self._rng)), self._rng, budget)
        found = underlying.best(self._lane)
        yield (found := _without_rare_sounds(carried(found, table)))
        classes_first = not table.is_small and self._lane % 2  # The lanes share out the two long jobs.
        if classes_first:
            yield self._local.classed(carried(underlying.without_rules(), table))
        if self._left > self._budget / 2 or not classes_first:
            yield (found := _without_rare_sounds(self._local.extend(found)))
        guards = [table.guard_for(each).every for each in columns]
        if not table.fixed and len(frozenset().union(*guards)) < sum(map(len, guards)) - 1:
            made = zip(found.derivations, table.cells[: table.inflected], strict=False)
            spellings = [
                (strip_boundaries(each.words[-1]) if each.surface == cell.form else cell.form,) for each, cell in made
            ]
            yield self._local.pruned(self._builder.build(found, spellings, Recipe(np.ones(table.inflected))))
        if not classes_first and (table.is_small or self._left > 0):
            yield self._local.classed(carried(underlying.without_rules(), table))

    def _by_affixes(self, fits: Sequence[Fit]) -> Iterator[Fit]:
        """From the lemmas, with and without their endings. In a small table, every other run adds a rule at a time."""
        table, rng = self._table, self._rng
        # A final vowel that comes and goes is more often the stem's own than the mark of a class.
        classes = tuple(each for each in self._endings if each not in table.alphabet.vowels)
        starts = [first_fit(table, endings) for endings in dict.fromkeys([classes, ()])]
        harmony = guessed_harmony(starts[-1], self._endings)
        starts = [start.with_sounds(start.morphology.with_sound_rules(0, 0, *harmony)) for start in starts]
        spellings = [(*undone(harmony, cell.form), cell.form) for cell in table.cells[: table.inflected]]
        by_rule = (True,) if table.fixed else (True, False) if table.is_small and not table.is_full else (False,)
        ways, patterns = list(product(by_rule, starts)), False
        for run in range(len(ways) if table.is_full else MOST_RUNS):
            (is_by_rule, start), before = ways[(run + self._lane) % len(ways)], self._effort.spent
            is_varied = self._lane > 0 or run >= len(ways)
            if is_by_rule:
                fit = self._local.build(start, rng if is_varied else None)
            else:
                recipe = _varied(table, rng) if is_varied else Recipe(np.ones(table.inflected))
                fit = self._builder.build(start, spellings, recipe._replace(patterns=patterns))
                if run < len(ways) and not patterns and not start.morphology.endings and _is_templatic(start):
                    other = self._builder.build(start, spellings, recipe._replace(patterns=True))
                    yield self._local.polish(other) if table.is_small else other
                    patterns = other.beats(fit)
                fit = self._local.polish(fit) if table.is_small else fit
            yield fit
            totals = sorted(map(_total, fits))
            is_settled = run + 1 >= len(ways) and sum(total < totals[0] + 1 for total in totals) >= REPEATS
            # What is left must do for one more run, and for the polish.
            runs_needed = 1.5 if table.is_small else 3 if run + 1 < len(ways) else 4
            is_spent = self._left < (self._effort.spent - before) * runs_needed
            if is_settled or self._effort.is_late or (is_spent and (run + 1 >= len(ways) or not table.is_small)):
                return


def _varied(table: Table, rng: Random) -> Recipe:
    weights = np.array([rng.gammavariate(SPREAD, 1 / SPREAD) for _ in range(table.inflected)])
    return Recipe(weights, rng.choice((0, 2, 2)), rng.uniform(1.4, 2.4))


def _is_templatic(fit: Fit) -> bool:
    table = fit.table
    pairs = ((fit.bases[cell.row].text, cell.form) for cell in table.cells[: table.inflected])
    count = sum(stem not in form and patterned(stem, form, table.alphabet.vowels) is not None for stem, form in pairs)
    return count > table.inflected * TEMPLATIC


def _without_rare_sounds(fit: Fit) -> Fit:
    """In a large table, a sound rule that few lexemes need is a list of them."""
    table, sounds = fit.table, fit.morphology.sound_rules
    fired = (
        {rule for i in row if not fit.is_wrong[i] for rule in fit.derivations[i].applied_rules} for row in table.rows
    )
    uses = Counter(chain.from_iterable(fired))
    common = (rule for rule in sounds if table.is_small or uses[rule] >= table.fewest)
    without = fit.with_sounds(fit.morphology.with_sound_rules(0, len(sounds), *common))
    return (
        without if table.is_cited or without.morphology.sound_rules == sounds else restem(without, without.wrong_rows)
    )


def _shaken(local: LocalSearch, fit: Fit, rng: Random, budget: float) -> Fit:
    """Leaves a local optimum, until that stops helping."""
    best, effort, failures = fit, fit.table.effort, 0
    while failures < SHAKES * _size(best.morphology) and effort.spent < budget and not effort.is_late:
        shaken, failures = local.shake(fit, rng), failures + 1
        if shaken.total < min(fit.total + NOTABLE, best.total + 3 * NOTABLE):
            fit = shaken
        if fit.beats(best):
            best, failures = fit, failures * (fit.total > best.total - NOTABLE)
    return best


def _size(morphology: Morphology) -> int:
    return len(morphology.sound_rules) + sum(len(slot.affixes) for slot in morphology.slots)
