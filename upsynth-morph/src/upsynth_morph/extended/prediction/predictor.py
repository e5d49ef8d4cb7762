"""Predicts a new word's inflected forms by a weighted vote.

1. The learned program votes with each stem that could explain the word's given forms, by that stem's probability.
2. *Rivals*, which are other short programs that the search found, vote with the word's lemma as its stem.
3. Each of those votes is shared between the regular form and any irregular ones that analogy suggests.
4. Neural transducers rerank the result.

Steps 2 and 4 need a lemma, and a model that has rivals. A stem is a `Base`, and a `Paradigm` is a program with a stem.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from upsynth import Node, Objective
from upsynth_morph.extended.denotation import Paradigm, morphology_of, stem_of
from upsynth_morph.extended.prediction.analogy import Analogies
from upsynth_morph.extended.prediction.reranking import rerank
from upsynth_morph.extended.prediction.shapes import MOST_STEMS, ClassModel
from upsynth_morph.extended.prediction.transducer import NeuralTransducer
from upsynth_morph.extended.rules.affixes import Base
from upsynth_morph.extended.rules.morphology import Morphology, with_class
from upsynth_morph.extended.saved import PredictorParts, Stem
from upsynth_morph.extended.search.stems import StemSearch
from upsynth_morph.grammars import Guess
from upsynth_morph.lexicon import Form, Lexeme

STEM_MARGIN = 7.0
"""A stem that costs this many bits more than the best one gets no vote."""
TIE_BREAK_LENGTH = 3
"""A tie between stems is broken by comparing this many final segments with those of the learned stems."""
TIE_BREAK_BASE = 8
"""In that comparison, an ending counts this many times as much as one that is a segment shorter."""
TIE = 1e-4
"""Stems whose bits differ by less than this are equally good."""
MOST_RIVALS = 25
"""All the runs of two workers. The shortest programs alone are too much alike to make a good vote."""
RIVAL_HALF_LIFE = 0.2
"""A rival's weight halves each time that its bits of program and noise exceed the model's by this share."""
MISS_PENALTY, MOST_GIVEN_FORMS = 0.5, 12
"""A rival's weight is multiplied by the penalty for each extra given form that it gets wrong, of the first so many."""
MOST_ANALOGY_CELLS = 24_000
"""The most learned lemmas and forms that vote by analogy."""


class _Voter(NamedTuple):
    """One program with one stem for the new word."""

    weight: float
    paradigm: Paradigm
    program: Morphology
    """The paradigm's program over the model's own alphabet. The paradigm's alphabet may have more segments."""


def _rival_weight(rival_bits: float, model_bits: float) -> float:
    """Returns a rival's weight, where the model's own program has 1. It is never more than 2."""
    halvings = (rival_bits / model_bits - 1) / RIVAL_HALF_LIFE
    return float(0.5 ** max(-1, halvings))


class Predictor:
    """Predicts with a model's `program`, its `learned` lexemes with their stems, and the `parts` of its trace.

    `bits` is the cost of the program and its exceptions. `stem_search` finds stems under that program.
    """

    def __init__(
        self,
        objective: Objective,
        stem_search: StemSearch,
        bits: float,
        learned: Sequence[tuple[Lexeme, Stem]],
        parts: Sequence[PredictorParts],
        program: Node,
    ) -> None:
        self._objective, self._stem_search, self._learned = objective, stem_search, learned
        self._morphology, self._alphabet = stem_search.morphology, stem_search.alphabet
        self._rules_only = any(part.rules_only for part in parts)
        self._transducers = [NeuralTransducer(self._alphabet, saved) for part in parts for saved in part.transducers]
        rival_bits = {rival: own for part in parts for own, rival in part.rivals if rival != program}
        shortest = sorted(rival_bits, key=rival_bits.__getitem__)[:MOST_RIVALS]
        self._rivals = [(_rival_weight(rival_bits[rival], bits), morphology_of(objective, rival)) for rival in shortest]
        self._ensemble_weight = min((part.ensemble_weight for part in parts if part.rivals), default=1.0)
        self._analogies: dict[Morphology, Analogies] = {}

    @cached_property
    def _learned_endings(self) -> Counter[Form]:
        return Counter(stem.segments[-n:] for _, stem in self._learned for n in range(1, TIE_BREAK_LENGTH + 1))

    @cached_property
    def _class_model(self) -> ClassModel | None:
        """The model that predicts an inflection class from a stem's shape, or None if there are no classes."""
        if not self._objective.context.own.classes_follow_shape:
            return None
        bases = [Paradigm.of(self._morphology, self._alphabet, stem).base for _, stem in self._learned[:MOST_STEMS]]
        has_classes = any(base.lexical_class for base in bases)
        return ClassModel(self._alphabet, self._morphology, bases) if has_classes else None

    def _ranked(self, lexeme: Lexeme, stem_search: StemSearch, margin: float = 0.0) -> dict[Base, float]:
        """Returns the stems within `margin` bits of the best, with their bits. A class is priced by their shape."""
        ranked, objective = stem_search.of_lexeme(lexeme, margin), self._objective
        if (class_model := self._class_model) is None:
            return ranked
        least, rescored = min(ranked.values(), default=0.0), {}
        for found in (base for base, bits in ranked.items() if bits <= least + margin + TIE):
            paradigm = Paradigm(stem_search.morphology, found.in_class(frozenset()), stem_search.alphabet)
            spelling = objective.input_bits(lexeme, stem_of(paradigm.alphabet, paradigm.base))
            spelling += objective.prior.drawn(lexeme, paradigm) if objective.prior.drawn else 0.0
            for base in map(found.in_class, class_model.classes):
                noise = objective.noise(lexeme, paradigm._replace(base=base))
                rescored[base] = spelling + class_model.bits(base, base.lexical_class) + noise
        return rescored

    def stem(self, lexeme: Lexeme, stem_search: StemSearch) -> Base | None:
        """The stem that best explains the given forms, or None if there are none. Ties go to the commonest ending."""
        ranked = self._ranked(lexeme, stem_search)
        least = min(ranked.values(), default=0.0)

        def familiarity(base: Base) -> int:
            endings = (stem_search.alphabet.decode(base.text[-n:]) for n in range(1, TIE_BREAK_LENGTH + 1))
            return sum(self._learned_endings[ending] * TIE_BREAK_BASE**n for n, ending in enumerate(endings, 1))

        return max((base for base, bits in ranked.items() if bits < least + TIE), key=familiarity, default=None)

    def guesses(
        self, lexeme: Lexeme, tags: Sequence[str], stem_search: StemSearch | None = None
    ) -> dict[str, list[Guess]]:
        """Each tag's forms, likeliest first. Give a `stem_search` over a wider alphabet if the lexeme needs one."""
        voters = self._stem_voters(lexeme, stem_search or self._stem_search) if tags else []
        if not voters:
            return {}
        best, lemma = voters[0].paradigm, self._alphabet.read(lexeme.citation or ())
        rivals = list(self._rival_voters(lexeme, lemma, best)) if lemma and self._rivals else []
        guesses = {tag: self._ranked_forms(voters, rivals, lemma, tag) for tag in tags}
        if self._rules_only:
            for tag in tags:
                own = best.alphabet.spell(best.surface(tag))
                guesses[tag].sort(key=lambda guess: guess.form != own)
        return {tag: ranked for tag, ranked in guesses.items() if ranked and ranked[0].form}

    def _stem_voters(self, lexeme: Lexeme, stem_search: StemSearch) -> list[_Voter]:
        """The model's program with each likely stem, weighted by its posterior. The chosen stem is first."""
        if (chosen := self.stem(lexeme, stem_search)) is None:
            return []
        ranked = self._ranked(lexeme, stem_search, STEM_MARGIN)
        least = min(ranked.values())
        odds = {chosen: 1.0} | {
            base: 2 ** (least - bits) for base, bits in ranked.items() if bits < least + STEM_MARGIN
        }
        total, morphology, alphabet = sum(odds.values()), stem_search.morphology, stem_search.alphabet
        return [_Voter(odds[base] / total, Paradigm(morphology, base, alphabet), self._morphology) for base in odds]

    def _rival_voters(self, lexeme: Lexeme, lemma: str, best: Paradigm) -> Iterator[_Voter]:
        """Each rival program with the lemma as its stem, weighted by how well it gives the lexeme's known forms."""

        def misses(paradigm: Paradigm) -> int:
            given = islice(lexeme.forms.items(), MOST_GIVEN_FORMS)
            return sum(paradigm.surface(tag) != paradigm.alphabet.read(form) for tag, form in given)

        own_misses = misses(best)
        for weight, rival in self._rivals:
            paradigm = Paradigm(rival, rival.base_of(self._alphabet, lemma), self._alphabet)
            yield _Voter(weight * MISS_PENALTY ** (misses(paradigm) - own_misses), paradigm, rival)

    def _ranked_forms(self, own: Sequence[_Voter], rivals: Sequence[_Voter], lemma: str, tag: str) -> list[Guess]:
        """Returns one tag's candidate forms, likeliest first. The voters in `own` have the model's program."""
        votes, sources = self._vote([*own, *rivals], tag)
        if self._transducers and lemma:
            words = {self._alphabet.read(form): vote for form, vote in votes.items()}
            reranked = rerank(self._transducers, lemma, self._alphabet.features_of(tag), words)
            votes.update((self._alphabet.spell(word), share) for word, share in reranked.items())
        if (weight := self._ensemble_weight) < 1:  # The rest of the weight goes to the model's program alone.
            own_votes, _ = self._vote(own, tag)
            votes = {form: weight * vote + (1 - weight) * own_votes.get(form, 0.0) for form, vote in votes.items()}
        guesses = (Guess(form, vote, sources.get(form, "the network")) for form, vote in votes.items())
        return sorted(guesses, key=lambda guess: -round(guess.probability, 6))

    def _vote(self, voters: Sequence[_Voter], tag: str) -> tuple[dict[Form, float], dict[Form, str]]:
        """Returns each form's share of the votes, and its first source. The model's own rules are the source ""."""
        votes, sources = defaultdict[Form, float](float), dict[Form, str]()
        total, features = sum(voter.weight for voter in voters), self._alphabet.features_of(tag)
        for weight, paradigm, program in voters:
            source = "" if program is self._morphology else "a rival program"
            shares = self._analogies_under(program).shares(paradigm.base, features, paradigm.derive(tag))
            for word, (share, model_lemma) in shares.items():
                form = paradigm.alphabet.spell(word)
                votes[form] += weight * share / total
                sources.setdefault(form, f"analogy with {model_lemma}" if model_lemma else source)
        return votes, sources

    def _analogies_under(self, program: Morphology) -> Analogies:
        """Returns an index of the learned forms, as regular or irregular under a program. It is built once."""
        if program in self._analogies:
            return self._analogies[program]
        analogies = self._analogies[program] = Analogies()
        cells_left = 0 if self._rules_only else MOST_ANALOGY_CELLS
        for lexeme, stem in self._learned:
            if (cells_left := cells_left - 1 - len(lexeme.forms)) < 0:
                break
            base = Paradigm.of(self._morphology, self._alphabet, stem).base
            if program is not self._morphology:
                whole = self._alphabet.read(lexeme.citation) if lexeme.citation else base.whole
                base = program.base_of(self._alphabet, whole)
            for tag, form in lexeme.forms.items():
                features = self._alphabet.features_of(tag)
                derivation = program.derive(base, with_class(features, base))
                analogies.add(lexeme.lemma, base, features, derivation, self._alphabet.read(form))
        return analogies
