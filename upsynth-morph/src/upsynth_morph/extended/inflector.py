"""A learned program of the extended grammar: printing it, and using it on new words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from random import Random

from attrs import evolve

from upsynth import Model, Node
from upsynth_morph.analysis import Guess, Step
from upsynth_morph.extended.alphabet import EDGE, MARKS, PREFIX, SUFFIX
from upsynth_morph.extended.habits import Habits
from upsynth_morph.extended.inventory import widened
from upsynth_morph.extended.meaning import Paradigm, stem_of
from upsynth_morph.extended.morphology import Morphology
from upsynth_morph.extended.notation import Notation
from upsynth_morph.extended.phonology import PADDING
from upsynth_morph.extended.predicting import Predictor, Reading, weighted
from upsynth_morph.extended.printing import Printer
from upsynth_morph.extended.saved import Findings, Inventory, Stem
from upsynth_morph.lexicon import Form, Lexeme, Morph
from upsynth_morph.recent import remembering_last
from upsynth_morph.sounds import join

MOST_COUNTED = 100_000
"""The uses of rules are counted in so many forms."""


class Rules:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._inventory: Inventory = model.context.own
        self._morphology = self._meaning(model.program)
        self._reading = Reading(model.objective, self._morphology)
        self._alphabet, self._segments = self._reading.alphabet, frozenset(self._inventory.segments)
        self._findings: list[Findings] = [each for _, each in sorted((model.trace or {}).items())]
        self._habits = [Habits(self._alphabet, each) for findings in self._findings for each in findings.habits]
        self._widened = lru_cache(256)(self._with_segments)
        self._suited = remembering_last(self._suited_to)

    def _meaning(self, program: Node) -> Morphology:
        morphology: Morphology = self._model.objective.run(program, Stem(())).morphology
        return morphology

    def _with_segments(self, new: tuple[str, ...]) -> Rules:
        return Rules(evolve(self._model, context=evolve(self._model.context, own=widened(self._inventory, new))))

    def _suited_to(self, lexeme: Lexeme) -> Rules:
        """The same program over an alphabet that has the lexeme's segments, which so join their classes."""
        found = set(chain(lexeme.citation or (), *lexeme.forms.values())) - self._segments
        return self._widened(tuple(sorted(found))) if found else self

    def _paradigm(self, stem: Stem) -> Paradigm:
        return Paradigm.of(self._morphology, self._alphabet, stem)

    @cached_property
    def _printer(self) -> Printer:
        return Printer(Notation(self._model.objective), self._morphology)

    @cached_property
    def _learned(self) -> list[tuple[Lexeme, Stem]]:
        return list(zip((each.value for each in self._model.observations), self._model.inputs, strict=True))

    @cached_property
    def _predictor(self) -> Predictor:
        model, rivals = self._model, {program: bits for each in self._findings for bits, program in each.rivals}
        others = ((bits, program) for program, bits in rivals.items() if program != model.program)
        chosen = weighted(others, model.bits.program + model.bits.noise)
        return Predictor(
            self._reading, [(weight, self._meaning(each)) for weight, each in chosen], self._learned, self._habits
        )

    def program_text(self) -> str:
        """A rule counts a lexeme if it acts in one of its forms that comes out right."""
        uses, left = Counter[object](), MOST_COUNTED
        for done, (lexeme, stem) in enumerate(self._learned):
            if left <= 0:
                return self._printer.program(uses) + f"\n(the counts are of the first {done:,} lexemes)"
            paradigm, left = self._paradigm(stem), left - len(lexeme.forms)
            own: set[object] = {paradigm.base.ending}
            for tag, form in [*lexeme.forms.items(), (None, lexeme.citation)]:
                if form and (made := paradigm.derive(tag)).surface == self._alphabet.read(form):
                    own.update(made.fired, [each for each in enumerate(made.affixes) if each[1]])
            uses.update(own)
        return self._printer.program(uses)

    def stem_text(self, hidden: Stem) -> str:
        ending = "".join(("", *self._morphology.endings)[hidden.ending : hidden.ending + 1])
        text = self._shown(self._alphabet.encode(hidden.segments)) + (ending and "-" + self._shown(ending))
        text = text if self._inventory.sounds == "letters" else f"/{text}/"
        return f"{text} (class {hidden.inflection_class})" if hidden.inflection_class else text

    def _shown(self, word: str) -> str:
        boundaries = MARKS[ord(SUFFIX)], MARKS[ord(PREFIX)]
        return join(
            ("+" if each in boundaries else each for each in self._alphabet.spell(word.strip(EDGE))),
            self._inventory.sounds,
        )

    def exceptions(self) -> Iterator[tuple[int, str, Form]]:
        read = self._alphabet.read
        for row, (lexeme, stem) in enumerate(self._learned):
            paradigm = self._paradigm(stem)
            for tag, form in lexeme.forms.items():
                if (surface := paradigm.surface(tag)) != read(form):
                    yield row, tag, self._alphabet.spell(surface)

    def validation(self) -> Sequence[tuple[int, int]]:
        return [score for each in self._findings for score in each.folds]

    def analyse(self, lexeme: Lexeme) -> Stem:
        rules = self._suited(lexeme)
        base = self._predictor.stem(lexeme, rules._reading)
        return stem_of(rules._alphabet, base) if base else Stem(())

    def morphs(self, lexeme: Lexeme, hidden: Stem, tag: str) -> Sequence[Morph]:
        rules = self._suited(lexeme)
        pieces, stem = [list[str]()], 0
        for segment in rules._alphabet.spell(rules._paradigm(hidden).derive(tag).spoken.strip(EDGE)):
            if segment in (MARKS[ord(SUFFIX)], MARKS[ord(PREFIX)]):
                stem += segment == MARKS[ord(PREFIX)] and stem == len(pieces) - 1
                pieces.append([])
            else:
                pieces[-1].append(segment)
        return [Morph(tuple(piece), i == stem) for i, piece in enumerate(pieces)]

    def steps(self, lexeme: Lexeme, hidden: Stem, tag: str) -> Sequence[Step]:
        if (rules := self._suited(lexeme)) is not self:
            return rules.steps(lexeme, hidden, tag)
        paradigm = self._paradigm(hidden)
        made, found = paradigm.derive(tag), [Step(self.stem_text(hidden), "stem")]
        if paradigm.base.ending:
            found.append(Step(self._shown(paradigm.base.text), f"less its ending -{self._shown(paradigm.base.ending)}"))
        for slot, affix, word in zip(self._morphology.slots, made.affixes, made.words[1:], strict=True):
            if affix and (affix.edit.old or affix.edit.new):
                found.append(Step(self._shown(word), self._printer.step(slot, affix)))
        word = PADDING + made.words[-1] + PADDING
        for rule in made.fired:
            found.append(Step(self._shown(word := rule.apply(word)), self._printer.sound(rule)))
        return found

    def guesses(self, lexeme: Lexeme, tags: Sequence[str]) -> Mapping[str, Sequence[Guess]]:
        """A tag with no feature that the table had gives nothing to go by."""
        known = [tag for tag in tags if not self._inventory.features_of(tag).isdisjoint(self._features)]
        return self._predictor.guesses(lexeme, known, self._suited(lexeme)._reading)

    @cached_property
    def _features(self) -> frozenset[str]:
        return frozenset(self._inventory.features)

    def sample(self, rng: Random) -> Lexeme:
        """A stem with a learned one's shape, ending and class. In triples it has the same cells too."""
        like, stem = rng.choice(self._learned)
        base, tiers = self._paradigm(stem).base, self._tiers
        text = "".join([rng.choice(tiers[each in self._alphabet.vowels]) for each in base.text])
        paradigm, lexicon = self._paradigm(stem._replace(segments=self._alphabet.decode(text))), self._model.context
        tags = like.forms if lexicon.layout == "triples" else lexicon.columns
        lemma = self._alphabet.spell(paradigm.surface(None))
        forms = {tag: self._alphabet.spell(paradigm.surface(tag)) for tag in tags}
        return Lexeme(join(lemma, self._inventory.sounds), forms, lemma if lexicon.cited else None)

    @cached_property
    def _tiers(self) -> list[str]:
        """The consonants of the learned stems, and their vowels, each as often as it occurs."""
        text = "".join(self._alphabet.encode(stem.segments) for _, stem in self._learned[:MOST_COUNTED])
        letters = [each for each in text if self._alphabet.decode(each)[0].isalpha()] or list(text)
        return [
            "".join(each for each in letters if (each in self._alphabet.vowels) == kind) or text
            for kind in (False, True)
        ]
