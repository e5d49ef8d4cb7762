"""The search as the core calls it: `propose` for whole programs, and `infer` for one lexeme's stem."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from random import Random

from attrs import evolve
from threadpoolctl import threadpool_limits

from upsynth import Node, Objective, Pricing, Proposal, TimeBudget
from upsynth_morph.extended.denotation import morphology_of, stem_of
from upsynth_morph.extended.saved import PredictorParts, Stem
from upsynth_morph.extended.search.schedule import presentable, search
from upsynth_morph.extended.search.state.data import TrainingData, count_cells, sample_of
from upsynth_morph.extended.search.state.hypothesis import Hypothesis
from upsynth_morph.extended.search.state.prices import cells_of
from upsynth_morph.extended.search.state.starts import first_hypothesis
from upsynth_morph.extended.search.stems import StemSearch
from upsynth_morph.extended.search.tuning import Schedule
from upsynth_morph.lexicon import Lexeme
from upsynth_morph.recent import remembering_last


def is_sampled(lexemes: Sequence[Lexeme]) -> bool:
    """Whether the table is so large that its rules are learned from a sample."""
    return count_cells(lexemes) > Schedule.MOST_CELLS


def training_sample(lexemes: Sequence[Lexeme], seed: int) -> Sequence[Lexeme]:
    """The lexemes that rules are learned from: all of them, unless the table `is_sampled`."""
    if not is_sampled(lexemes):
        return lexemes
    rng = Random(seed)
    return [
        evolve(lexeme, forms=dict(rng.sample(list(lexeme.forms.items()), Schedule.MOST_FORMS)))
        if len(lexeme.forms) > Schedule.MOST_FORMS
        else lexeme
        for lexeme in sample_of(lexemes, Schedule.MOST_CELLS, rng)
    ]


def propose(
    objective: Objective, lexemes: Sequence[Lexeme], budget: TimeBudget, seed: int, lane: int
) -> Iterator[Proposal]:
    """Yields ever shorter programs. The last has the rival programs in its trace."""
    if not is_sampled(lexemes):
        yield from _improvements(objective, lexemes, budget, seed, lane)
    elif lane == 0:  # Any further lane would hold and score the whole of a large table once more.
        sample = training_sample(lexemes, seed)
        proposal, _ = best_of_search(objective, sample, budget.share(Schedule.SAMPLE_TIME_SHARE), seed)
        before = budget.elapsed
        objective.score(proposal.program, proposal.inputs or (), sample)
        budget.reserve_for_scoring((budget.elapsed - before) * count_cells(lexemes) / count_cells(sample))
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
    data, rivals = TrainingData.of(objective, lexemes, budget), []
    has_rivals = data.suits_columns < Schedule.MOST_SUITED_FOR_RIVALS
    if has_rivals:
        data.work.budget = budget.share(Schedule.RULES_TIME_SHARE)
    with threadpool_limits(1):  # The matrices are so small that threads would only wait for each other.
        best = first_hypothesis(data).with_best_rates
        yield _proposal(best)
        for hypothesis in search(data, Random(f"{seed} {lane}"), lane, share):
            rated = hypothesis.with_best_rates
            if has_rivals and rated.total < Pricing.FORBIDDEN:
                rivals.append((rated.total - rated.stem_bits, data.encoder.program(rated.morphology)))
            if rated.beats(best) and (shown := presentable(hypothesis)).beats(best):
                yield _proposal(best := shown)
    parts = PredictorParts(tuple(rivals) if best.wrong_cells else (), work=round(data.work.spent))
    yield evolve(_proposal(best), trace={lane: parts})


def _proposal(hypothesis: Hypothesis) -> Proposal:
    stems = tuple(stem_of(hypothesis.data.alphabet, base) for base in hypothesis.bases)
    return Proposal(hypothesis.data.encoder.program(hypothesis.morphology), stems)


def _all_stems(objective: Objective, program: Node, lexemes: Sequence[Lexeme], budget: TimeBudget) -> tuple[Stem, ...]:
    """A stem for every lexeme of a large table. Once the time is up, each gets the first guess."""
    stems = _stem_search(objective, program)
    bases = (stems.quick(cells_of(stems.alphabet, lexeme), budget.expired()) for lexeme in lexemes)
    return tuple(stem_of(stems.alphabet, base) for base in bases)


@remembering_last
def _stem_search(objective: Objective, program: Node) -> StemSearch:
    return StemSearch.under(objective, morphology_of(objective, program))


def infer(objective: Objective, program: Node, lexeme: Lexeme) -> list[Stem]:
    stems = _stem_search(objective, program)
    best = next(iter(stems.of_lexeme(lexeme)), None)
    return [stem_of(stems.alphabet, best) if best else Stem(())]
