"""Reranks the candidates for one inflected form with neural transducers, as a log-linear product of experts.

One expert is the vote of the learned programs, smoothed so that forms near a candidate get some support too. The other
is the mean log-likelihood under the transducers, which write a form from its lemma. They may also add candidates.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from heapq import nlargest
from math import exp, log

from rapidfuzz.distance import Levenshtein

from upsynth_morph.extended.prediction.transducer import NeuralTransducer
from upsynth_morph.extended.rules.affixes import Features

EDIT_DISCOUNT, MOST_EDITS = 0.1, 2
"""A vote also counts for other forms, multiplied by the discount for each edit between them, up to so many edits."""
NETWORK_WEIGHT, WEIGHT_EXPONENT = 0.07, 0.3
"""The transducers' weight against the programs' is the first, times their training size to the power of the second."""
LENGTH_BONUS = 0.4
"""Added to a form's score for each segment. Every action has a probability below 1, which favours short forms."""
MOST_CANDIDATES = 8
"""The most forms with votes that are reranked."""
LEAST_LOG_PROBABILITY = -7.0
"""A transducer proposes a form of its own only if it is likelier than this."""


def rerank(
    transducers: Sequence[NeuralTransducer], lemma: str, cell: Features, votes: Mapping[str, float]
) -> dict[str, float]:
    """Returns a probability for each form in `votes`, and for any that the transducers add, in the given `cell`."""
    weight: float = NETWORK_WEIGHT * transducers[0].training_size ** WEIGHT_EXPONENT

    def log_support(form: str) -> float:
        edits = (min(MOST_EDITS, Levenshtein.distance(form, candidate)) for candidate in votes)
        return log(sum([share * EDIT_DISCOUNT**count for share, count in zip(votes.values(), edits, strict=True)]))

    def scored(forms: Sequence[str]) -> dict[str, float]:
        by_transducer = [transducer.log_likelihoods(lemma, cell, forms) for transducer in transducers]
        return {
            form: log_support(form) + weight * sum(logs) / len(logs) + LENGTH_BONUS * len(form)
            for form, *logs in zip(forms, *by_transducer, strict=True)
        }

    scores = scored(nlargest(MOST_CANDIDATES, votes, key=votes.__getitem__))
    best = max(scores, key=scores.__getitem__)
    # To win, a form with no votes must be at least this likely, even if it is a segment longer than the best.
    needed = (scores[best] - log(EDIT_DISCOUNT) - LENGTH_BONUS * (len(best) + 1)) / weight
    if needed < 0:
        least = max(LEAST_LOG_PROBABILITY, needed)
        proposed = (form for transducer in transducers for form in transducer.beam_search(lemma, cell, least))
        if new := [form for form in dict.fromkeys(proposed) if form and form not in scores]:
            scores |= scored(new)
    top = max(scores.values())
    total = sum(exp(score - top) for score in scores.values())
    return dict.fromkeys(votes, 0.0) | {form: exp(score - top) / total for form, score in scores.items()}
