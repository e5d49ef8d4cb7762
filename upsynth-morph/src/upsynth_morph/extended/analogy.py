"""A new word may be irregular in the way of a learned one that ends alike, as *undergo* is in the way of *go*."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from rapidfuzz.distance import Postfix

from upsynth_morph.extended.affixes import Base, Features
from upsynth_morph.extended.morphology import Derivation
from upsynth_morph.extended.search.alignment import hunks

LETTER, LONGEST = 4.0, 7
"""A learned form counts so many times more for each letter that its stem ends in alike, up to so many letters."""
RULES = 0.5
"""What the rules count by themselves."""
OTHER_CELL = 0.3
"""What a form of another cell counts, if it takes the same affixes."""
MOST_EXCEPTIONS = 500


class _Exception(NamedTuple):
    """Where the rules give the first of `head` and of `tail`, a stem's form has the second."""

    lemma: str
    stem: str
    head: tuple[str, str]
    tail: tuple[str, str]


class Analogies:
    def __init__(self) -> None:
        self._regular = Counter[tuple[Hashable, str]]()
        self._exceptions: dict[Hashable, list[_Exception]] = defaultdict(list)

    def add(self, lemma: str, base: Base, features: Features, made: Derivation, form: str) -> None:
        stem, surface = base.whole, made.surface
        if surface == form:
            self._regular.update(
                (key, stem[-n:]) for key in (features, made.affixes) for n in range(1, 1 + min(LONGEST, len(stem)))
            )
            self._regular.update([(features, ""), (made.affixes, "")])
            return
        changes = hunks(surface, surface, form)
        front = [
            each for each in changes if each.stop <= max(0, surface.find(base.text[1:3])) and each.stop < len(surface)
        ]
        rest = changes[len(front) :]
        head = (surface[: front[-1].stop], form[: front[-1].source + len(front[-1].text)]) if front else ("", "")
        tail = (surface[rest[0].start :], form[rest[0].source :]) if rest else ("", "")
        for key in (features, made.affixes):
            self._exceptions[key].append(_Exception(lemma, stem, head, tail))

    def shares(self, base: Base, features: Features, made: Derivation) -> dict[str, tuple[float, str]]:
        """The rules' form and others, each with its share and with the lemma that it most owes that to."""
        stem, surface = base.whole, made.surface
        votes, sources = defaultdict(float, {surface: RULES}), {surface: (0.0, "")}
        for key, share in ((features, 1.0), (made.affixes, OTHER_CELL)):
            for lemma, other, head, tail in self._exceptions.get(key, ())[:MOST_EXCEPTIONS]:
                if surface.endswith(tail[0]) and surface.startswith(head[0]) and len(surface) >= len(head[0] + tail[0]):
                    form = head[1] + surface[len(head[0]) : len(surface) - len(tail[0])] + tail[1]
                    votes[form] += (weight := share * LETTER ** min(LONGEST, Postfix.similarity(stem, other)))
                    sources[form] = max(sources.get(form, (0.0, "")), (weight, lemma))
            for n in range(1 + min(LONGEST, len(stem))):
                votes[surface] += (
                    share * self._regular[key, stem[len(stem) - n :]] * (LETTER**n - (n > 0) * LETTER ** (n - 1))
                )
        total = sum(votes.values())
        return {form: (vote / total, "" if form == surface else sources[form][1]) for form, vote in votes.items()}
