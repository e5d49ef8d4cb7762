"""Prints a model that was learned from a list of untagged words, and cuts words into morphs with it.

A word's `hidden` input is its `Parse`: a root with up to two layers of affixes, as in ((teach)er)s. Sound rules then
turn that underlying form into the pronounced one. The public methods are those of the protocol `grammars.Inflector`,
which documents them. Those that need grammatical tags raise `InputError`.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from random import Random

from upsynth import InputError, Model
from upsynth_morph.extended.denotation import Paradigm
from upsynth_morph.extended.encoding import ProgramEncoder
from upsynth_morph.extended.printing import Printer, Use, aligned
from upsynth_morph.extended.rules.morphology import Derivation
from upsynth_morph.extended.saved import Stem
from upsynth_morph.grammars import NO_TAGS, Guess, Reading, Step, learned_stems
from upsynth_morph.lexicon import Form, Lexeme, Morph
from upsynth_morph.sounds import join
from upsynth_morph.word_lists.saved import Parse
from upsynth_morph.word_lists.search import Parser
from upsynth_morph.wording import counted, some

AFFIXES_SHOWN, SIGNATURES_SHOWN = 20, 12
"""How many of a layer's prefixes or suffixes are printed, and how many sets of affixes."""


class WordListInflector:
    def __init__(self, model: Model) -> None:
        self._parser = Parser(model.objective, model.program)
        self._alphabet, self._sounds = self._parser.alphabet, model.context.sounds
        self._printer = Printer(ProgramEncoder(model.objective), self._parser.phonology)
        self._learned: list[tuple[Lexeme, Parse]] = learned_stems(model)

    @cached_property
    def _parse_of(self) -> dict[str, Parse]:
        return {lexeme.lemma: parse for lexeme, parse in self._learned}

    def _pronounce(self, parse: Parse) -> Derivation:
        return Paradigm.of(self._parser.phonology, self._alphabet, Stem(parse.whole)).derive(None)

    def _text(self, segments: Form) -> str:
        return join(self._alphabet.spell(self._alphabet.encode(segments)), self._sounds)

    def _affixes_text(self, prefix: Form, suffix: Form) -> str:
        parts = [f"{self._text(prefix)}-" if prefix else "", f"-{self._text(suffix)}" if suffix else ""]
        return "…".join(filter(None, parts)) or "∅"

    def program_text(self) -> str:
        lines = []
        layers = self._parser.code.grammar.layers
        for name, layer in zip(("", "inner "), layers, strict=False):
            prefixes = [f"{self._affixes_text(affix, ())} ({count:,})" for affix, count in layer.prefixes if affix]
            suffixes = [f"{self._affixes_text((), affix)} ({count:,})" for affix, count in layer.suffixes if affix]
            for kind, listed in (("prefixes", prefixes), ("suffixes", suffixes)):
                if listed:
                    lines += [name + kind, "    " + some(listed, AFFIXES_SHOWN)]
        if signatures := self._signatures():
            lines += ["affixes that occur together", *aligned(signatures)]
        lines += [*self._printer.rules(self._uses()), *self._printer.legend()]
        return "\n".join(lines) or "every word is its own stem"

    def _signatures(self) -> list[tuple[str, ...]]:
        """Returns a row for each set of outer affixes that several stems take: a signature, in Goldsmith (2001)."""
        affixes = defaultdict[Parse, set[tuple[Form, Form]]](set)
        for parse in (parse for _, parse in self._learned if parse.affixes):
            affixes[parse.stem].add(parse.affixes[0])
        stems = defaultdict[tuple[tuple[Form, Form], ...], list[Parse]](list)
        for stem, own in affixes.items():
            stems[tuple(sorted(own))].append(stem)
        shared = [signature for signature in stems if len(signature) > 1 and len(stems[signature]) > 1]
        # Those that cover most words come first.
        shared.sort(key=lambda signature: -(len(signature) - 1) * (len(stems[signature]) - 1))
        return [
            (
                " ".join(self._affixes_text(*pair) for pair in signature),
                f"({counted(len(stems[signature]), 'stem')}: {self._text(stems[signature][0].whole)})",
            )
            for signature in shared[:SIGNATURES_SHOWN]
        ]

    def _uses(self) -> dict[object, Use]:
        """Returns, for each sound rule, the number of words that it changes and an example."""
        counts, examples = Counter[object](), dict[object, str]()
        for lexeme, parse in self._learned if self._parser.phonology.sound_rules else ():
            for rule in self._pronounce(parse).applied_rules:
                counts[rule] += 1
                examples.setdefault(rule, f"{self._text(parse.whole)} > {lexeme.lemma}")
        return {rule: Use(count, examples[rule]) for rule, count in counts.items()}

    def stem_text(self, hidden: Parse) -> str:
        return self._text(hidden.root) if self._sounds == "letters" else f"/{self._text(hidden.root)}/"

    def analyse(self, lexeme: Lexeme) -> Parse:
        return self._parse_of.get(lexeme.lemma) or self._parser.parse(lexeme)

    def morphs(self, lexeme: Lexeme, hidden: Parse, tag: str) -> Sequence[Morph]:
        """An allophonic rule changes no morph's length, so the pronounced word is cut where the underlying one is."""
        prefixes = [prefix for prefix, _ in hidden.affixes]
        parts = [*prefixes, hidden.root, *(suffix for _, suffix in reversed(hidden.affixes))]
        segments = iter(self._pronounce(hidden).surface)
        words = ["".join(islice(segments, len(part))) for part in parts]
        return [Morph(self._alphabet.spell(word), i == len(prefixes)) for i, word in enumerate(words)]

    def exceptions(self) -> Iterator[tuple[int, str, Form]]:
        for row, (lexeme, parse) in enumerate(self._learned):
            for tag, form in lexeme.forms.items():
                if (surface := self._pronounce(parse).surface) != self._alphabet.read(form):
                    yield row, tag, self._alphabet.spell(surface)

    def steps(self, lexeme: Lexeme, hidden: Parse, tag: str) -> Sequence[Step]:
        steps, form = [Step(self.stem_text(hidden), "stem")], hidden.root
        for prefix, suffix in filter(any, reversed(hidden.affixes)):
            form = prefix + form + suffix
            steps.append(Step(self._text(form), self._affixes_text(prefix, suffix)))
        for rule, word in self._pronounce(hidden).stages():
            steps.append(Step(self._text(self._alphabet.decode(word)), self._printer.sound_rule(rule)))
        return steps

    def guesses(self, lexeme: Lexeme, tags: Sequence[str]) -> Mapping[str, Sequence[Guess]]:
        raise InputError(NO_TAGS)

    def readings(self, form: Form) -> Iterable[Reading]:
        raise InputError(NO_TAGS)

    def sample(self, rng: Random) -> Lexeme:
        """Returns a learned word's stem, with outer affixes drawn anew."""
        lexeme, parse = rng.choice(self._learned)
        drawn = Parse(parse.root, (self._parser.code.random_affixes(rng), *parse.affixes[1:]))
        form = self._alphabet.spell(self._pronounce(drawn).surface)
        return Lexeme(join(form, self._sounds), dict.fromkeys(lexeme.forms, form))
