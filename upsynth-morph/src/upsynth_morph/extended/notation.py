"""The shortest way to write each rule in the grammar, and what it costs there."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import combinations, islice
from typing import Any

from upsynth import Grammar, Node, Objective, Sketch
from upsynth_morph.extended.affixes import AFFIX_PLACES, KINDS, ROOT, Affix, Edit, Guard, Slot
from upsynth_morph.extended.alphabet import ANY, EDGE, MOVED, Alphabet, Letters, alphabet_of
from upsynth_morph.extended.grammar import MOST_RULES, MOST_SLOTS
from upsynth_morph.extended.morphology import Morphology, Rates
from upsynth_morph.extended.phonology import FLAGS, SOUND_PLACES, Agreement, Pairs, SoundRule
from upsynth_morph.extended.processes import guard_of, processes, surroundings
from upsynth_morph.extended.saved import Inventory

NEVER = 1e7
"""Stands for infinitely many bits, and can still be subtracted."""


class Notation:
    """Writes rules as programs, and prices them as the objective's grammar does."""

    def __init__(self, objective: Objective) -> None:
        self.inventory: Inventory = objective.context.own
        self.alphabet, productions = alphabet_of(self.inventory), objective.sketch.grammar.productions
        self._sketches = {
            symbol: Sketch(Grammar(**{symbol: rules, **productions})) for symbol, rules in productions.items()
        }
        self.letters = cache(self._letters)
        self.change = cache(self._change)
        self._processes, self._part = cache(self._processes_with), cache(self._shortest_part)
        self.rule_bits = lru_cache(1 << 16)(self._rule_bits)
        self.edit_bits = lru_cache(1 << 16)(self._edit_bits)
        self._slot = lru_cache(1 << 8)(self._slot_summary)
        self._head_bits = cache(lambda *head: self.bits("program", Node(*self._head(*head), (), ())))
        self.slot_bits = self.bits("slot", Node("slot", KINDS[1], ()))
        has = Node("has", self.inventory.features[0])
        self.any_cell_bits = self.bits("cells", Node("any cell")) - self.bits("cells", Node("cells with", (has,)))
        self.any_cell_bits += self.bits("test", has)
        """What an affix that names no feature costs, over one whose tests are free."""
        self.least_affix_bits = self.edit_bits(Edit("", "")) + self.bits("test", has) / 2
        self.letter_bits = self.edit_bits(Edit("", min(self.alphabet.letters))) - self.edit_bits(Edit("", ""))
        """What hardly any affix is below, and what each of its letters adds."""
        self.some_cells_bits = self.bits("domain", Node("in some cells", (has,))) - self.bits("test", has)
        self.some_cells_bits -= self.bits("domain", Node("everywhere"))
        """What a sound rule pays to name features, apart from its tests."""

    def bits(self, symbol: str, node: Node) -> float:
        return min(NEVER, self._sketches[symbol].program_bits(node))

    def program_bits(self, morphology: Morphology) -> float:
        bits = self._head_bits(self._is_plain(morphology), morphology.rates, morphology.endings)
        bits += sum([self._slot(slot)[0] for slot in morphology.slots]) + sum(map(self.rule_bits, morphology.sounds))
        return bits + NEVER * (len(morphology.slots) > MOST_SLOTS)

    def _slot_summary(self, slot: Slot) -> tuple[float, bool]:
        """Its bits, and whether all its affixes are plain."""
        bits = self.bits("slot", Node("slot", slot.kind, ())) + sum(map(self.rule_bits, slot.affixes))
        is_plain = slot.kind != "stem" and all(each.is_plain for each in slot.affixes)
        return bits + NEVER * (len(slot.affixes) > MOST_RULES), is_plain or not slot.affixes

    def _is_plain(self, morphology: Morphology) -> bool:
        is_plain = not morphology.endings and all(self._slot(slot)[1] for slot in morphology.slots)
        return is_plain and not any(rule.guard.features for rule in morphology.sounds)

    def _head(self, is_plain: bool, rates: Rates, endings: tuple[str, ...]) -> tuple[Any, ...]:
        """A program's rule, and its parts before the slots."""
        if is_plain:
            return "concatenation", *rates
        return "inflection", *rates, tuple(Node("lemma ending", self.alphabet.decode(each)) for each in endings)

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
        head = self._head(self._is_plain(morphology), morphology.rates, morphology.endings)
        return Node(*head, slots, tuple(map(self.sound, morphology.sounds)))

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
        if edit.anchor == ROOT:
            return Node("pattern", new)
        ending = Node("any ending", len(old)) if ANY in edit.old else Node("ending", old)
        ending = ending if old else Node("no ending")
        return Node("attach", ending, new) if edit.anchor is None else Node("change inside", edit.anchor, ending, new)

    def sound(self, rule: SoundRule) -> Node:
        ways = [self._spelled_out(rule), *self._as_common(rule)]
        return min(ways, key=lambda node: self.bits("sound", node)) if ways[1:] else ways[0]

    def _as_common(self, rule: SoundRule) -> Iterator[Node]:
        """As each common process that it is a case of, and as its own change in common surroundings."""
        if rule.guard.features or not self.alphabet.having:
            return
        for targets, text, common in self._processes(rule.pairs, rule.agreement):
            if common.once == rule.once and (further := self._further(rule.guard, common.guard)) is not None:
                yield Node("process", text, targets, further)
        for text in () if rule.once else surroundings():
            if (further := self._further(rule.guard, guard_of(self.alphabet, text))) is not None:
                yield Node("in common surroundings", text, further, self.change(rule.pairs, rule.agreement))

    def _further(self, guard: Guard, wider: Guard) -> tuple[Node, ...] | None:
        """The conditions that make one guard of a wider one; None if that is not wider."""
        own = dict(guard.conditions)
        if not all(at in own and own[at] <= letters for at, letters in wider.conditions):
            return None
        given = dict(wider.conditions)
        return tuple(
            Node("flag", place) if place in FLAGS else Node("neighbour", place, self._part(letters, given.get(at)))
            for at, letters in own.items()
            if letters != given.get(at) and (place := SOUND_PLACES[at])
        )

    def _processes_with(self, pairs: Pairs, agreement: Agreement | None) -> list[tuple[Node, str, SoundRule]]:
        """Those that make these changes, each with what narrows its targets to them."""
        found, own = [], frozenset(old for old, _ in pairs)
        for text, rule in processes(self.alphabet).items():
            if rule.agreement == agreement and rule.pairs == pairs:
                found.append((Node("every target"), text, rule))
            elif rule.agreement == agreement and all(rule.mapping.get(old) == new for old, new in pairs):
                found.append((Node("some targets", self._part(own, frozenset(rule.mapping))), text, rule))
        return found

    def _shortest_part(self, part: Letters, whole: Letters | None) -> Node:
        """Letters of which the whole has just this part."""
        options = [part, *islice((each for each in self._classes if each & whole == part), 1)] if whole else [part]
        return min(map(self.letters, options), key=lambda node: self.bits("letters", node))

    @cached_property
    def _classes(self) -> list[Letters]:
        """With the fewest features first."""
        return [*self.alphabet.groups.values(), *self.alphabet.natural_classes]

    def _spelled_out(self, rule: SoundRule) -> Node:
        return Node(
            "sound rule, once" if rule.once else "sound rule",
            Node("in some cells", tests) if (tests := _tests(rule.guard)) else Node("everywhere"),
            self._further(rule.guard, Guard()),
            self.change(rule.pairs, rule.agreement),
        )

    def _listed(self, letters: Letters) -> tuple[str, ...]:
        return self.alphabet.decode(sorted(letters))

    def _letters(self, letters: Letters) -> Node:
        if letters == {EDGE}:
            return Node("edge")
        options = [Node("one of", self._listed(letters)), Node("one of the vowels", self._listed(letters))]
        options += [Node("letter", *self._listed(letters))] if len(letters) == 1 else []
        for name, tier in self.alphabet.groups.items():
            if tier and letters - {EDGE} <= tier:
                options.append(Node("all but", name, EDGE in letters, self._listed(tier - letters)))
        if values := self.alphabet.natural_classes.get(letters):
            options.append(Node("natural class", values))
        return min(options, key=lambda node: self.bits("letters", node))

    def _change(self, pairs: Pairs, agreement: Agreement | None) -> Node:
        targets = frozenset(old for old, _ in pairs)
        if agreement:
            return Node("agree", self.letters(targets), *agreement)
        if pairs and pairs[0][1] == MOVED:
            return Node("swap", self.letters(targets))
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
                classes = (*self.alphabet.groups.values(), *self.alphabet.natural_classes)
                most = self.alphabet.letters.difference(full).union(mapping)
                wider = (each for each in classes if each <= most and each.issuperset(mapping))
                for targets in (frozenset(mapping), *islice(wider, 2)):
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
