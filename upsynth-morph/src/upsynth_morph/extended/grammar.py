"""The extended grammar. Each cost is that of a probability, and those of one choice add up to no more than 1."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from math import inf, log2
from typing import Any

from upsynth import Choice, Grammar, Repeat, Rule, Text
from upsynth_morph.extended import processes
from upsynth_morph.extended.affixes import AFFIX_PLACES, ANCHORS, ENDING_CLASSES, KINDS
from upsynth_morph.extended.alphabet import ANY, COPY_1, EDGE, MARKS, MOST_FEATURES, alphabet_of
from upsynth_morph.extended.morphology import CLASSES, class_feature
from upsynth_morph.extended.phonology import FLAGS, NEIGHBOURS, SIDES, SOUND_PLACES, SOURCES, VOWELS
from upsynth_morph.extended.saved import Inventory, Place

MOST_SLOTS, MOST_RULES, LONGEST_ENDING = 24, 2000, 8
SMALL_RATES = tuple(2.0**-n for n in range(1, 21))
OPEN_STEM_RATES = (1 / 16, 1 / 4, 1 / 2, 3 / 4, 15 / 16)
"""At a lower rate, an open stem would cost more than the same stem with a consonant that is never heard."""
CLEAN = 1 / 2
"""The probability of the least rate of exceptions, which is that of a table with none."""
ELABORATE = 2.0**-32
"""The odds of a program that does more than join affixes and apply sound rules. It pays for this once, so a small
table is explained by its sounds if it can be, while a large one hardly notices."""
GOES_ON = {"lemma ending": 1 / 2, "slot": 1 / 2, "affix": 3 / 4, "test": 1 / 2, "condition": 1 / 16, "sound": 1 / 32,
           "context": 1 / 4}  # fmt: skip
"""For each thing that comes in a list, the probability of one more."""
LISTS_ON = 1 / 4
"""The probability of one more letter in a list. A list can single out any few lexemes, so a long one is unlikely."""
RARE_TIERS = {"harmonic": 2, "syllable": 2, "coda": 2, "doubled": 2, "homorganic": 6}

Option = tuple[Any, ...]
"""A weight, a rule's name, and its parts."""


def _weighted(weights: Mapping[Any, float]) -> Choice:
    total = sum(weights.values())
    return Choice(weights, lambda option: log2(total / weights[option]))


def _text(symbols: Sequence[str], longest: int, shortest: int = 0, goes_on: float = 1 / 2) -> Text:
    """After its shortest length, a text goes on with some probability."""
    bits = max(0.0, shortest * log2(goes_on) - log2(1 - goes_on))
    return Text(tuple(symbols), longest, shortest, bits, log2(max(1, len(symbols)) / goes_on))


def _list(symbol: str, longest: int, shortest: int = 0) -> Repeat:
    return Repeat(symbol, longest, shortest, max(0.0, shortest * log2(GOES_ON[symbol]) - log2(1 - GOES_ON[symbol])))


def _rules(symbol: str, options: Sequence[Option]) -> list[Rule]:
    total = sum(option[0] for option in options) / GOES_ON.get(symbol, 1)
    return [Rule(name, *parts, bits=log2(total / weight) if weight else inf) for weight, name, *parts in options]


def _nearness(places: Sequence[Place], step: float) -> Choice:
    """Each segment away costs `step` bits, and each vowel away more. So does the far end of a stem, or a rare tier."""

    def bits(place: Place) -> float:
        far = min(3, max(0, place.n - 1)) * (2 if place.tier == "vowel" and place.origin in SIDES else 1)
        return step * (far + 2 * (place.origin == "start")) + RARE_TIERS.get(place.tier, 0)

    return _weighted({place: 2 ** -bits(place) for place in places})


@lru_cache(8)
def grammar_of(inventory: Inventory) -> Grammar:
    alphabet, segments, edge = alphabet_of(inventory), inventory.segments, MARKS[ord(EDGE)]
    has_values = bool(alphabet.having)
    weights: dict[Hashable, float] = dict.fromkeys(inventory.features, 6 / len(inventory.features))
    for names in (tuple(map(class_feature, CLASSES)), ENDING_CLASSES):
        weights |= {name: 1 / n / (n + 1) for n, name in enumerate(names, 1)}
    feature, tests = _weighted(weights), _list("test", len(weights), 1)
    values, some = _text(tuple(alphabet.having), MOST_FEATURES, 1), len(segments) + 1
    material = _text((*segments, *MARKS[ord(ANY) + 1 :]), inventory.longest + 1, goes_on=2 / 3)
    groups = _weighted(
        {
            name: {"segment": 1 / 64, "vowel": 1, "consonant": 1}.get(name, 1 / 128 if has_values else 1 / 4)
            for name in alphabet.groups
        }
    )
    slots, sounds, context = _list("slot", MOST_SLOTS), _list("sound", MOST_RULES), _list("context", len(SOUND_PLACES))
    exceptions = dict.fromkeys(SMALL_RATES, (1 - CLEAN) / (len(SMALL_RATES) - 1)) | {min(SMALL_RATES): CLEAN}
    rates = _weighted(exceptions), Choice(OPEN_STEM_RATES), Choice(SMALL_RATES)
    productions: dict[str, list[Option]] = {
        "program": [
            (1, "concatenation", *rates, slots, sounds),
            (ELABORATE, "inflection", *rates, _list("lemma ending", len(ENDING_CLASSES)), slots, sounds),
            (ELABORATE**2, "morphology", slots, sounds),  # As models of edition 1 have it, with fixed rates.
        ],
        "lemma ending": [(1, "lemma ending", _text(segments, LONGEST_ENDING, 1))],
        "slot": [(1, "slot", Choice(KINDS), _list("affix", MOST_RULES))],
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
            (64 * has_values, "process", _weighted(processes.weights()), "targets", context),
            (32 * has_values, "in common surroundings", _weighted(processes.surroundings()), context, "change"),
        ],
        "targets": [(3, "every target"), (1, "some targets", "letters")],
        "domain": [(1, "everywhere"), (2**-12, "in some cells", tests)],
        "context": [
            (4, "neighbour", _nearness((*NEIGHBOURS, *VOWELS), 4), "letters"),
            (1, "flag", _nearness(FLAGS, 4)),
        ],
        "change": [
            (8, "replace", "letters", _text(segments, 1)),
            (2, "replace each", *[_text(segments, len(segments), 2)] * 2),
            (12 * has_values, "change features", "letters", values),
            (8, "agree", "letters", Choice(SOURCES), _text(alphabet.dimensions, 2, 1)),
            (1, "insert", _weighted({each: 8 if each in inventory.vowels else 1 for each in segments})),
            (1, "swap", "letters"),
        ],
        "letters": [
            (2, "edge"),
            (2, "letter", Choice(segments)),
            (1, "one of", _text((*segments, edge), some, 1, LISTS_ON)),
            (1, "one of the vowels", _text((*inventory.vowels, edge), some, 1, LISTS_ON)),
            (3, "all but", groups, _weighted({False: 3, True: 1}), _text((*segments, edge), some, 0, LISTS_ON / 4)),
            (6 * has_values, "natural class", values),
        ],
    }
    return Grammar(**{symbol: _rules(symbol, options) for symbol, options in productions.items()})
