"""A two-part code for a list of words: the bits of a `WordGrammar`, and of each word's `Parse` under that grammar.

The grammar has layers. Each builds a word from a prefix, a stem and a suffix, and the next layer builds those stems in
the same way. The stems of the last layer are *roots*, which are spelled out. A layer lists its affixes and its shared
stems with their counts, and a word pays for choosing among them. A *lone* stem, which only one word has, is not listed:
that word pays for an escape symbol, and then for the stem itself.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import product
from math import inf, lgamma, log, log2
from random import Random
from typing import TypeVar

from attrs import evolve

from upsynth_morph.extended.costs import StemPrior
from upsynth_morph.extended.grammar import affix_text
from upsynth_morph.extended.saved import SegmentInventory
from upsynth_morph.extended.segments.alphabet import alphabet_of
from upsynth_morph.lexicon import Form
from upsynth_morph.word_lists.saved import Layer, Parse, WordGrammar

Part = TypeVar("Part")

LAST_SEGMENT_BITS = 1.0
"""The bits to say whether a root ends in a vowel."""


def _count_bits(count: int) -> float:
    """Returns the length of Elias's gamma code for a count from 0 upward."""
    return 2 * log2(count + 1) + 1


def _set_bits(members: Iterable[tuple[float, int]]) -> float:
    """Returns the bits of a set, from each member's own bits and count. The members' order is not stated."""
    listed = [bits + _count_bits(count - 1) for bits, count in members]
    return _count_bits(len(listed)) + sum(listed) - lgamma(len(listed) + 1) / log(2)


def _choice_bits(counts: Iterable[tuple[Part, int]], always: Part) -> dict[Part, float]:
    """Returns the bits of choosing each part. `always` gets one more count, so that any new word has a parse."""
    weights = Counter(dict(counts)) + Counter([always])
    total = weights.total()
    return {part: log2(total / weight) for part, weight in weights.items()}


class _LayerCode:
    """The bits of choosing each of a layer's prefixes, suffixes and stems."""

    def __init__(self, layer: Layer) -> None:
        self.prefixes: dict[Form, float] = _choice_bits(layer.prefixes, ())
        self.suffixes: dict[Form, float] = _choice_bits(layer.suffixes, ())
        stems: dict[Parse | None, float] = _choice_bits([*layer.stems, (None, layer.lone_stems)], None)
        self.lone_stem_bits = stems.pop(None)
        self.stems = {stem: bits for stem, bits in stems.items() if stem is not None}
        self.by_form = {stem.whole: stem for stem in self.stems}


class WordCode:
    """Prices a grammar and the words under it. An impossible parse costs infinity."""

    def __init__(self, inventory: SegmentInventory, grammar: WordGrammar) -> None:
        self.grammar, self._inventory, self._allophones = grammar, inventory, frozenset(grammar.allophones)
        phonemes, vowels = (
            tuple(name for name in names if name not in self._allophones)
            for names in (inventory.segments, inventory.vowels)
        )
        self._roots = StemPrior(evolve(inventory, segments=phonemes, vowels=vowels), alphabet_of(inventory))
        self._layers = [_LayerCode(layer) for layer in grammar.layers]
        self.affix_bits = affix_text(inventory).cost

    def root_bits(self, root: Form) -> float:
        """Returns the bits to spell a root. It cannot contain an allophone, since only sound rules produce those."""
        return self._roots.text_bits(root) + LAST_SEGMENT_BITS if self._allophones.isdisjoint(root) else inf

    def grammar_bits(self) -> float:
        layers, allophones = self.grammar
        bits: float = len(layers) + 1  # The number of layers, in unary.
        bits += _set_bits((log2(len(self._inventory.segments)), 1) for _ in allophones)
        for depth, layer in enumerate(layers):
            for affixes in (layer.prefixes, layer.suffixes):
                bits += _set_bits((self.affix_bits(affix), count) for affix, count in affixes)
            bits += _set_bits((self.parse_bits(stem, depth + 1), count) for stem, count in layer.stems)
            bits += _count_bits(layer.lone_stems)
        return bits

    def parse_bits(self, parse: Parse, depth: int = 0) -> float:
        """Returns the bits of a word that the layer at `depth` builds, or of a root if there is no such layer."""
        if len(parse.affixes) != len(self._layers) - depth:
            return inf
        if not parse.affixes:
            return self.root_bits(parse.root)
        layer, (prefix, suffix), stem = self._layers[depth], parse.affixes[0], parse.stem
        bits = layer.prefixes.get(prefix, inf) + layer.suffixes.get(suffix, inf)
        if stem in layer.stems:
            return bits + layer.stems[stem]
        return bits + layer.lone_stem_bits + self.parse_bits(stem, depth + 1)

    def best_parse(self, word: Form) -> Parse:
        """Returns the cheapest parse of an underlying form, by dynamic programming."""

        @cache
        def best(form: Form, depth: int) -> Parse:
            if depth == len(self._layers):
                return Parse(form)
            layer, options = self._layers[depth], []
            starts = [start for start in range(max(1, len(form))) if form[:start] in layer.prefixes]
            stops = [stop for stop in range(len(form), 0, -1) if form[stop:] in layer.suffixes]
            for start, stop in product(starts, stops):
                if start < stop:
                    stem = layer.by_form.get(form[start:stop]) or best(form[start:stop], depth + 1)
                    options.append(Parse(stem.root, ((form[:start], form[stop:]), *stem.affixes)))
            return min(options, key=lambda parse: self.parse_bits(parse, depth))

        return best(word, 0)

    def random_affixes(self, rng: Random) -> tuple[Form, Form]:
        """Returns a prefix and a suffix of the outermost layer, each drawn by its frequency."""
        if not self._layers:
            return (), ()
        choices = self._layers[0].prefixes, self._layers[0].suffixes
        prefix, suffix = (rng.choices(list(bits), [2**-cost for cost in bits.values()])[0] for bits in choices)
        return prefix, suffix
