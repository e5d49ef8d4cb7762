"""The search as the core calls it: `propose` for whole programs, and `infer` for one lexeme's stem."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from random import Random

from attrs import evolve
from threadpoolctl import threadpool_limits

from upsynth import Node, Objective, Proposal, TimeBudget
from upsynth_morph.extended.denotation import morphology_of, stem_of
from upsynth_morph.extended.encoding import ProgramEncoder
from upsynth_morph.extended.rules.morphology import Rates
from upsynth_morph.extended.saved import PredictorParts, Stem
from upsynth_morph.extended.search.fit import Fit
from upsynth_morph.extended.search.runs import MOST_CELLS, sampled, search
from upsynth_morph.extended.search.starts import first_fit
from upsynth_morph.extended.search.stems import StemSearch
from upsynth_morph.extended.search.table import Costs, Effort, Table, cells_of
from upsynth_morph.lexicon import Lexeme
from upsynth_morph.recent import remembering_last

MOST_FORMS = 400
"""The most forms of one lexeme in a sample. So many show how its features combine."""
RULES_SHARE = 0.75
"""The search's share of the time, if transducers may be trained in the rest."""
SAMPLE_SHARE = 1 / 3
"""The share of the time for the search of a sample. The rest is for finding every lexeme's stem."""


def is_sampled(lexemes: Sequence[Lexeme]) -> bool:
    """Whether the table is so large that its rules are learned from a sample."""
    return sum(len(lexeme.forms) + bool(lexeme.citation) for lexeme in lexemes) > MOST_CELLS


def training_sample(lexemes: Sequence[Lexeme], seed: int) -> Sequence[Lexeme]:
    """The lexemes that rules are learned from: all of them, unless the table `is_sampled`."""
    if not is_sampled(lexemes):
        return lexemes
    rng = Random(seed)
    return [
        evolve(lexeme, forms=dict(rng.sample(list(lexeme.forms.items()), MOST_FORMS)))
        if len(lexeme.forms) > MOST_FORMS
        else lexeme
        for lexeme in sampled(lexemes, MOST_CELLS, rng)
    ]


def propose(
    objective: Objective, lexemes: Sequence[Lexeme], budget: TimeBudget, seed: int, lane: int
) -> Iterator[Proposal]:
    """Yields ever shorter programs. The last has the rival programs in its trace."""
    if not is_sampled(lexemes):
        yield from _improvements(objective, lexemes, budget, seed, lane)
    elif lane == 0:  # Any further lane would hold and score the whole of a large table once more.
        sample = training_sample(lexemes, seed)
        proposal, _ = best_of_search(objective, sample, budget.share(SAMPLE_SHARE), seed)
        before = budget.elapsed
        objective.score(proposal.program, proposal.inputs or (), sample)
        scale = sum(len(lexeme.forms) for lexeme in lexemes) / sum(len(lexeme.forms) for lexeme in sample)
        budget.reserve_for_scoring((budget.elapsed - before) * scale)
        yield evolve(proposal, inputs=_all_stems(objective, proposal.program, lexemes, budget))


def best_of_search(
    objective: Objective, lexemes: Sequence[Lexeme], budget: TimeBudget, seed: int, share: float = 1.0
) -> tuple[Proposal, float]:
    """The last proposal of one lane's search, and its bits of program and noise. `share` scales the work."""
    *_, best = _improvements(objective, lexemes, budget, seed, 0, share)
    bits = objective.score(best.program, best.inputs or (), lexemes)
    return best, bits.program + bits.noise


def _improvements(
    objective: Objective, lexemes: Sequence[Lexeme], budget: TimeBudget, seed: int, lane: int, share: float = 1.0
) -> Iterator[Proposal]:
    table, fits = Table(ProgramEncoder(objective), Costs(objective, Rates()), lexemes, Effort(budget)), list[Fit]()
    with threadpool_limits(1):  # The matrices are so small that threads would only wait for each other.
        best = first_fit(table).rated
        yield _proposal(best)
        table = table if table.is_full else table.having(lexemes, Effort(budget.share(RULES_SHARE)))
        for fit in search(table, Random(f"{seed} {lane}"), lane, share):
            fits.append(fit)
            if fit.beats(best):
                best = fit
                yield _proposal(best)
    rivals = [] if table.is_full or not best.wrong else fits
    programs = tuple((fit.total - fit.stem_bits, table.encoder.program(fit.morphology)) for fit in rivals)
    parts = PredictorParts(programs, work=round(table.effort.spent))
    yield evolve(_proposal(best), trace={lane: parts})


def _proposal(fit: Fit) -> Proposal:
    stems = tuple(stem_of(fit.table.alphabet, base) for base in fit.bases)
    return Proposal(fit.table.encoder.program(fit.morphology), stems)


def _all_stems(objective: Objective, program: Node, lexemes: Sequence[Lexeme], budget: TimeBudget) -> tuple[Stem, ...]:
    """A stem for every lexeme of a large table. Once the time is up, each gets the first guess."""
    stems = _stem_search(objective, program)
    bases = (stems.plausible(cells_of(stems.alphabet, lexeme), budget.expired()) for lexeme in lexemes)
    return tuple(stem_of(stems.alphabet, base) for base in bases)


@remembering_last
def _stem_search(objective: Objective, program: Node) -> StemSearch:
    return StemSearch.under(objective, morphology_of(objective, program))


def infer(objective: Objective, program: Node, lexeme: Lexeme) -> list[Stem]:
    stems = _stem_search(objective, program)
    best = next(iter(stems.of_lexeme(lexeme)), None)
    return [stem_of(stems.alphabet, best) if best else Stem(())]
