"""The whole search, as the core calls it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from random import Random

from attrs import evolve

from upsynth import Node, Objective, Proposal
from upsynth_morph.extended.costs import Costs
from upsynth_morph.extended.grammar import notation
from upsynth_morph.extended.meaning import stem_of
from upsynth_morph.extended.morphology import LEMMA, Morphology
from upsynth_morph.extended.saved import Stem
from upsynth_morph.extended.search.fit import Effort, Fit, Table, cells_of
from upsynth_morph.extended.search.local import LocalSearch
from upsynth_morph.extended.search.starts import Start, Starts
from upsynth_morph.extended.search.stems import StemSearch, restem
from upsynth_morph.extended.tune import T
from upsynth_morph.lexicon import Lexeme

SAMPLE = 250
"""The starts compete on about this many cells."""
FEWEST_ROWS = 20
SAMPLE_DEPTH = T("sd", 80.0)
"""Rules for a sample are priced as if no column were longer."""
REBUILDS, SHAKES = T("rebuilds", 6), 3
"""How many may fail in a row: in all, and for each rule."""
FINALISTS = 2
NOTABLE = 10
"""Bits. A lesser gain does not prolong the search, and a lesser loss is risked."""
BUDGET = T("budget", 600_000)
"""The effort after which nothing new is begun."""


def propose(objective: Objective, lexemes: Sequence[Lexeme], seconds: float, seed: int) -> Iterator[Proposal]:
    # The core needs the rest of the time to score the last proposal.
    table = Table(notation(objective.context.own), lexemes, Effort(seconds * 0.9))
    best = None
    for fit in search(table, lexemes, Random(seed)):
        if best is None or fit.beats(best):
            best = fit
            yield Proposal(table.notation.program(fit.morphology), tuple(stem_of(table.alphabet, base) for base in fit.bases))


def infer(objective: Objective, program: Node, lexeme: Lexeme) -> list[Stem]:
    alphabet, morphology = notation(objective.context.own).alphabet, objective.run(program, Stem(())).morphology
    ranked = StemSearch(morphology, alphabet, Costs(objective.context.own)).ranked(cells_of(alphabet, lexeme))
    return [stem_of(alphabet, base) for base in ranked][:1] or [Stem(())]


def search(table: Table, lexemes: Sequence[Lexeme], rng: Random) -> Iterator[Fit]:
    """Ever better fits, by and large."""
    local, starts = LocalSearch(table), Starts(table)
    yield (fit := Fit.of(table, Morphology(), starts.bases(Start(LEMMA))))
    if table.is_small:
        fits = _explored(local, _race(table, local)[1], rng, BUDGET)
    elif table.is_full:
        fits = _from_sample(table, local, lexemes, rng)
    else:
        for fit in local.build(starts.bases(Start(LEMMA))):  # noqa: B020
            yield fit
        fits = _explored(local, local.polish(fit), rng, BUDGET)
    yield from fits


def _from_sample(table: Table, local: LocalSearch, lexemes: Sequence[Lexeme], rng: Random) -> Iterator[Fit]:
    """A few full rows show the main rules, and what suits the stems, for little effort."""
    inventory = table.notation.inventory
    sample = rng.sample(list(lexemes), min(len(lexemes), max(FEWEST_ROWS, len(lexemes) * SAMPLE // len(table.cells))))
    small = Table(notation(evolve(inventory, depth=min(inventory.depth, SAMPLE_DEPTH))), sample, table.effort)
    start, fit = _race(small, helper := LocalSearch(small))
    *_, fit = _explored(helper, fit, rng, table.effort.spent + BUDGET / T("sb", 15))
    fit = Fit.of(table, fit.morphology, Starts(table).bases(start))
    yield (fit := restem(fit, sorted({table.cells[cell].row for cell in fit.wrong}), table.costs.exception_bits))
    yield (fit := local.finish(fit, float(fit.noise.sum()) / 10))
    if inventory.depth <= SAMPLE_DEPTH:
        yield from _explored(local, fit, rng, BUDGET)


def _race(table: Table, local: LocalSearch) -> tuple[Start, Fit]:
    """Builds the major rules from each start, and finishes the best few."""
    starts, results, lowest = Starts(table), list[tuple[Start, Fit]](), max(25.0, table.costs.exception_bits * 2 / 3)
    for start in starts.choices() if table.is_full else [Start(LEMMA)]:
        if not results or table.effort.spent < BUDGET / 3:
            *_, fit = local.build(starts.bases(start), lowest)
            results.append((start, fit))
    results.sort(key=lambda result: round(result[1].total, 3))
    finalists = [(start, local.finish(fit, lowest)) for start, fit in results[:FINALISTS]]
    return min(finalists, key=lambda result: round(result[1].total, 3))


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
