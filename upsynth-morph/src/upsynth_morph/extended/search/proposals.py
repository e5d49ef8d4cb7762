"""The whole search, as the core calls it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import inf
from random import Random

from attrs import evolve
from threadpoolctl import threadpool_limits

from upsynth import Node, Objective, Proposal
from upsynth_morph.extended.costs import Costs
from upsynth_morph.extended.grammar import LONG_COLUMN, notation
from upsynth_morph.extended.meaning import stem_of
from upsynth_morph.extended.morphology import LEMMA, Morphology
from upsynth_morph.extended.saved import Stem
from upsynth_morph.extended.search.fit import Effort, Fit, Table, cells_of
from upsynth_morph.extended.search.local import LocalSearch
from upsynth_morph.extended.search.stacking import restack
from upsynth_morph.extended.search.starts import Start, Starts
from upsynth_morph.extended.search.stems import StemSearch, restem
from upsynth_morph.lexicon import Lexeme

SAMPLE = 200
"""The starts compete on about this many cells."""
MOST_CELLS = 20_000
"""The rules of a larger table are learned from a sample of this size, which bounds the memory."""
FEWEST_ROWS = 20
REBUILDS, SHAKES = 6, 3
"""How many may fail in a row: in all, and for each rule."""
FINALISTS = 2
NOTABLE = 10
"""Bits. A lesser gain does not prolong the search, and a lesser loss is risked."""
BUDGET = 700_000
"""The effort after which nothing new is begun."""


def propose(objective: Objective, lexemes: Sequence[Lexeme], seconds: float, seed: int) -> Iterator[Proposal]:
    # The core needs the rest of the time to score the last proposal.
    table = Table(notation(objective.context.own), lexemes, Effort(seconds * 0.9))
    best, rng = None, Random(seed)
    fits = search(table, lexemes, rng) if len(table.cells) <= MOST_CELLS else _by_sample(table, lexemes, seconds, rng)
    with threadpool_limits(1):  # The matrices are so small that threads would only wait for each other.
        for fit in fits:
            if best is None or fit.beats(best):
                best, stems = restack(fit), tuple(stem_of(table.alphabet, base) for base in fit.bases)
                yield Proposal(table.notation.program(best.morphology), stems)


def infer(objective: Objective, program: Node, lexeme: Lexeme) -> list[Stem]:
    alphabet, morphology = notation(objective.context.own).alphabet, objective.run(program, Stem(())).morphology
    ranked = StemSearch(morphology, alphabet, Costs(objective.context.own)).ranked(cells_of(alphabet, lexeme))
    return [stem_of(alphabet, base) for base in ranked][:1] or [Stem(())]


def search(table: Table, lexemes: Sequence[Lexeme], rng: Random) -> Iterator[Fit]:
    """Ever better fits, by and large."""
    local, starts, fits = LocalSearch(table), Starts(table), []
    yield Fit.of(table, Morphology(), starts.bases(Start(LEMMA)))
    if table.is_small:
        fits = [local.finish(fit, _lowest(table)) for _, fit in _race(table, local)[:FINALISTS]]
    else:
        for start in _promising(table, lexemes, rng):
            for fit in local.build(starts.bases(start)):
                yield fit
            fits.append(local.polish(fit))
    # Long, full columns leave little doubt about the rules, and make each change slow to score.
    is_plain = table.is_full and table.notation.inventory.depth > LONG_COLUMN
    yield from _explored(
        local, min(fits, key=_total), rng, min(BUDGET, table.effort.spent + BUDGET / 10) if is_plain else BUDGET
    )


def _by_sample(table: Table, lexemes: Sequence[Lexeme], seconds: float, rng: Random) -> Iterator[Fit]:
    """Learns the rules from some rows, and then finds the stems of all."""
    yield (first := Fit.of(table, Morphology(), Starts(table).bases(Start(LEMMA))))
    sample = _sample(table, lexemes, MOST_CELLS, rng)
    best = min(search(Table(table.notation, sample, Effort(seconds / 2)), sample, rng), key=_total)
    yield (fit := Fit.of(table, best.morphology, first.bases))
    yield restem(fit, fit.wrong_rows)


def _sample(table: Table, lexemes: Sequence[Lexeme], cells: int, rng: Random) -> list[Lexeme]:
    return rng.sample(lexemes, min(len(lexemes), max(FEWEST_ROWS, len(lexemes) * cells // len(table.cells))))


def _total(fit: Fit) -> float:
    return round(fit.total, 3)


def _lowest(table: Table) -> float:
    """A rule that saves less may serve a single form."""
    return max(table.costs.exception_bits * 2 / 3, 25)


def _promising(table: Table, lexemes: Sequence[Lexeme], rng: Random) -> list[Start]:
    """The first start, and the one that does best on a sample if that is clearly better."""
    if not table.is_full:
        return [Start(LEMMA)]
    inventory, first = table.notation.inventory, Starts(table).choices()[0]
    sample = _sample(table, lexemes, SAMPLE, rng)
    small = Table(notation(evolve(inventory, depth=min(inventory.depth, LONG_COLUMN))), sample, table.effort)
    totals = {start: fit.total for start, fit in _race(small, LocalSearch(small), least=80)}
    best = next(iter(totals))
    return [first] + [best] * (totals[best] < 0.98 * totals.get(first, inf))


def _race(table: Table, local: LocalSearch, least: float = 0) -> list[tuple[Start, Fit]]:
    """The major rules that each start leads to, best first."""
    starts, results = Starts(table), list[tuple[Start, Fit]]()
    for start in starts.choices() if table.is_full else [Start(LEMMA)]:
        if not results or table.effort.spent < BUDGET / 3:
            *_, fit = local.build(starts.bases(start), max(least, _lowest(table)))
            results.append((start, fit))
    return sorted(results, key=lambda result: _total(result[1]))


def _explored(local: LocalSearch, fit: Fit, rng: Random, budget: float) -> Iterator[Fit]:
    """Leaves a local optimum, first by building anew and then by shaking, until that stops helping."""
    yield fit
    effort, failures = fit.table.effort, 0
    cost = effort.spent
    while failures < REBUILDS and effort.spent + cost < budget * 0.7 and not effort.is_late:
        again, failures = local.rebuild(fit, rng), failures + 1 + 2 * fit.table.is_full
        if again.beats(fit):
            failures *= again.total > fit.total - NOTABLE
            yield (fit := again)
    best, failures = fit, 0
    while failures < SHAKES * _size(best) and effort.spent < budget and not effort.is_late:
        shaken, failures = local.shake(fit, rng), failures + 1
        if shaken.total < min(fit.total + NOTABLE, best.total + 3 * NOTABLE):
            fit = shaken
        if fit.beats(best):
            failures *= fit.total > best.total - NOTABLE
            yield (best := fit)
    yield local.polish(best)


def _size(fit: Fit) -> int:
    return len(fit.morphology.sounds) + sum(len(slot.affixes) for slot in fit.morphology.slots)
