"""The extended grammar with its costs, and the shortest way to write each rule in it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import combinations
from math import log2, sqrt

from upsynth import Choice, Grammar, Node, Repeat, Rule, Sketch, Text
from upsynth_morph.extended.affixes import AFFIX_PLACES, ANCHORS, KINDS, Affix, Edit, Guard, Slot
from upsynth_morph.extended.alphabet import ANY, EDGE, MARKS, MOST_FEATURES, Alphabet, Letters
from upsynth_morph.extended.morphology import CLASSES, Morphology, class_feature
from upsynth_morph.extended.phonology import FLAGS, NEIGHBOURS, SOUND_PLACES, VOWELS, SoundRule
from upsynth_morph.extended.saved import Inventory, Place

MOST_SLOTS, MOST_RULES, LONGEST_ENDING = 24, 2000, 8
LONG_COLUMN = 64
ANY_CELL_BITS = 12.0
"""An affix that marks no feature is seldom more than a sound rule in disguise."""
SOME_CELLS_BITS = 16.0
"""A sound rule that names a feature is seldom more than an affix in disguise."""


def _doubt_bits(inventory: Inventory) -> float:
    """In long, full columns an irregular lexeme errs in several cells, and a few lexemes agree by chance."""
    return 6 * min(1, (inventory.breadth - 1) / 3) * sqrt(max(0, inventory.depth - LONG_COLUMN))


def _text(symbols: tuple[str, ...], longest: int, shortest: int = 0, extra: float = 0.0) -> Text:
    """Each symbol is one of these, or the end."""
    return Text(symbols, longest, shortest, bits=1.0, bits_each=log2(len(symbols) + 1) + extra)


def _productions(inventory: Inventory, alphabet: Alphabet) -> dict[str, list[Rule]]:
    """Whatever could single out a few lexemes is dear: a listed letter, a far place, a given ending."""
    segments, edge, doubt = inventory.segments, MARKS[ord(EDGE)], _doubt_bits(inventory)
    is_spelled = inventory.sounds == "letters"
    rule_bits, listing = 1 + 0.3 * log2(inventory.depth) ** 2 + doubt, 7 if is_spelled else 3

    def place_bits(place: Place) -> float:
        return (4 + 5 * min(3, max(0, place.n - 1)) + 10 * (place.origin == "start")) * (1 + doubt / 20)

    def group_bits(name: str) -> float:
        return 2.5 + 6 * (name.startswith("harmon") and not is_spelled)

    features = (*inventory.features, *map(class_feature, CLASSES))
    feature_bits = log2(len(inventory.features) + 1) / 2
    feature, tests = Choice(features, feature_bits), Repeat("test", len(features), 1, bits=1)
    values, letters = (
        _text(tuple(alphabet.having), MOST_FEATURES, 1),
        _text((*segments, edge), len(segments) + 1, 0, listing),
    )
    material = _text((*segments, *MARKS[ord(ANY) + 1 :]), inventory.longest + 1)
    paired = _text(segments, len(segments), 2, 0 if is_spelled else 2)
    context = Repeat("context", len(SOUND_PLACES), bits=1)
    return {
        "program": [Rule("morphology", Repeat("slot", MOST_SLOTS, bits=1), Repeat("sound", MOST_RULES, bits=1))],
        "slot": [Rule("slot", Choice(KINDS), Repeat("affix", MOST_RULES, bits=1), bits=6)],
        "affix": [Rule("affix", "cells", Repeat("condition", len(AFFIX_PLACES), bits=1), "edit", bits=rule_bits)],
        "cells": [Rule("cells with", tests, bits=0), Rule("any cell", bits=ANY_CELL_BITS)],
        "test": [
            Rule("has", feature, bits=0.5),
            Rule("has one of", Text(features, len(features), 2, bits=0, bits_each=feature_bits + 3.5), bits=0),
            Rule("lacks", feature, bits=9),
        ],
        # An exercise is about sound rules, and not about lists of an affix's variants.
        "condition": [Rule("condition", Choice(AFFIX_PLACES, place_bits), "letters", bits=15 * inventory.is_exercise)],
        "edit": [
            Rule("attach", "ending", material, bits=0.5),
            Rule("change inside", Choice(ANCHORS), "ending", material, bits=12),
        ],
        "ending": [
            Rule("no ending", bits=0.5),
            Rule("ending", _text(segments, LONGEST_ENDING, 1), bits=8),
            Rule("any ending", Choice(range(1, LONGEST_ENDING + 1), lambda n: 2 * n + 7 * max(0, n - 4)), bits=2),
        ],
        "sound": [Rule("sound rule", "domain", context, "change", bits=rule_bits + 8 * is_spelled)],
        "domain": [Rule("everywhere", bits=0), Rule("in some cells", tests, bits=SOME_CELLS_BITS)],
        "context": [
            Rule("neighbour", Choice((*NEIGHBOURS, *VOWELS), place_bits), "letters", bits=0),
            Rule("flag", Choice(FLAGS, place_bits), bits=1),
        ],
        "change": [
            Rule("replace", "letters", _text(segments, 1)),
            Rule("replace each", paired, paired),
            Rule("change features", "letters", values),
            Rule("insert", Choice(segments)),
        ],
        "letters": [
            Rule("edge", bits=2.5),
            Rule("one of", letters, bits=1.5),
            Rule("one of the vowels", _text((*inventory.vowels, edge), len(segments) + 1, 0, listing * 0.75), bits=2.5),
            Rule("all but", Choice(tuple(alphabet.groups), group_bits), Choice((False, True)), letters, bits=1.5),
            Rule("natural class", values, bits=3),
        ],
    }


class Notation:
    """Writes rules as programs of the grammar, and prices them as the grammar does."""

    def __init__(self, inventory: Inventory) -> None:
        self.inventory, self.alphabet = inventory, Alphabet(inventory)
        productions = _productions(inventory, self.alphabet)
        self._sketches = {
            symbol: Sketch(Grammar(**{symbol: rules, **productions}), name="extended", concrete_only=True)
            for symbol, rules in productions.items()
        }
        self.sketch = self._sketches["program"]
        self.letters = cache(self._letters)
        self.change = cache(self._change)
        self.rule_bits = lru_cache(1 << 16)(self._rule_bits)
        self._affixes_bits = lru_cache(1 << 8)(self._sum_of_affixes)
        self.edit_bits = lru_cache(1 << 16)(self._edit_bits)
        self._empty_bits = self.bits("program", self.program(Morphology()))
        self.slot_bits = self.bits("slot", Node("slot", KINDS[0], ()))

    def bits(self, symbol: str, node: Node) -> float:
        return self._sketches[symbol].program_bits(node)

    def program_bits(self, morphology: Morphology) -> float:
        if len(morphology.slots) > MOST_SLOTS:
            return float("inf")
        slots = sum(self.slot_bits + self._affixes_bits(slot) for slot in morphology.slots)
        return self._empty_bits + slots + sum(map(self.rule_bits, morphology.sounds))

    def _sum_of_affixes(self, slot: Slot) -> float:
        return sum(map(self.rule_bits, slot.affixes)) if len(slot.affixes) <= MOST_RULES else float("inf")

    def _edit_bits(self, edit: Edit) -> float:
        """Of an affix, apart from the tests and conditions in its guard."""
        test = Node("has", self.inventory.features[0])
        return self.bits("affix", Node("affix", Node("cells with", (test,)), (), self._edit(edit))) - self.bits(
            "test", test
        )

    def _rule_bits(self, rule: Affix | SoundRule) -> float:
        return self.bits("affix", self.affix(rule)) if isinstance(rule, Affix) else self.bits("sound", self.sound(rule))

    def program(self, morphology: Morphology) -> Node:
        slots = tuple(Node("slot", slot.kind, tuple(map(self.affix, slot.affixes))) for slot in morphology.slots)
        return Node("morphology", slots, tuple(map(self.sound, morphology.sounds)))

    def affix(self, affix: Affix) -> Node:
        guard = affix.guard
        conditions = tuple(Node("condition", AFFIX_PLACES[at], self.letters(among)) for at, among in guard.conditions)
        return Node(
            "affix",
            Node("cells with", tests) if (tests := _tests(guard)) else Node("any cell"),
            conditions,
            self._edit(affix.edit),
        )

    def _edit(self, edit: Edit) -> Node:
        old, new = self.alphabet.decode(edit.old), self.alphabet.decode(edit.new)
        ending = Node("any ending", len(old)) if ANY in edit.old else Node("ending", old)
        ending = ending if old else Node("no ending")
        return Node("attach", ending, new) if edit.anchor is None else Node("change inside", edit.anchor, ending, new)

    def sound(self, rule: SoundRule) -> Node:
        context = tuple(
            Node("flag", place) if place in FLAGS else Node("neighbour", place, self.letters(among))
            for place, among in rule.context.items()
        )
        return Node(
            "sound rule",
            Node("in some cells", tests) if (tests := _tests(rule.guard)) else Node("everywhere"),
            context,
            self.change(rule.pairs),
        )

    def _listed(self, letters: Letters) -> tuple[str, ...]:
        return self.alphabet.decode(sorted(letters))

    def _letters(self, letters: Letters) -> Node:
        if letters == {EDGE}:
            return Node("edge")
        options = [Node("one of", self._listed(letters)), Node("one of the vowels", self._listed(letters))]
        for name, tier in self.alphabet.groups.items():
            if tier and letters - {EDGE} <= tier:
                options.append(Node("all but", name, EDGE in letters, self._listed(tier - letters)))
        if values := self.alphabet.natural_classes.get(letters):
            options.append(Node("natural class", values))
        return min(options, key=lambda node: self.bits("letters", node))

    def _change(self, pairs: tuple[tuple[str, str], ...]) -> Node:
        return min(self._changes(dict(pairs)), key=lambda node: self.bits("change", node))

    def _changes(self, mapping: dict[str, str]) -> Iterator[Node]:
        decode, outputs = self.alphabet.decode, set(mapping.values())
        if "" in mapping:
            yield Node("insert", *decode(mapping[""]))
            return
        if len(outputs) == 1:
            yield Node("replace", self.letters(frozenset(mapping)), decode(*outputs))
        else:
            yield Node("replace each", decode(mapping), decode(mapping.values()))
        for change in feature_changes(self.alphabet, mapping):
            full = self.alphabet.counterparts(change)
            if mapping.items() <= full.items():
                # A class may hold letters that the change leaves alone.
                wider = [each for each in self.alphabet.natural_classes if each & full.keys() == mapping.keys()]
                for targets in (frozenset(mapping), *wider[:1]):
                    yield Node("change features", self.letters(targets), change)


def feature_changes(alphabet: Alphabet, mapping: dict[str, str]) -> list[tuple[str, ...]]:
    """Each value, or two, that every output has and no input."""
    gained = [
        value
        for value, members in alphabet.having.items()
        if all(new in members and old not in members for old, new in mapping.items())
    ]
    return [*combinations(gained, 1), *combinations(gained, 2)]


def _tests(guard: Guard) -> tuple[Node, ...]:
    some = [Node("has one of", tuple(sorted(guard.some)))] if guard.some else []
    every, none = (
        [Node(rule, name) for name in sorted(names)] for rule, names in (("has", guard.every), ("lacks", guard.none))
    )
    return (*every, *some, *none)


@lru_cache(8)
def notation(inventory: Inventory) -> Notation:
    return Notation(inventory)
