"""What follows the search for rules: training the neural transducers, and cross-validating the whole predictor.

A transducer writes an inflected form from its lemma, and helps to predict new words. Each worker process is a *lane*,
numbered from 0. A model's `trace` maps each lane to what it adds to the predictor: rival programs, transducers and
the scores of folds.
"""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from attrs import evolve
from threadpoolctl import threadpool_limits

from upsynth import Objective, TimeBudget
from upsynth_morph.extended.denotation import morphology_of
from upsynth_morph.extended.prediction.predictor import Predictor
from upsynth_morph.extended.prediction.transducer import train_transducer
from upsynth_morph.extended.saved import PredictorParts
from upsynth_morph.extended.search.proposals import best_of_search, is_sampled, training_sample
from upsynth_morph.extended.search.stems import StemSearch
from upsynth_morph.extended.segments.alphabet import alphabet_of
from upsynth_morph.lexicon import Lexeme

DIRECTIONS = (1, -1)
"""One transducer writes from left to right, and one from right to left."""
FOLD_SHARE = 0.5
"""The share of the usual work that the search and the training get in each fold of a cross-validation."""


def train(
    objective: Objective,
    lexemes: Sequence[Lexeme],
    trace: dict[int, PredictorParts] | None,
    budget: TimeBudget,
    seed: int,
    lane: int,
    lanes: int,
) -> dict[int, PredictorParts]:
    """Returns this lane's trace with its transducers and folds added. The `lanes` share those out among them."""
    parts, sample = (trace or {}).get(lane, PredictorParts()), training_sample(lexemes, seed)
    folds = objective.settings["folds"]
    if is_sampled(lexemes):  # Only lane 0 works on so large a table.
        lanes = 1
    with threadpool_limits(1):  # The matrices are so small that threads would only wait for each other.
        parts = _with_transducers(parts, objective, sample, DIRECTIONS[lane::lanes], budget, seed)
        scores = [_fold_score(objective, sample, fold, folds, budget, seed) for fold in range(lane, folds, lanes)]
    return {lane: parts._replace(folds=tuple(filter(None, scores)))}


def _with_transducers(
    parts: PredictorParts,
    objective: Objective,
    lexemes: Sequence[Lexeme],
    directions: Sequence[int],
    budget: TimeBudget,
    seed: int,
    share: float = 1.0,
) -> PredictorParts:
    """Adds a transducer for each direction, as far as the time allows. `share` scales the training's length."""
    if not parts.rivals:  # The search keeps no rivals if the rules should predict alone.
        return parts
    alphabet = alphabet_of(objective.context.own)
    examples = [
        (alphabet.read(lexeme.citation), alphabet.features_of(tag), alphabet.read(form))
        for lexeme in lexemes
        if lexeme.citation
        for tag, form in lexeme.forms.items()
    ]
    transducers = tuple(
        train_transducer(alphabet, examples, direction, budget.share(1 / (len(directions) - done)), seed, share)
        for done, direction in enumerate(budget.iterate(directions if examples else ()))
    )
    return parts._replace(transducers=transducers)


def _fold_score(
    objective: Objective, lexemes: Sequence[Lexeme], fold: int, folds: int, budget: TimeBudget, seed: int
) -> tuple[int, int] | None:
    """Learns without a fold's forms. Returns how many are predicted and their number, or None if out of time."""
    held_out = _held_out_tags(lexemes, fold, folds, seed)
    rest = [
        evolve(lexeme, forms={tag: form for tag, form in lexeme.forms.items() if tag not in tags})
        for lexeme, tags in zip(lexemes, held_out, strict=True)
    ]
    if not any(held_out) or not (training := [lexeme for lexeme in rest if lexeme.forms]):
        return 0, 0
    proposal, bits = best_of_search(objective, training, budget, seed, FOLD_SHARE)
    parts = _with_transducers(proposal.trace[0], objective, training, DIRECTIONS, budget, seed, FOLD_SHARE)
    if budget.expired():
        return None
    stem_search = StemSearch.under(objective, morphology_of(objective, proposal.program))
    learned = list(zip(training, proposal.inputs or (), strict=True))
    predictor = Predictor(objective, stem_search, bits, learned, [parts], proposal.program)
    right = sum(
        guesses[0].form == whole.forms[tag]
        for whole, given, tags in zip(lexemes, rest, held_out, strict=True)
        for tag, guesses in predictor.guesses(given, sorted(tags)).items()
    )
    return right, sum(map(len, held_out))


def _held_out_tags(lexemes: Sequence[Lexeme], fold: int, folds: int, seed: int) -> list[set[str]]:
    """Each lexeme's cells in one fold. A lexeme with no lemma keeps at least one form to predict from."""
    cells = [(row, tag) for row, lexeme in enumerate(lexemes) for tag in lexeme.forms]
    held_out = [set[str]() for _ in lexemes]
    for row, tag in Random(seed).sample(cells, len(cells))[fold::folds]:
        if lexemes[row].citation or len(held_out[row]) + 1 < len(lexemes[row].forms):
            held_out[row].add(tag)
    return held_out
