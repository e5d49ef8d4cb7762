"""The extended grammar, as a probabilistic context-free grammar over programs.

A choice costs -log2 of its probability, and the probabilities of one choice add up to at most 1. Saved models name the
rules, so none may be renamed.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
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

Production = tuple[Any, ...]
"""A weight, a rule's name, and its parts."""


def _weighted(weights: Mapping[Any, float]) -> Choice:
    total = sum(weights.values())
    return Choice(weights, lambda option: log2(total / weights[option]))


def _text(symbols: Sequence[str], longest: int, shortest: int = 0, one_more: float = 1 / 2) -> Text:
    """A text whose length beyond `shortest` is geometric."""
    bits = max(0.0, shortest * log2(one_more) - log2(1 - one_more))
    return Text(tuple(symbols), longest, shortest, bits, log2(max(1, len(symbols)) / one_more))


def _list(symbol: str, longest: int, shortest: int = 0) -> Repeat:
    return Repeat(symbol, longest, shortest, max(0.0, shortest * log2(ONE_MORE[symbol]) - log2(1 - ONE_MORE[symbol])))


def _rules(symbol: str, options: Sequence[Production]) -> list[Rule]:
    total = sum(option[0] for option in options) / ONE_MORE.get(symbol, 1)
    return [Rule(name, *parts, bits=log2(total / weight) if weight else inf) for weight, name, *parts in options]


def _nearness(places: Sequence[Place], step: float) -> Choice:
    """Prefers near places: each segment away costs `step` bits. A vowel away, or the stem's start, costs twice that."""

    def bits(place: Place) -> float:
        far = min(3, max(0, place.n - 1)) * (2 if place.tier == "vowel" and place.origin in SIDES else 1)
        return step * (far + 2 * (place.origin == "start")) + RARE_TIERS.get(place.tier, 0)

    return _weighted({place: 2 ** -bits(place) for place in places})


def affix_text(inventory: SegmentInventory) -> Text:
    """What an affix may add."""
    return _text((*inventory.segments, *MARKS[ord(ANY) + 1 :]), inventory.longest + 1, one_more=2 / 3)


@lru_cache(8)
def grammar_of(inventory: SegmentInventory) -> Grammar:
    alphabet, segments, edge = alphabet_of(inventory), inventory.segments, MARKS[ord(EDGE)]
    has_features = bool(alphabet.segments_with)
    weights: dict[Hashable, float] = dict.fromkeys(inventory.features, 6 / len(inventory.features))
    for names in (tuple(map(class_feature, CLASSES)), ENDING_CLASSES):
        weights |= {name: 1 / n / (n + 1) for n, name in enumerate(names, 1)}
    feature, tests = _weighted(weights), _list("test", len(weights), 1)
    values, most_listed = _text(tuple(alphabet.segments_with), MOST_FEATURES, 1), len(segments) + 1
    material = affix_text(inventory)
    named_class = _weighted(
        {
            name: {"segment": 1 / 64, "vowel": 1, "consonant": 1}.get(name, 1 / 128 if has_features else 1 / 4)
            for name in alphabet.named_classes
        }
    )
    slots, rules, context = _list("slot", MOST_SLOTS), _list("sound", MOST_RULES), _list("context", len(SOUND_PLACES))
    exceptions = dict.fromkeys(SMALL_RATES, (1 - NO_EXCEPTIONS) / (len(SMALL_RATES) - 1)) | {
        min(SMALL_RATES): NO_EXCEPTIONS
    }
    rates = _weighted(exceptions), Choice(VOWEL_FINAL_RATES), Choice(SMALL_RATES)
    endings = _list("lemma ending", len(ENDING_CLASSES))
    productions: dict[str, list[Production]] = {
        "program": [
            (1, "concatenation", *rates, slots, rules),
            (NON_CONCATENATIVE, "inflection", *rates, endings, slots, rules),
            (NON_CONCATENATIVE, "prefixed lemmas", _text(segments, LONGEST_ENDING, 1), *rates, endings, slots, rules),
        ],
        "lemma ending": [(1, "lemma ending", _text(segments, LONGEST_ENDING, 1))],
        "slot": [(1, "slot", Choice(SLOT_KINDS), _list("affix", MOST_RULES))],
        "affix": [(1, "affix", "cells", _list("condition", len(AFFIX_PLACES)), "edit")],
        "cells": [(63, "cells with", tests), (1, "any cell")],
        "test": [
            (56, "has", feature),
            (7, "has one of", _text(tuple(map(str, weights)), len(weights), 2)),
            (1, "lacks", feature),
        ],
        "condition": [(1, "condition", _nearness(AFFIX_PLACES, 4), "letters")],
        "edit": [
            (62, "attach", "ending", material),
            (1, "change inside", _nearness(ANCHORS, 1), "ending", material),
            (1, "pattern", _text((*segments, *MARKS[ord(ANY) : ord(COPY_1) + 1]), 32, 0, 3 / 4)),
        ],
        "ending": [
            (240, "no ending"),
            (14, "ending", _text(segments, LONGEST_ENDING, 1)),
            (2, "any ending", _weighted({n: 4.0**-n for n in range(1, LONGEST_ENDING + 1)})),
        ],
        "sound": [
            (63, "sound rule", "domain", context, "change"),
            (1, "sound rule, once", "domain", context, "change"),
            (64 * has_features, "process", _weighted(processes.weights()), "targets", context),
            (32 * has_features, "in common surroundings", _weighted(processes.context_weights()), context, "change"),
        ],
        "targets": [(3, "every target"), (1, "some targets", "letters")],
        "domain": [(1, "everywhere"), (2**-12, "in some cells", tests)],
        "context": [
            (4, "neighbour", _nearness((*NEIGHBOUR_PLACES, *VOWEL_PLACES), 4), "letters"),
            (1, "flag", _nearness(FLAG_PLACES, 4)),
        ],
        "change": [
            (8, "replace", "letters", _text(segments, 1)),
            (2, "replace each", *[_text(segments, len(segments), 2)] * 2),
            (12 * has_features, "change features", "letters", values),
            (8, "agree", "letters", Choice(AGREEMENT_SOURCES), _text(alphabet.dimensions, 2, 1)),
            (1, "insert", _weighted({segment: 8 if segment in inventory.vowels else 1 for segment in segments})),
            (1, "swap", "letters"),
        ],
        "letters": [
            (2, "edge"),
            (2, "letter", Choice(segments)),
            (1, "one of", _text((*segments, edge), most_listed, 1, ONE_MORE_SEGMENT)),
            (1, "one of the vowels", _text((*inventory.vowels, edge), most_listed, 1, ONE_MORE_SEGMENT)),
            (
                3,
                "all but",
                named_class,
                _weighted({False: 3, True: 1}),
                _text((*segments, edge), most_listed, 0, ONE_MORE_SEGMENT / 4),
            ),
            (6 * has_features, "natural class", values),
        ],
    }
    return Grammar(**{symbol: _rules(symbol, options) for symbol, options in productions.items()})
