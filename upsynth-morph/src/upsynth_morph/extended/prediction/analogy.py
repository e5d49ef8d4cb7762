"""Analogy by weighted nearest neighbours: a new word may be irregular like a learned one that ends alike.

The rules give "undergoed", but the learned exception go: went votes for "underwent". Learned regular forms vote for
the rules' form. A learned form votes on a new one that has the same features (such as PST) or takes the same affixes,
and its vote grows with the number of final segments that the two stems share.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from rapidfuzz.distance import Postfix

from upsynth_morph.extended.alignment import hunks
from upsynth_morph.extended.rules.affixes import Base, Features
from upsynth_morph.extended.rules.morphology import Derivation

WEIGHT_PER_SEGMENT = 4.0
"""A learned form's vote is multiplied by this for each final segment that its stem shares with the new one."""
LONGEST_MATCH = 7
"""The most shared segments that count."""
RULES_VOTE = 0.5
"""The vote that the rules' own form has before any learned form is counted."""
OTHER_CELL_WEIGHT = 0.3
"""The weight of a learned form that takes the same affixes, against one that has the same features."""
MOST_EXCEPTIONS = 500
"""The most exceptions that vote on one cell, which bounds the time."""


class _Irregularity(NamedTuple):
    """How a learned form differs from the rules' form at its start and at its end. Each pair is (rules', actual)."""

    lemma: str
    stem: str
    head: tuple[str, str]
    tail: tuple[str, str]

    def applied_to(self, regular: str) -> str | None:
        """Returns a regular form with this irregularity, or None if it lacks the parts that would change."""
        (old_head, new_head), (old_tail, new_tail) = self.head, self.tail
        if regular.endswith(old_tail) and regular.startswith(old_head) and len(regular) >= len(old_head + old_tail):
            return new_head + regular[len(old_head) : len(regular) - len(old_tail)] + new_tail
        return None


class Analogies:
    """The learned forms under one program, indexed both by their features and by the affixes that they take."""

    def __init__(self) -> None:
        self._regular_endings = Counter[tuple[Hashable, str]]()
        self._irregular: dict[Hashable, list[_Irregularity]] = defaultdict(list)

    def add(self, lemma: str, base: Base, features: Features, derivation: Derivation, form: str) -> None:
        """Records a learned form, beside what the program derives for it."""
        stem, surface, keys = base.whole, derivation.surface, (features, derivation.affixes)
        if surface == form:
            self._regular_endings.update((key, ending) for key in keys for ending in _endings(stem))
            return
        edits = hunks(surface, surface, form)
        stem_start = max(0, surface.find(base.text[1:3]))  # Roughly: a prefix may have changed the first segment.
        front = [edit for edit in edits if edit.stop <= stem_start and edit.stop < len(surface)]
        rest = edits[len(front) :]
        head = (surface[: front[-1].stop], form[: front[-1].source + len(front[-1].text)]) if front else ("", "")
        tail = (surface[rest[0].start :], form[rest[0].source :]) if rest else ("", "")
        for key in keys:
            self._irregular[key].append(_Irregularity(lemma, stem, head, tail))

    def shares(self, base: Base, features: Features, derivation: Derivation) -> dict[str, tuple[float, str]]:
        """Maps each candidate form to its share of the votes, and to the lemma that gave it most.

        `derivation` is what the rules make of the new stem `base`. That form is listed with the lemma "".
        """
        stem, surface = base.whole, derivation.surface
        votes, strongest = defaultdict(float, {surface: RULES_VOTE}), dict[str, tuple[float, str]]()
        for key, weight in ((features, 1.0), (derivation.affixes, OTHER_CELL_WEIGHT)):
            for exception in self._irregular.get(key, ())[:MOST_EXCEPTIONS]:
                if (form := exception.applied_to(surface)) is not None:
                    shared = min(LONGEST_MATCH, Postfix.similarity(stem, exception.stem))
                    vote = weight * WEIGHT_PER_SEGMENT**shared
                    votes[form] += vote
                    strongest[form] = max(strongest.get(form, (0.0, "")), (vote, exception.lemma))
            # A regular form is counted at each length that it shares, so each length adds only the increase.
            for n, ending in enumerate(_endings(stem)):
                increase = WEIGHT_PER_SEGMENT**n - (WEIGHT_PER_SEGMENT ** (n - 1) if n else 0)
                votes[surface] += weight * self._regular_endings[key, ending] * increase
        total = sum(votes.values())
        return {form: (vote / total, "" if form == surface else strongest[form][1]) for form, vote in votes.items()}


def _endings(stem: str) -> list[str]:
    """A stem's endings by length, from the empty one."""
    return [stem[len(stem) - n :] for n in range(1 + min(LONGEST_MATCH, len(stem)))]
