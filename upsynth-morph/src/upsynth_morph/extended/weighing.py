"""Joins the programs' votes on a form with what the networks make of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from heapq import nlargest
from math import exp, log

from rapidfuzz.distance import Levenshtein

from upsynth_morph.extended.affixes import Features
from upsynth_morph.extended.habits import Habits

SLIP, MOST_SLIPS = 0.1, 2
"""A vote counts so much for a form that is one edit away, and less again for any other."""
TRUST, GROWTH = 0.07, 0.3
"""The networks' weight against the programs' is this, times a power of the number of forms that they learned from."""
LETTER = 0.4
"""A network doubts every move a little, and so favours short forms. This makes up for that, for each letter."""
MOST_VOTES, LEAST_LIKELY = 8, -7.0
"""The forms that are weighed: those with most votes, and a network's own whose probability has such a logarithm."""


def weighed(habits: Sequence[Habits], lemma: str, cell: Features, votes: Mapping[str, float]) -> dict[str, float]:
    """The shares of the forms that have votes, and of others that may be likelier."""
    trust: float = TRUST * habits[0].forms ** GROWTH

    def support(form: str) -> float:
        edits = (min(MOST_SLIPS, Levenshtein.distance(form, own)) for own in votes)
        return log(sum([share * SLIP**count for share, count in zip(votes.values(), edits, strict=True)]))

    def scores(forms: Sequence[str]) -> dict[str, float]:
        rows = zip(forms, *(each.likelihoods(lemma, cell, forms) for each in habits), strict=True)
        return {form: support(form) + trust * sum(logs) / len(logs) + LETTER * len(form) for form, *logs in rows}

    found = scores(nlargest(MOST_VOTES, votes, key=votes.__getitem__))
    best = max(found, key=found.__getitem__)
    # A form with no votes must be this likely to win, if it is a letter longer.
    least = max(LEAST_LIKELY, (found[best] - log(SLIP) - LETTER * (len(best) + 1)) / trust)
    others = (form for each in habits if least < 0 for form in each.likely(lemma, cell, least))
    if new := [form for form in dict.fromkeys(others) if form and form not in found]:
        found |= scores(new)
    top = max(found.values())
    total = sum(exp(score - top) for score in found.values())
    return dict.fromkeys(votes, 0.0) | {form: exp(score - top) / total for form, score in found.items()}
