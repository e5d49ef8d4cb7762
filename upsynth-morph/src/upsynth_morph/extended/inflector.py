"""Applies a learned model of the extended grammar: prints it, derives forms, and inflects or analyses new words.

A word's `hidden` input is its `Stem`. The model's `Morphology` (its affixes and sound rules) turns a stem into a
`Paradigm`, which derives the form for any tag. Rules work on *words*: strings with one character for each segment or
boundary, as `Alphabet` codes them. This class mostly converts between those and the user's forms, and leaves the work
to a printer, a predictor and an analyser. Its public methods are documented in the protocol `grammars.Inflector`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from attrs import evolve

from upsynth import Model
from upsynth_morph.extended.class_table import class_table
from upsynth_morph.extended.denotation import Paradigm, morphology_of, stem_of
from upsynth_morph.extended.encoding import ProgramEncoder
from upsynth_morph.extended.printing import LEMMA_PREFIX, Printer, Use
from upsynth_morph.extended.rule_files.layout import baseline_line
from upsynth_morph.extended.rule_files.writing import rule_file_text
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.saved import PredictorParts, SegmentInventory, Stem
from upsynth_morph.extended.segments.alphabet import EDGE, MARKS, PREFIX, SUFFIX, alphabet_of
from upsynth_morph.extended.segments.inventory import with_segments
from upsynth_morph.grammars import Guess, Reading, Step, learned_stems
from upsynth_morph.lexicon import Form, Lexeme, Morph
from upsynth_morph.recent import remembering_last
from upsynth_morph.sounds import join

if TYPE_CHECKING:  # These are imported on first use, since opening and printing a model needs none of them.
    from upsynth_morph.extended.analysis import Analyser
    from upsynth_morph.extended.prediction.predictor import Predictor
    from upsynth_morph.extended.search.stems import StemSearch

MOST_COUNTED = 100_000
"""The uses of each rule are counted in the first so many forms."""
_AFTER_PREFIX = MARKS[ord(PREFIX)]
_BOUNDARIES = (MARKS[ord(SUFFIX)], _AFTER_PREFIX)


class _Survey(NamedTuple):
    uses: dict[object, Use]
    """For each rule, the number of lexemes in which it helps to derive a correct form, and an example."""
    exceptions: list[tuple[int, str, Form]]
    """Each form that the rules get wrong: its lexeme's number, its tag, and what they give."""


class ExtendedInflector:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._inventory: SegmentInventory = model.context.own
        self._morphology = morphology_of(model.objective, model.program)
        self._alphabet = alphabet_of(self._inventory)
        self._segments, self._features = frozenset(self._inventory.segments), frozenset(self._inventory.features)
        self._parts: list[PredictorParts] = [parts for _, parts in sorted((model.trace or {}).items())]
        self._with_segments = lru_cache(256)(self._new_with_segments)
        self._for_lexeme = remembering_last(self._find_for_lexeme)

    def _new_with_segments(self, new: tuple[str, ...]) -> ExtendedInflector:
        context = evolve(self._model.context, own=with_segments(self._inventory, new))
        return ExtendedInflector(evolve(self._model, context=context))

    def _find_for_lexeme(self, lexeme: Lexeme) -> ExtendedInflector:
        """Returns an inflector whose alphabet has all the lexeme's segments, so that new ones join their classes."""
        new = set(chain(lexeme.citation or (), *lexeme.forms.values())) - self._segments
        return self._with_segments(tuple(sorted(new))) if new else self

    def _paradigm(self, stem: Stem) -> Paradigm:
        return Paradigm.of(self._morphology, self._alphabet, stem)

    @cached_property
    def _printer(self) -> Printer:
        return Printer(ProgramEncoder(self._model.objective), self._morphology)

    @cached_property
    def _learned(self) -> list[tuple[Lexeme, Stem]]:
        return learned_stems(self._model)

    @cached_property
    def _stem_search(self) -> StemSearch:
        from upsynth_morph.extended.search.stems import StemSearch

        return StemSearch.under(self._model.objective, self._morphology)

    @cached_property
    def _predictor(self) -> Predictor:
        from upsynth_morph.extended.prediction.predictor import Predictor

        model, bits = self._model, self._model.bits.program + self._model.bits.noise
        return Predictor(model.objective, self._stem_search, bits, self._learned, self._parts, model.program)

    @cached_property
    def _paradigms(self) -> list[tuple[Lexeme, Paradigm]]:
        return [(lexeme, self._paradigm(stem)) for lexeme, stem in self._learned]

    @cached_property
    def _counted(self) -> list[tuple[Lexeme, Paradigm]]:
        """The lexemes in which the uses of rules are counted: the first few, if the table is very large."""
        rows, forms = [], 0
        for lexeme, stem in self._learned:
            if forms >= MOST_COUNTED:
                break
            rows.append((lexeme, self._paradigm(stem)))
            forms += len(lexeme.forms)
        return rows

    def program_text(self) -> str:
        printer = self._printer
        lines = [*printer.rules(self._survey.uses), *class_table(printer, self._inventory.tags, self._counted)]
        lines = [*lines, *printer.legend()] or ["every form is the stem"]
        if len(self._counted) < len(self._learned):
            lines.append(f"(the counts are of the first {len(self._counted):,} lexemes)")
        return "\n".join(lines)

    @cached_property
    def _survey(self) -> _Survey:
        """Derives each form of the counted lexemes once, to find both the uses of the rules and the exceptions."""
        counts, examples, exceptions = Counter[object](), dict[object, str](), []
        for row, (lexeme, paradigm) in enumerate(self._counted):
            used: set[object] = {paradigm.base.ending}
            examples.setdefault(paradigm.base.ending, lexeme.lemma)
            lemma = [(None, lexeme.citation)] if lexeme.citation else []  # The tag None stands for the lemma.
            for tag, form in [*lexeme.forms.items(), *lemma]:
                derivation = paradigm.derive(tag)
                if derivation.surface != self._alphabet.read(form):
                    if tag is not None:
                        exceptions.append((row, tag, self._alphabet.spell(derivation.surface)))
                    continue
                affixes = [(slot, affix) for slot, affix in enumerate(derivation.affixes) if affix]
                for rule in (*([LEMMA_PREFIX] if tag is None else affixes), *derivation.applied_rules):
                    used.add(rule)
                    if rule not in examples:
                        underlying = f"{self._text(derivation.words[-1])} > " if isinstance(rule, SoundRule) else ""
                        examples[rule] = underlying + self._text(derivation.surface)
            counts.update(used)
        return _Survey({rule: Use(count, examples[rule]) for rule, count in counts.items()}, exceptions)

    def rule_file(self) -> str:
        printer = Printer(ProgramEncoder(self._model.objective), self._morphology, exact=True)
        baseline = baseline_line(self._model.bits.total, [lexeme for lexeme, _ in self._learned])
        return rule_file_text(self._inventory, printer, self._survey.uses, baseline)

    def foma_script(self) -> str:
        from upsynth_morph.extended.foma.script import FomaScript  # SciPy's graphs are slow to import.

        return FomaScript(self._inventory, self._printer, self._paradigms).text()

    @cached_property
    def _analyser(self) -> Analyser:
        from upsynth_morph.extended.analysis import Analyser

        return Analyser(self._inventory.tags, self._paradigms)

    def readings(self, form: Form) -> Iterator[Reading]:
        stem_search, lexicon = self._for_lexeme(Lexeme("", {"": form}))._stem_search, self._model.context
        for tag, paradigm, bits in self._analyser.readings(form, stem_search):
            lemma = paradigm.alphabet.spell(paradigm.surface(None if lexicon.cited else lexicon.columns[0]))
            yield Reading(tag, stem_of(paradigm.alphabet, paradigm.base), lemma, bits)

    def stem_text(self, hidden: Stem) -> str:
        text, endings = self._text(self._alphabet.encode(hidden.segments)), self._morphology.endings
        if 0 < hidden.ending <= len(endings):
            text += "-" + self._text(endings[hidden.ending - 1])
        text = text if self._inventory.sounds == "letters" else f"/{text}/"
        return f"{text} (class {hidden.inflection_class})" if hidden.inflection_class else text

    def _text(self, word: str) -> str:
        """Returns a word in the table's symbols, with + for each boundary."""
        segments = self._alphabet.spell(word.strip(EDGE))
        return join(("+" if segment in _BOUNDARIES else segment for segment in segments), self._inventory.sounds)

    def exceptions(self) -> Iterator[tuple[int, str, Form]]:
        yield from self._survey.exceptions
        for row, (lexeme, stem) in islice(enumerate(self._learned), len(self._counted), None):
            paradigm = self._paradigm(stem)
            for tag, form in lexeme.forms.items():
                if (surface := paradigm.surface(tag)) != self._alphabet.read(form):
                    yield row, tag, self._alphabet.spell(surface)

    def analyse(self, lexeme: Lexeme) -> Stem:
        inflector = self._for_lexeme(lexeme)
        base = self._predictor.stem(lexeme, inflector._stem_search)
        return stem_of(inflector._stem_search.alphabet, base) if base else Stem(())

    def morphs(self, lexeme: Lexeme, hidden: Stem, tag: str) -> Sequence[Morph]:
        inflector = self._for_lexeme(lexeme)
        pieces, stem_index = [list[str]()], 0
        for segment in inflector._alphabet.spell(inflector._paradigm(hidden).derive(tag).output.strip(EDGE)):
            if segment in _BOUNDARIES:
                if segment == _AFTER_PREFIX and stem_index == len(pieces) - 1:  # The last piece was a prefix.
                    stem_index += 1
                pieces.append([])
            else:
                pieces[-1].append(segment)
        return [Morph(tuple(piece), i == stem_index) for i, piece in enumerate(pieces)]

    def steps(self, lexeme: Lexeme, hidden: Stem, tag: str) -> Sequence[Step]:
        if (inflector := self._for_lexeme(lexeme)) is not self:
            return inflector.steps(lexeme, hidden, tag)
        paradigm = self._paradigm(hidden)
        derivation, base, steps = paradigm.derive(tag), paradigm.base, [Step(self.stem_text(hidden), "stem")]
        if base.ending:
            steps.append(Step(self._text(base.text), f"less its ending -{self._text(base.ending)}"))
        for slot, affix, word in zip(self._morphology.slots, derivation.affixes, derivation.words[1:], strict=True):
            if affix and (affix.edit.old or affix.edit.new):
                steps.append(Step(self._text(word), self._printer.step(slot, affix)))
        return steps + [Step(self._text(word), self._printer.sound_rule(rule)) for rule, word in derivation.stages()]

    def guesses(self, lexeme: Lexeme, tags: Sequence[str]) -> Mapping[str, Sequence[Guess]]:
        """A tag gets no guess if the table had none of its features."""
        known = [tag for tag in tags if not self._inventory.features_of(tag).isdisjoint(self._features)]
        return self._predictor.guesses(lexeme, known, self._for_lexeme(lexeme)._stem_search)

    def sample(self, rng: Random) -> Lexeme:
        """Draws a stem with a learned one's pattern of vowels, ending and class, and in a long table with its cells."""
        model_lexeme, stem = rng.choice(self._learned)
        (consonants, vowels), old_text = self._stem_segments, self._paradigm(stem).base.text
        text = "".join([rng.choice(vowels if segment in self._alphabet.vowels else consonants) for segment in old_text])
        paradigm, lexicon = self._paradigm(stem._replace(segments=self._alphabet.decode(text))), self._model.context
        tags = model_lexeme.forms if lexicon.layout == "triples" else lexicon.columns
        lemma = self._alphabet.spell(paradigm.surface(None))
        forms = {tag: self._alphabet.spell(paradigm.surface(tag)) for tag in tags}
        return Lexeme(join(lemma, self._inventory.sounds), forms, lemma if lexicon.cited else None)

    @cached_property
    def _stem_segments(self) -> tuple[str, str]:
        """The consonants of the learned stems, and their vowels, each repeated as often as it occurs."""
        text = "".join(self._alphabet.encode(stem.segments) for _, stem in self._learned[:MOST_COUNTED])
        letters = [segment for segment in text if self._alphabet.decode(segment)[0].isalpha()] or list(text)
        consonants = "".join(segment for segment in letters if segment not in self._alphabet.vowels)
        vowels = "".join(segment for segment in letters if segment in self._alphabet.vowels)
        return consonants or text, vowels or text
