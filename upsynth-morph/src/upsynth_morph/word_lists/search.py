"""Greedy search for the shortest description of a word list: first sound rules, and then layers of affixes.

A sound rule explains an allophone, as `s -> ʃ / _ i` does, and undoing it gives each word's *underlying* form. A layer
cuts each underlying form into a prefix, a stem and a suffix, and the next layer cuts the distinct stems again. Each
rule or layer is kept only if it saves bits. Words are strings with one character for each segment, as `Alphabet` codes
them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from upsynth import Node, Objective, Proposal, TimeBudget
from upsynth_morph.extended.denotation import morphology_of
from upsynth_morph.extended.encoding import ProgramEncoder
from upsynth_morph.extended.grammar import SMALL_RATES
from upsynth_morph.extended.rules.morphology import Morphology, Rates
from upsynth_morph.extended.rules.sound_rules import SoundRule
from upsynth_morph.extended.segments.alphabet import alphabet_of
from upsynth_morph.lexicon import Lexeme
from upsynth_morph.recent import remembering_last
from upsynth_morph.word_lists.allophony import best_rule, underlying
from upsynth_morph.word_lists.code import WordCode
from upsynth_morph.word_lists.objective import TOP_RULE
from upsynth_morph.word_lists.saved import Layer, Parse, WordGrammar
from upsynth_morph.word_lists.segmentation import Cut, segment

LONGEST_PREFIXES = (0, 4)
"""Each layer is tried with prefixes of up to so many segments."""
MOST_LAYERS = 2
"""Further layers take words apart into the roots of their derivation, which no longer name paradigms."""
ALLOPHONY_SHARE = 1 / 3
"""The most time that the search for allophones may take, as a share of the whole."""


class _Analysis(NamedTuple):
    """One state of the search."""

    bits: float
    """The bits of the program and the parses. The noise is left out, since it is the same for every analysis."""
    words: Sequence[str]
    """The underlying forms."""
    sound_rules: tuple[SoundRule, ...]
    cuts: tuple[Mapping[str, Cut], ...]
    """For each layer from the outside in, the cut of each distinct word that it builds."""
    proposal: Proposal


def propose(
    objective: Objective, lexemes: Sequence[Lexeme], budget: TimeBudget, seed: int, lane: int
) -> Iterator[Proposal]:
    """Yields ever shorter descriptions. The search makes no random choice, so only the first worker runs it."""
    if lane == 0:
        yield from _Search(objective).improvements(lexemes, budget)


class _Search:
    def __init__(self, objective: Objective) -> None:
        self._encoder = ProgramEncoder(objective)
        self._alphabet, self._inventory = self._encoder.alphabet, self._encoder.inventory

    def improvements(self, lexemes: Sequence[Lexeme], budget: TimeBudget) -> Iterator[Proposal]:
        words = [self._alphabet.read(form) for lexeme in lexemes for form in lexeme.forms.values()]
        best = self._analysis(words, sound_rules=(), cuts=())
        yield best.proposal
        has_features, allophony_budget = bool(self._alphabet.segments_with), budget.share(ALLOPHONY_SHARE)
        while has_features and (rule := best_rule(self._encoder, best.words, allophony_budget)):
            found = self._analysis(underlying(rule, best.words), (rule, *best.sound_rules), cuts=())
            if found.bits >= best.bits:
                break
            best = found
            yield best.proposal
        for depth in range(MOST_LAYERS):
            outer = best
            for longest_prefix in budget.iterate(LONGEST_PREFIXES):
                if (found := self._with_layer(outer, longest_prefix, budget)).bits < best.bits:
                    best = found
            if len(best.cuts) == depth:  # The new layer did not pay.
                return
            yield best.proposal

    def _with_layer(self, outer: _Analysis, longest_prefix: int, budget: TimeBudget) -> _Analysis:
        """Adds a layer inside those of an analysis, by cutting its distinct stems."""
        words = sorted({cut.stem for cut in outer.cuts[-1].values()} if outer.cuts else set(outer.words))
        code, decode = WordCode(self._inventory, outer.proposal.program.args[0]), self._alphabet.decode
        cuts = segment(
            words,
            longest_prefix,
            lambda stem: code.root_bits(decode(stem)),
            lambda affix: code.affix_bits(decode(affix)),
            budget,
        )
        return self._analysis(outer.words, outer.sound_rules, (*outer.cuts, dict(zip(words, cuts, strict=True))))

    def _analysis(
        self, words: Sequence[str], sound_rules: tuple[SoundRule, ...], cuts: tuple[Mapping[str, Cut], ...]
    ) -> _Analysis:
        """Builds the program and the parses that these rules and cuts imply, and prices them."""
        decode, layers = self._alphabet.decode, list[Layer]()
        roots = {cut.stem for cut in cuts[-1].values()} if cuts else words
        parses = {root: Parse(decode(root)) for root in roots}
        for layer_cuts in reversed(cuts):  # From the roots outward.
            layers.insert(0, self._layer(list(layer_cuts.values()), parses))
            parses = {
                word: Parse(parses[stem].root, ((decode(prefix), decode(suffix)), *parses[stem].affixes))
                for word, (prefix, stem, suffix) in layer_cuts.items()
            }
        allophones = decode(sorted(new for rule in sound_rules for _, new in rule.pairs))
        code = WordCode(self._inventory, WordGrammar(tuple(layers), allophones))
        phonology = Morphology(sound_rules=sound_rules, rates=Rates(exceptions=min(SMALL_RATES)))
        inputs = tuple(parses[word] for word in words)
        bits = code.grammar_bits() + self._encoder.program_bits(phonology) + sum(map(code.parse_bits, inputs))
        program = Node(TOP_RULE, code.grammar, self._encoder.program(phonology))
        return _Analysis(bits, words, sound_rules, cuts, Proposal(program, inputs))

    def _layer(self, cuts: Sequence[Cut], parses: Mapping[str, Parse]) -> Layer:
        """Counts the prefixes, stems and suffixes of some cuts. `parses` maps each stem to its own parse."""
        prefixes, stems, suffixes = (Counter(parts).most_common() for parts in zip(*cuts, strict=True))
        return Layer(
            tuple((self._alphabet.decode(prefix), count) for prefix, count in prefixes),
            tuple((self._alphabet.decode(suffix), count) for suffix, count in suffixes),
            tuple((parses[stem], count) for stem, count in stems if count > 1),
            lone_stems=sum(count == 1 for _, count in stems),
        )


class Parser:
    """Parses words under a learned program."""

    def __init__(self, objective: Objective, program: Node) -> None:
        self.code, self.alphabet = WordCode(objective.context.own, program.args[0]), alphabet_of(objective.context.own)
        self.phonology = morphology_of(objective, program.args[1])

    def parse(self, lexeme: Lexeme) -> Parse:
        words = [self.alphabet.read(next(iter(lexeme.forms.values())))]
        for rule in reversed(self.phonology.sound_rules):
            words = underlying(rule, words)
        return self.code.best_parse(self.alphabet.decode(words[0]))


_parser = remembering_last(Parser)


def infer(objective: Objective, program: Node, lexeme: Lexeme) -> list[Parse]:
    return [_parser(objective, program).parse(lexeme)]
