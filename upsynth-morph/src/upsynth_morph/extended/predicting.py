"""The forms that a new word may have. Doubt about its stem, about the program, and about its regularity all count."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TypeVar

from upsynth import Objective
from upsynth_morph.analysis import Guess
from upsynth_morph.extended.affixes import Base
from upsynth_morph.extended.alphabet import alphabet_of
from upsynth_morph.extended.analogy import Analogies
from upsynth_morph.extended.habits import Habits
from upsynth_morph.extended.meaning import Paradigm
from upsynth_morph.extended.morphology import Morphology, with_class
from upsynth_morph.extended.saved import Stem
from upsynth_morph.extended.search.stems import StemSearch
from upsynth_morph.extended.search.table import Costs, cells_of
from upsynth_morph.extended.weighing import weighed
from upsynth_morph.lexicon import Form, Lexeme

MARGIN = 7.0
"""A stem that takes so many bits more than the best is left out."""
ENDING = 3
"""So many letters of a stem are compared with the learned ones, to break a tie."""
HALVING, MOST_RIVALS = 0.2, 11
"""A rival's weight halves each time that it is longer by this share, in bits of program and noise."""
MISS, MOST_GIVEN = 0.5, 12
"""A rival's weight is multiplied by this for each given form more that it gets wrong, of the first so many."""
MOST_EXAMPLES = 12_000
"""Of lexemes or forms, for analogy."""

Program = TypeVar("Program")


def weighted(rivals: Iterable[tuple[float, Program]], least: float) -> list[tuple[float, Program]]:
    """The shortest rivals, each with its weight against a program of `least` bits."""
    shortest = sorted(rivals, key=lambda each: each[0])[:MOST_RIVALS]
    return [(0.5 ** max(-1, (bits / least - 1) / HALVING), program) for bits, program in shortest]


class Reading:
    """A program, ready to find stems."""

    def __init__(self, objective: Objective, morphology: Morphology) -> None:
        self.morphology, self.alphabet = morphology, alphabet_of(objective.context.own)
        self.has_analogy: bool = objective.context.own.edition > 1
        self._search = StemSearch(morphology, self.alphabet, Costs(objective, morphology.rates))

    def stems(self, lexeme: Lexeme, margin: float = 0.0) -> dict[Base, float]:
        """With their bits, best first."""
        cells = cells_of(self.alphabet, lexeme)
        return self._search.ranked(cells, margin=margin) if cells else {}


class Predictor:
    def __init__(
        self,
        reading: Reading,
        rivals: Sequence[tuple[float, Morphology]],
        learned: Sequence[tuple[Lexeme, Stem]],
        habits: Sequence[Habits],
    ) -> None:
        self._reading, self._rivals, self._learned, self._alphabet = reading, rivals, learned, reading.alphabet
        self._analogies: dict[Morphology, Analogies] = {}
        self._habits = habits

    @cached_property
    def _endings(self) -> Counter[Form]:
        return Counter(stem.segments[-n:] for _, stem in self._learned for n in range(1, ENDING + 1))

    def stem(self, lexeme: Lexeme, reading: Reading) -> Base | None:
        """Of stems that explain the forms equally well, the one that ends most like the learned ones."""
        ranked = reading.stems(lexeme)
        least = min(ranked.values(), default=0.0)

        def likeness(base: Base) -> int:
            return sum(self._endings[reading.alphabet.decode(base.text[-n:])] * 8**n for n in range(1, ENDING + 1))

        return max((base for base, bits in ranked.items() if bits < least + 1e-4), key=likeness, default=None)

    def guesses(self, lexeme: Lexeme, tags: Sequence[str], reading: Reading | None = None) -> dict[str, list[Guess]]:
        """Likeliest first. `reading` is the same program over a wider alphabet, if the lexeme needs one."""
        reading = reading or self._reading
        if not tags or (chosen := self.stem(lexeme, reading)) is None:
            return {}
        ranked = reading.stems(lexeme, MARGIN)
        least = min(ranked.values())
        odds = {chosen: 1.0} | {base: 2 ** (least - bits) for base, bits in ranked.items() if bits < least + MARGIN}
        voters = [
            (odd / sum(odds.values()), Paradigm(reading.morphology, base, reading.alphabet), self._reading.morphology)
            for base, odd in odds.items()
        ]
        lemma = self._alphabet.read(lexeme.citation or ())
        if lemma and self._rivals:
            least = self._misses(lexeme, voters[0][1])
            for weight, rival in self._rivals:
                paradigm = Paradigm(rival, Base.of(self._alphabet, lemma, endings=rival.endings), self._alphabet)
                voters.append((weight * MISS ** (self._misses(lexeme, paradigm) - least), paradigm, rival))
        found = {tag: self._tallied(voters, lemma, tag) for tag in tags}
        if not reading.has_analogy:  # Such a model goes by its best stem alone.
            own = {tag: reading.alphabet.spell(voters[0][1].surface(tag)) for tag in tags}
            found = {tag: sorted(each, key=lambda guess: guess.form != own[tag]) for tag, each in found.items()}
        return {tag: each for tag, each in found.items() if each and each[0].form}

    @staticmethod
    def _misses(lexeme: Lexeme, paradigm: Paradigm) -> int:
        given = islice(lexeme.forms.items(), MOST_GIVEN)
        return sum(paradigm.surface(tag) != paradigm.alphabet.read(form) for tag, form in given)

    def _tallied(self, voters: Sequence[tuple[float, Paradigm, Morphology]], lemma: str, tag: str) -> list[Guess]:
        votes, sources, total = defaultdict[Form, float](float), dict[Form, str](), sum(each[0] for each in voters)
        for weight, paradigm, program in voters:
            shares = self._examples(program).shares(
                paradigm.base, paradigm.alphabet.features_of(tag), paradigm.derive(tag)
            )
            for word, (share, like) in shares.items():
                votes[form := paradigm.alphabet.spell(word)] += weight * share / total
                own = "" if program is self._reading.morphology else "a rival program"
                sources.setdefault(form, f"analogy with {like}" if like else own)
        if self._habits and lemma:
            words = {self._alphabet.read(form): vote for form, vote in votes.items()}
            shared = weighed(self._habits, lemma, self._alphabet.features_of(tag), words)
            votes.update((self._alphabet.spell(word), share) for word, share in shared.items())
        return sorted(
            (Guess(form, vote, sources.get(form, "the network")) for form, vote in votes.items()),
            key=lambda each: -round(each.probability, 6),
        )

    def _examples(self, morphology: Morphology) -> Analogies:
        if morphology not in self._analogies:
            self._analogies[morphology] = found = Analogies()
            for lexeme, stem in self._some() if self._reading.has_analogy else ():
                base = Paradigm.of(self._reading.morphology, self._alphabet, stem).base
                if morphology is not self._reading.morphology:
                    whole = self._alphabet.read(lexeme.citation) if lexeme.citation else base.whole
                    base = Base.of(self._alphabet, whole, endings=morphology.endings)
                for tag, form in lexeme.forms.items():
                    features = self._alphabet.features_of(tag)
                    made = morphology.derive(base, with_class(features, base))
                    found.add(lexeme.lemma, base, features, made, self._alphabet.read(form))
        return self._analogies[morphology]

    def _some(self) -> Iterator[tuple[Lexeme, Stem]]:
        left = 2 * MOST_EXAMPLES
        for lexeme, stem in self._learned:
            if (left := left - 1 - len(lexeme.forms)) < 0:
                return
            yield lexeme, stem
