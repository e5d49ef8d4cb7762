"""The prior over the programs of the extended grammar, as a probabilistic context-free grammar.

A program has slots of competing affixes, such as `PL: -es after a sibilant`, and then ordered sound rules, such as `d
-> t / _ #`. Each production below is a relative weight, a name and its parts. A part is a non-terminal (a string), a
list of one, or a hole for a value (`Choice` or `Text`). A choice costs -log2 of its probability, and the weights
express what a linguist would expect. Saved models name the productions, so none may be renamed. `denotation` gives
their meanings.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import inf, log2
from typing import Any

from upsynth import Choice, Grammar, Repeat, Rule, Text
from upsynth_morph.extended.rules import processes
from upsynth_morph.extended.rules.affixes import AFFIX_PLACES, ANCHORS, ENDING_CLASSES, SLOT_KINDS
from upsynth_morph.extended.rules.morphology import CLASSES, class_feature
from upsynth_morph.extended.rules.sound_rules import (
    AGREEMENT_SOURCES,
    FLAG_PLACES,
    NEIGHBOUR_PLACES,
    SIDES,
    SOUND_PLACES,
    VOWEL_PLACES,
)
from upsynth_morph.extended.saved import Place, SegmentInventory
from upsynth_morph.extended.segments.alphabet import ANY, COPY_1, EDGE, MARKS, MOST_FEATURES, alphabet_of

MOST_SLOTS = 24
MOST_RULES = 2000
"""The most affixes in one slot, and the most sound rules."""
LONGEST_ENDING = 8
"""The most segments in a lemma's ending or prefix, or in what an affix replaces."""
SMALL_RATES = tuple(2.0**-n for n in range(1, 21))
"""The rates that a program may state for exceptions, and for stems with a class."""
VOWEL_FINAL_RATES = (1 / 16, 1 / 4, 1 / 2, 3 / 4, 15 / 16)
"""At a rate below these, a vowel-final stem would cost more than one with a final consonant that never surfaces."""
NO_EXCEPTIONS = 1 / 2
"""The probability of the lowest rate of exceptions, which suits a table that has none."""
NON_CONCATENATIVE = 2.0**-32
"""The odds of a program that does more than join affixes and apply sound rules. It pays for this once, so a small
table is explained by its sounds if it can be, while a large one hardly notices."""
ONE_MORE = {
    "lemma ending": 1 / 2,
    "slot": 1 / 2,
    "affix": 3 / 4,
    "test": 1 / 2,
    "condition": 1 / 16,
    "sound": 1 / 32,
    "context": 1 / 4,
}
"""For each symbol that comes in a list, the probability that the list has one more."""
ONE_MORE_SEGMENT = 1 / 4
"""The probability of one more segment in a list. A list can single out a few lexemes, so a long one is unlikely."""
RARE_TIERS = {"harmonic": 2, "syllable": 2, "coda": 2, "doubled": 2, "homorganic": 6}
"""The surcharge in bits on a place of these tiers."""

TAG_FEATURES_WEIGHT = 6
"""The total weight of the tags' features in an affix's test. Inflection classes and endings have about 1 each."""
LONGEST_PATTERN = 32
"""The most symbols in the pattern of a root-and-pattern affix."""

Productions = dict[str, list[tuple[Any, ...]]]
"""For each non-terminal, its alternatives: a weight, a name, and the parts. A weight of 0 rules one out."""


def _weighted(weights: Mapping[Any, float]) -> Choice:
    total = sum(weights.values())
    return Choice(weights, lambda option: log2(total / weights[option]))


def _text(symbols: Sequence[str], longest: int, shortest: int = 0, one_more: float = 1 / 2) -> Text:
    """Returns a hole for a string, whose length beyond `shortest` is geometric and whose symbols are uniform."""
    bits = max(0.0, shortest * log2(one_more) - log2(1 - one_more))
    return Text(tuple(symbols), longest, shortest, bits, log2(max(1, len(symbols)) / one_more))


def _list(symbol: str, longest: int, shortest: int = 0) -> Repeat:
    """Returns a list of a non-terminal, of geometric length. Each item's own rule pays for `ONE_MORE`."""
    return Repeat(symbol, longest, shortest, max(0.0, shortest * log2(ONE_MORE[symbol]) - log2(1 - ONE_MORE[symbol])))


def _rules(symbol: str, options: Sequence[tuple[Any, ...]]) -> list[Rule]:
    total = sum(option[0] for option in options) / ONE_MORE.get(symbol, 1)
    return [Rule(name, *parts, bits=log2(total / weight) if weight else inf) for weight, name, *parts in options]


def _nearness(places: Sequence[Place], step: float) -> Choice:
    """Returns a choice among the places that a rule may refer to, in which near places are cheaper.

    Each further segment costs `step` bits, up to three of them. A further vowel costs twice that in a sound rule's
    context. To count from the stem's start, and not from its end, costs two steps.
    """

    def bits(place: Place) -> float:
        steps = min(3, max(0, place.n - 1))
        if place.tier == "vowel" and place.origin in SIDES:
            steps *= 2
        if place.origin == "start":
            steps += 2
        return step * steps + RARE_TIERS.get(place.tier, 0)

    return _weighted({place: 2 ** -bits(place) for place in places})


def affix_text(inventory: SegmentInventory) -> Text:
    """Returns the hole for what an affix adds: segments, and the special symbols for reduplication and movement."""
    return _text((*inventory.segments, *MARKS[ord(ANY) + 1 :]), inventory.longest + 1, one_more=2 / 3)


@lru_cache(8)
def grammar_of(inventory: SegmentInventory) -> Grammar:
    productions = _programs(inventory) | _affixes(inventory) | _sound_rules(inventory) | _segment_sets(inventory)
    return Grammar(**{symbol: _rules(symbol, options) for symbol, options in productions.items()})


def _programs(inventory: SegmentInventory) -> Productions:
    """A program states its rates of exceptions, of vowel-final stems and of stems with a class, and then its rules."""
    exception_rates = dict.fromkeys(SMALL_RATES, (1 - NO_EXCEPTIONS) / (len(SMALL_RATES) - 1))
    exception_rates[min(SMALL_RATES)] = NO_EXCEPTIONS
    rates = _weighted(exception_rates), Choice(VOWEL_FINAL_RATES), Choice(SMALL_RATES)
    lemma_affix, endings = _text(inventory.segments, LONGEST_ENDING, 1), _list("lemma ending", len(ENDING_CLASSES))
    slots, sound_rules = _list("slot", MOST_SLOTS), _list("sound", MOST_RULES)
    return {
        "program": [
            (1, "concatenation", *rates, slots, sound_rules),
            (NON_CONCATENATIVE, "inflection", *rates, endings, slots, sound_rules),
            (NON_CONCATENATIVE, "prefixed lemmas", lemma_affix, *rates, endings, slots, sound_rules),
        ],
        "lemma ending": [(1, "lemma ending", lemma_affix)],
        "slot": [(1, "slot", Choice(SLOT_KINDS), _list("affix", MOST_RULES))],
    }


def _feature_weights(inventory: SegmentInventory) -> dict[str, float]:
    """Returns the features that a rule may test: those of tags, such as PL, and the ever rarer classes."""
    weights = dict.fromkeys(inventory.features, TAG_FEATURES_WEIGHT / len(inventory.features))
    for names in (map(class_feature, CLASSES), ENDING_CLASSES):
        weights |= {name: 1 / n / (n + 1) for n, name in enumerate(names, 1)}
    return weights


def _affixes(inventory: SegmentInventory) -> Productions:
    """An affix has tests of the cell's features, conditions on the stem's segments, and an edit to the word."""
    features, added = _feature_weights(inventory), affix_text(inventory)
    pattern_symbols = (*inventory.segments, MARKS[ord(ANY)], MARKS[ord(COPY_1)])
    return {
        "affix": [(1, "affix", "cells", _list("condition", len(AFFIX_PLACES)), "edit")],
        "cells": [(63, "cells with", _list("test", len(features), 1)), (1, "any cell")],
        "test": [
            (56, "has", _weighted(features)),
            (7, "has one of", _text(tuple(features), len(features), 2)),
            (1, "lacks", _weighted(features)),
        ],
        "condition": [(1, "condition", _nearness(AFFIX_PLACES, step=4), "letters")],
        "edit": [
            (62, "attach", "ending", added),
            (1, "change inside", _nearness(ANCHORS, step=1), "ending", added),
            (1, "pattern", _text(pattern_symbols, LONGEST_PATTERN, one_more=3 / 4)),
        ],
        "ending": [  # What an edit removes.
            (240, "no ending"),
            (14, "ending", _text(inventory.segments, LONGEST_ENDING, 1)),
            (2, "any ending", _weighted({n: 4.0**-n for n in range(1, LONGEST_ENDING + 1)})),
        ],
    }


def _sound_rules(inventory: SegmentInventory) -> Productions:
    """A sound rule is spelled out, or is a common process, or is any change in the context of a common process."""
    alphabet, segments = alphabet_of(inventory), inventory.segments
    context, segment_list = _list("context", len(SOUND_PLACES)), _text(segments, len(segments), 2)
    inserted = _weighted({segment: 8 if segment in inventory.vowels else 1 for segment in segments})
    phonetic = 1 if alphabet.segments_with else 0  # Letters have no features, so some rules cannot apply to them.
    return {
        "sound": [
            (63, "sound rule", "domain", context, "change"),
            (1, "sound rule, once", "domain", context, "change"),
            (64 * phonetic, "process", _weighted(processes.weights()), "targets", context),
            (32 * phonetic, "in common surroundings", _weighted(processes.context_weights()), context, "change"),
        ],
        "targets": [(3, "every target"), (1, "some targets", "letters")],
        "domain": [(1, "everywhere"), (2**-12, "in some cells", _list("test", len(_feature_weights(inventory)), 1))],
        "context": [
            (4, "neighbour", _nearness((*NEIGHBOUR_PLACES, *VOWEL_PLACES), step=4), "letters"),
            (1, "flag", _nearness(FLAG_PLACES, step=4)),
        ],
        "change": [
            (8, "replace", "letters", _text(segments, 1)),
            (2, "replace each", segment_list, segment_list),
            (12 * phonetic, "change features", "letters", _text(tuple(alphabet.segments_with), MOST_FEATURES, 1)),
            (8, "agree", "letters", Choice(AGREEMENT_SOURCES), _text(alphabet.dimensions, 2, 1)),
            (1, "insert", inserted),
            (1, "swap", "letters"),
        ],
    }


def _segment_sets(inventory: SegmentInventory) -> Productions:
    """The non-terminal "letters" is a set of segments, which may include the word's edge."""
    alphabet, edge, longest = alphabet_of(inventory), MARKS[ord(EDGE)], len(inventory.segments) + 1
    feature_values, members = tuple(alphabet.segments_with), (*inventory.segments, edge)
    harmony_weight = 1 / 128 if feature_values else 1 / 4  # With features, a natural class says the same.
    class_weights = dict.fromkeys(alphabet.named_classes, harmony_weight)
    class_weights |= {"segment": 1 / 64, "vowel": 1, "consonant": 1}
    has_edge, left_out = _weighted({False: 3, True: 1}), _text(members, longest, 0, ONE_MORE_SEGMENT / 4)
    return {
        "letters": [
            (2, "edge"),
            (2, "letter", Choice(inventory.segments)),
            (1, "one of", _text(members, longest, 1, ONE_MORE_SEGMENT)),
            (1, "one of the vowels", _text((*inventory.vowels, edge), longest, 1, ONE_MORE_SEGMENT)),
            (3, "all but", _weighted(class_weights), has_edge, left_out),
            (6 if feature_values else 0, "natural class", _text(feature_values, MOST_FEATURES, 1)),
        ]
    }
