"""A learned program of the extended grammar: printing it, and using it on new words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from random import Random

from attrs import evolve

from upsynth import Model
from upsynth_morph.extended.affixes import Base, bare
from upsynth_morph.extended.alphabet import PREFIX, SUFFIX
from upsynth_morph.extended.costs import Costs
from upsynth_morph.extended.grammar import notation
from upsynth_morph.extended.inventory import widened
from upsynth_morph.extended.meaning import Paradigm, base_of, stem_of
from upsynth_morph.extended.morphology import Morphology
from upsynth_morph.extended.printing import Printer
from upsynth_morph.extended.saved import Inventory, Stem
from upsynth_morph.extended.search.fit import cells_of
from upsynth_morph.extended.search.stems import StemSearch
from upsynth_morph.lexicon import Form, Lexeme, Morph
from upsynth_morph.sounds import join

ENDING = 3


class Rules:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._inventory: Inventory = model.context.own
        self._notation = notation(self._inventory)
        self._alphabet = self._notation.alphabet
        self._morphology: Morphology = model.objective.run(model.program, Stem(())).morphology
        self._stems = StemSearch(self._morphology, self._alphabet, Costs(self._inventory))
        self._widened = lru_cache(64)(self._with_segments)

    def _with_segments(self, new: tuple[str, ...]) -> Rules:
        return Rules(evolve(self._model, context=evolve(self._model.context, own=widened(self._inventory, new))))

    def _suited(self, lexeme: Lexeme) -> Rules:
        """The same program over an alphabet that has the lexeme's segments, which so join their classes."""
        found = set(chain(lexeme.citation or (), *lexeme.forms.values())).difference(self._inventory.segments)
        return self._widened(tuple(sorted(found))) if found else self

    def program_text(self) -> str:
        return Printer(self._notation).program(self._morphology)

    def stem_text(self, hidden: Stem) -> str:
        text = join(hidden.segments, self._inventory.sounds)
        text = text if self._inventory.sounds == "letters" else f"/{text}/"
        return f"{text} (class {hidden.inflection_class})" if hidden.inflection_class else text

    @cached_property
    def _endings(self) -> Counter[str]:
        texts = [self._alphabet.encode(stem.segments) for stem in self._model.inputs]
        return Counter(text[-n:] for text in texts for n in range(1, ENDING + 1))

    def analyse(self, lexeme: Lexeme) -> Stem:
        """Of stems that explain the forms equally well, the one that ends most like the learned ones."""
        if (rules := self._suited(lexeme)) is not self:
            return rules.analyse(lexeme)
        ranked = self._stems.ranked(cells_of(self._alphabet, lexeme))
        if not ranked:
            return Stem(())
        least = min(ranked.values())

        def likeness(base: Base) -> int:
            return sum(self._endings[base.text[-n:]] * 8**n for n in range(1, ENDING + 1))

        return stem_of(
            self._alphabet, max((base for base, bits in ranked.items() if bits < least + 1e-4), key=likeness)
        )

    def morphs(self, lexeme: Lexeme, hidden: Stem, tag: str) -> Sequence[Morph]:
        if (rules := self._suited(lexeme)) is not self:
            return rules.morphs(lexeme, hidden, tag)
        spoken = Paradigm(self._morphology, base_of(self._alphabet, hidden), self._alphabet).derive(tag).spoken
        inner, *suffixes = spoken.split(SUFFIX)
        *prefixes, stem = inner.split(PREFIX)
        pieces = [(each, False) for each in prefixes] + [(stem, True)] + [(each, False) for each in suffixes]
        return [Morph(self._alphabet.decode(bare(text)), is_stem) for text, is_stem in pieces]

    def inflect(self, lexeme: Lexeme, tags: Sequence[str]) -> Mapping[str, Form]:
        """A tag with no feature that the table had gives nothing to go by."""
        if (rules := self._suited(lexeme)) is not self:
            return rules.inflect(lexeme, tags)
        stem = self.analyse(lexeme)
        known = [
            tag
            for tag in tags
            if stem.segments and not self._inventory.features_of(tag).isdisjoint(self._inventory.features)
        ]
        return {tag: form for tag in known if (form := self._form(stem, tag))}

    def _form(self, stem: Stem, tag: str | None) -> Form:
        return self._alphabet.decode(
            Paradigm(self._morphology, base_of(self._alphabet, stem), self._alphabet).derive(tag).surface
        )

    def sample(self, rng: Random) -> Lexeme:
        size = rng.randint(1, self._inventory.longest)
        stem = Stem(tuple(rng.choices(self._inventory.segments, k=size)))
        forms = {tag: self._form(stem, tag) for tag in self._model.context.columns}
        lemma = self._form(stem, None)
        return Lexeme(join(lemma, self._inventory.sounds), forms, lemma if self._model.context.cited else None)
