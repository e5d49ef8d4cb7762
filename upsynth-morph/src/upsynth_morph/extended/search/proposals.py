"""The extended grammar's search as the core calls it: `propose` for whole programs, `infer` for one lexeme's stem.

Each worker process, or *lane*, runs its own search. A very large table is learned from a sample of its lexemes. Besides
the best program, a search may keep the others that it found as *rivals*, which later vote on the forms of new words.
"""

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
        before = budget.elapsed  # Scoring the sample shows how long the core will need to score the whole table.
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
    """Runs one search, and yields each program that is the best so far. It ends with the best and its trace."""
    data, rivals = TrainingData.of(objective, lexemes, budget), []
    weight = ensemble_weight(data.suits_columns)
    if weight > 0:
        data.work.budget = budget.share(1 - weight * Schedule.TRAINING_TIME_SHARE)
    with threadpool_limits(1):  # The matrices are so small that threads would only wait for each other.
        best = first_hypothesis(data).with_best_rates
        yield _proposal(best)
        for hypothesis in search(data, Random(f"{seed} {lane}"), lane, share):
            rated = hypothesis.with_best_rates
            if weight > 0 and rated.total < Pricing.FORBIDDEN:
                rivals.append((rated.total - rated.stem_bits, data.encoder.program(rated.morphology)))
            if rated.beats(best) and (shown := presentable(hypothesis)).beats(best):
                best = shown
                yield _proposal(best)
    if not best.wrong_cells:  # Rules that give every form need no help.
        rivals.clear()
    parts = PredictorParts(tuple(rivals), work=round(data.work.spent), ensemble_weight=weight)
    yield evolve(_proposal(best), trace={lane: parts})


def ensemble_weight(suits_columns: float) -> float:
    """Returns how much rival programs and neural transducers count in predicting new words, from 0 to 1.

    Scattered forms (`suits_columns` near 0) leave many programs almost equally short, so a vote helps. Complete
    paradigms (near 1) settle the rules. The weight fades in between, so one more row changes predictions only slightly.
    """
    full, none = Schedule.ENSEMBLE_FADE
    return min(1.0, max(0.0, (none - suits_columns) / (none - full)))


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
    """Returns a list of one stem: the lexeme's best under a program, or an empty one if it has no forms."""
    stems = _stem_search(objective, program)
    best = next(iter(stems.of_lexeme(lexeme)), None)
    return [stem_of(stems.alphabet, best) if best else Stem(())]
