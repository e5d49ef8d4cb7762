"""Finds allophones in a word list: similar sounds in complementary distribution, and the rule that relates them.

Suppose that ʃ occurs only before i, and s never does. Then ʃ is an *allophone* of the *phoneme* s, by the rule `s -> ʃ
/ _ i`, and a word need not say which of the two it has. A rule is proposed if that choice, over the whole list, takes
more bits than the rule. Words are strings with one character for each segment, and a `Guard` is a rule's context.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, permutations, product
from math import log2

from upsynth import TimeBudget
from upsynth_morph.extended.encoding import ProgramEncoder
from upsynth_morph.extended.rules.affixes import Guard
from upsynth_morph.extended.rules.processes import context_weights, guard_of
from upsynth_morph.extended.rules.sound_rules import NEIGHBOUR_PLACES, PADDING, SOUND_PLACES, SoundRule
from upsynth_morph.extended.segments.alphabet import EDGE, SegmentSet

MOST_DIFFERENCES = 5
"""Allophones differ in at most this many features. English h and ŋ are complementary, but differ in more."""
CLASSES_TRIED = 12
"""For a context on both sides, this many of the smallest classes are tried on each."""
MOST_WORDS = 2_000
"""Rules are sought in a sample of this many words, and must then hold in all."""
_LEFT, _RIGHT = (SOUND_PLACES.index(place) for place in NEIGHBOUR_PLACES[:2])


def underlying(rule: SoundRule, words: Sequence[str]) -> list[str]:
    """Undoes a rule, by putting its phoneme in place of each allophone."""
    table = {ord(allophone): phoneme for phoneme, allophone in rule.pairs}
    return [word.translate(table) for word in words]


def best_rule(encoder: ProgramEncoder, words: Sequence[str], budget: TimeBudget) -> SoundRule | None:
    """Returns the rule that saves most bits and gives every word from its `underlying` form, or None if none saves."""
    distribution = _Distribution(encoder, words[:: 1 + len(words) // MOST_WORDS])
    savings = dict(found for guard in budget.iterate(distribution.contexts()) for found in distribution.rules(guard))
    for rule in sorted((rule for rule in savings if savings[rule] > 0), key=lambda rule: -savings[rule]):
        pairs = zip(underlying(rule, words), words, strict=True)
        if all(rule.apply(PADDING + hidden + PADDING).strip(EDGE) == word for hidden, word in pairs):
            return rule
    return None


class _Distribution:
    """Where each segment occurs in some words."""

    def __init__(self, encoder: ProgramEncoder, words: Sequence[str]) -> None:
        self._encoder, self._alphabet = encoder, encoder.alphabet
        self._text = PADDING + PADDING.join(words) + PADDING
        self._counts = Counter("".join(words))
        self._neighbours = defaultdict[str, set[tuple[str, str]]](set)
        for left, segment, right in zip(self._text, self._text[1:], self._text[2:], strict=False):
            self._neighbours[segment].add((left, right))
        named = self._alphabet.named_classes.values()
        classes = {*named, *(members | {EDGE} for members in named), *self._alphabet.natural_classes}
        self._classes = sorted(classes, key=lambda members: (len(members), sorted(members)))
        self._similar = [
            pair for pair in permutations(sorted(self._counts), 2) if self._differences(*pair) <= MOST_DIFFERENCES
        ]

    def _differences(self, first: str, second: str) -> float:
        """Returns the number of features in which two segments differ. It is infinite if they cannot be allophones."""
        own, other = self._alphabet.feature_values[first], self._alphabet.feature_values[second]
        if not (own and other) or (first in self._alphabet.vowels) != (second in self._alphabet.vowels):
            return float("inf")
        return len({value[1:] for value in own ^ other})

    def contexts(self) -> list[Guard]:
        """Returns the contexts of the common processes, and those that keep two similar segments apart."""
        common = [guard_of(self._alphabet, text) for text in context_weights()]
        return list(dict.fromkeys([*common, *(guard for pair in self._similar for guard in self._separating(*pair))]))

    def _separating(self, phoneme: str, allophone: str) -> Iterator[Guard]:
        """Yields the cheapest contexts (left, right and both) that hold for every allophone, and for no phoneme."""
        inside, outside = self._neighbours[allophone], self._neighbours[phoneme]  # To include, and to exclude.
        lefts, rights = (frozenset(side) for side in zip(*inside, strict=True))
        if any(left in lefts and right in rights for left, right in outside):
            return
        for side, (place, seen) in enumerate(((_LEFT, lefts), (_RIGHT, rights))):
            excluded = {pair[side] for pair in outside}
            if fitting := [members for members in self._covering(seen) if members.isdisjoint(excluded)]:
                yield Guard(conditions=((place, min(fitting, key=self._class_bits)),))
        pairs = product(*(islice(self._covering(seen), CLASSES_TRIED) for seen in (lefts, rights)))
        apart = (pair for pair in pairs if not any(left in pair[0] and right in pair[1] for left, right in outside))
        before, after = min(apart, key=lambda pair: sum(map(self._class_bits, pair)))
        yield Guard(conditions=((_LEFT, before), (_RIGHT, after)))

    def _covering(self, segments: SegmentSet) -> list[SegmentSet]:
        """Returns the set itself and then every class that contains it, smallest first."""
        return [segments, *(members for members in self._classes if members > segments)]

    def _class_bits(self, segments: SegmentSet) -> float:
        return self._encoder.bits("letters", self._encoder.segment_class(segments))

    def rules(self, guard: Guard) -> Iterator[tuple[SoundRule, float]]:
        """Yields the rules that have this context, each with the bits that it saves.

        Each pair of a phoneme and an allophone is tried alone, and in one rule with all the more similar pairs.
        """
        # A rule that changes every segment to itself serves to find the segments in this context.
        probe = SoundRule(self._alphabet, tuple((segment, segment) for segment in self._counts), guard)
        inside = Counter(probe.pattern.findall(self._text))
        candidates = [
            (phoneme, allophone)
            for phoneme, allophone in self._similar
            if not inside[phoneme] and inside[allophone] == self._counts[allophone]
        ]
        chosen: list[tuple[str, str]] = []
        for pair in sorted(candidates, key=lambda pair: (self._differences(*pair), -self._information(*pair))):
            if all(set(pair).isdisjoint(other) for other in chosen):
                chosen.append(pair)
                for pairs in (chosen, [pair]):
                    rule = SoundRule(self._alphabet, tuple(sorted(pairs)), guard)
                    yield rule, sum(self._information(*own) for own in pairs) - self._encoder.rule_bits(rule)

    def _information(self, first: str, second: str) -> float:
        """Returns the bits that the words spend on choosing between two segments, at their observed frequencies."""
        counts = self._counts[first], self._counts[second]
        return sum(count * log2(sum(counts) / count) for count in counts)
