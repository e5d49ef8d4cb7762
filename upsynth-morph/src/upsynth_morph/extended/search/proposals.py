"""The whole search, as the core calls it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from random import Random

from upsynth import Node, Objective, Proposal
from upsynth_morph.extended.costs import Costs
from upsynth_morph.extended.grammar import notation
from upsynth_morph.extended.meaning import stem_of
from upsynth_morph.extended.morphology import LEMMA, Morphology
from upsynth_morph.extended.saved import Stem
from upsynth_morph.extended.search.fit import Effort, Fit, Table, cells_of
from upsynth_morph.extended.search.local import LocalSearch
from upsynth_morph.extended.search.starts import Start, Starts
from upsynth_morph.extended.search.stems import StemSearch
from upsynth_morph.extended.tune import T
from upsynth_morph.lexicon import Lexeme

SAMPLE = 350
"""The starts compete on about this many cells."""
FINALISTS = 3
BUDGET = T("budget", 400_000)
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
    starts, local, effort = Starts(table), LocalSearch(table), table.effort
    yield (fit := Fit.of(table, Morphology(), starts.bases(Start(LEMMA))))
    if len(table.cells) <= SAMPLE:
        fit = min((_polished(local, each) for _, each in _race(table, local)[:FINALISTS]), key=lambda each: each.total)
    else:
        sample = rng.sample(list(lexemes), max(1, len(lexemes) * SAMPLE // len(table.cells)))
        small = Table(table.notation, sample, effort)
        start = _race(small, LocalSearch(small))[0][0] if len(_choices(small)) > 1 else _choices(small)[0]
        for fit in local.build(starts.bases(start)):
            yield fit
        while effort.spent < BUDGET and (polished := local.polish(fit)).beats(fit):
            yield (fit := polished)
    yield fit
    failures = 0
    while failures < T("patience", 2) * (len(fit.morphology.sounds) + sum(len(slot.affixes) for slot in fit.morphology.slots)):
        if effort.spent > BUDGET or effort.is_late:
            break
        shaken, failures = local.shake(fit, rng), failures + 1
        if shaken.beats(fit):
            fit, failures = shaken, 0
    yield fit
    yield local.polish(fit)


def _choices(table: Table) -> list[Start]:
    """A lemma is the best guess at the stem, unless a few full columns may be better."""
    columns = len({cell.features for cell in table.cells})
    is_cited = len(table.cells) - table.inflected > len(table.rows) / 2
    is_full = 1.5 * len(table.rows) < table.inflected and columns <= 12
    return Starts(table).choices() if is_full or not is_cited else [Start(LEMMA)]


def _race(table: Table, local: LocalSearch) -> list[tuple[Start, Fit]]:
    """What each start leads to, best first."""
    starts, results = Starts(table), []
    for start in _choices(table):
        if not results or table.effort.spent < BUDGET / 2:
            bases = starts.bases(start)
            results.append((start, [Fit.of(table, Morphology(), bases), *local.build(bases)][-1]))
    return sorted(results, key=lambda result: round(result[1].total, 3))


def _polished(local: LocalSearch, fit: Fit) -> Fit:
    while (polished := local.polish(fit)).beats(fit):
        fit = polished
    return fit
