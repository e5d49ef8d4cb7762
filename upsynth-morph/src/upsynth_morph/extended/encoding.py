"""Writes a `Morphology` (affixes and sound rules) as its shortest program, and prices its rules in bits.

A program is a tree of `Node`s, and the grammar can often write one rule in several ways. The set {p t k} may be a list
or the natural class [-voice -continuant], and a sound rule may be spelled out or named from a catalogue of common
processes. The encoder tries the ways and keeps the cheapest. It takes its prices from the objective's grammar, so they
follow a user's override. The module `denotation` goes the other way, from a tree to its rules.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import combinations, islice
from typing import Any

from upsynth import Node, Objective, Pricing
from upsynth_morph.extended.grammar import MOST_RULES, MOST_SLOTS
from upsynth_morph.extended.rule_files.parsing import constraints_of
from upsynth_morph.extended.rules.affixes import AFFIX_PLACES, ROOT, SLOT_KINDS, Affix, Edit, Guard, Slot
from upsynth_morph.extended.rules.morphology import Morphology
from upsynth_morph.extended.rules.processes import context_weights, guard_of, processes
from upsynth_morph.extended.rules.sound_rules import FLAG_PLACES, SOUND_PLACES, Agreement, SegmentPairs, SoundRule
from upsynth_morph.extended.saved import SegmentInventory
from upsynth_morph.extended.segments.alphabet import ANY, EDGE, MOVED, Alphabet, SegmentSet, alphabet_of

WIDER_CLASSES_TRIED = 2
"""Classes are tried in order of their number of features, so later ones are seldom cheaper."""


class ProgramEncoder:
    """Writes rules as programs, and prices them as the objective's grammar does."""

    def __init__(self, objective: Objective) -> None:
        self.inventory: SegmentInventory = objective.context.own
        self.alphabet = alphabet_of(self.inventory)
        self.bits = Pricing(objective).part
        """Prices a subprogram for a symbol of the grammar. Whatever is written as `...` is left out."""
        self.constraints = constraints_of(self.inventory)
        """What the user's file of rules demands. A program that breaks it costs `Pricing.FORBIDDEN`."""
        self.given, self.is_given = self.constraints.given, self.constraints.is_given
        self.rule_bits, self.edit_bits = lru_cache(1 << 16)(self._rule_bits), lru_cache(1 << 16)(self._edit_bits)
        self.segment_class, self.change = cache(self._segment_class), cache(self._change)
        self._processes_with, self._narrowing_class = cache(self._find_processes), cache(self._find_narrowing_class)
        self._slot_summary = lru_cache(1 << 8)(self._summarise_slot)
        self._root_bits = cache(lambda root: self.bits("program", Node(*root, (), ())))
        self.slot_bits = self.bits("slot", Node("slot", SLOT_KINDS[1], ()))
        self.any_cell_bits = self.bits("cells", Node("any cell")) - self.bits("cells", Node("cells with", (...,)))
        """What an affix that tests no feature pays instead of its tests."""
        test_bits = self.bits("test", Node("has", self.inventory.features[0]))
        self.least_affix_bits = self.edit_bits(Edit("", "")) + test_bits / 2
        """A rough lower bound on the bits of an affix."""
        self.segment_bits = self.edit_bits(Edit("", min(self.alphabet.segments))) - self.edit_bits(Edit("", ""))
        """What each segment adds to an affix."""

    def program_bits(self, morphology: Morphology) -> float:
        """Returns the bits of `program(morphology)`, from the cached bits of its parts."""
        slot_bits = sum([self._slot_summary(slot)[0] for slot in morphology.slots])
        bits = self._root_bits(self._root(morphology)) + (slot_bits + sum(map(self.rule_bits, morphology.sound_rules)))
        is_allowed = len(morphology.slots) <= MOST_SLOTS and self.constraints.are_kept_by(morphology)
        return bits if is_allowed else bits + Pricing.FORBIDDEN

    def _summarise_slot(self, slot: Slot) -> tuple[float, bool]:
        """Returns a slot's bits, and whether it only concatenates."""
        bits = self.bits("slot", Node("slot", slot.kind, ())) + sum(map(self.rule_bits, slot.affixes))
        if len(slot.affixes) > MOST_RULES:
            bits += Pricing.FORBIDDEN
        return bits, all(slot.kind != "stem" and affix.is_plain for affix in slot.affixes)

    def _only_concatenates(self, morphology: Morphology) -> bool:
        """Returns whether the program can have the cheap root "concatenation"."""
        is_plain = not morphology.endings and all(self._slot_summary(slot)[1] for slot in morphology.slots)
        return is_plain and not any(rule.guard.features for rule in morphology.sound_rules)

    def _root(self, morphology: Morphology) -> tuple[Any, ...]:
        """Returns the name of the program's root node, and its parts before the slots and the sound rules."""
        endings = tuple(Node("lemma ending", self.alphabet.decode(text)) for text in morphology.endings)
        if morphology.lemma_prefix:
            return "prefixed lemmas", self.alphabet.decode(morphology.lemma_prefix), *morphology.rates, endings
        if self._only_concatenates(morphology):
            return "concatenation", *morphology.rates
        return "inflection", *morphology.rates, endings

    def _edit_bits(self, edit: Edit) -> float:
        """Returns the bits of an affix with this edit, apart from the tests and conditions in its guard."""
        return self.bits("affix", Node("affix", Node("cells with", (...,)), (), self._edit(edit)))

    def _rule_bits(self, rule: Affix | SoundRule) -> float:
        if self.constraints.forbids(rule):
            return Pricing.FORBIDDEN
        if isinstance(rule, Affix):
            return self.bits("affix", self.affix(rule))
        return self.bits("sound", self.sound_rule(rule))

    def program(self, morphology: Morphology) -> Node:
        slots = tuple(Node("slot", slot.kind, tuple(map(self.affix, slot.affixes))) for slot in morphology.slots)
        return Node(*self._root(morphology), slots, tuple(map(self.sound_rule, morphology.sound_rules)))

    def affix(self, affix: Affix) -> Node:
        tests = _feature_tests(affix.guard)
        conditions = tuple(
            Node("condition", AFFIX_PLACES[index], self.segment_class(segments))
            for index, segments in affix.guard.conditions
        )
        return Node(
            "affix", Node("cells with", tests) if tests else Node("any cell"), conditions, self._edit(affix.edit)
        )

    def _edit(self, edit: Edit) -> Node:
        old, new = self.alphabet.decode(edit.old), self.alphabet.decode(edit.new)
        if edit.anchor == ROOT:
            return Node("pattern", new)
        ending = Node("any ending", len(old)) if ANY in edit.old else Node("ending", old)
        ending = ending if old else Node("no ending")
        return Node("attach", ending, new) if edit.anchor is None else Node("change inside", edit.anchor, ending, new)

    def sound_rule(self, rule: SoundRule) -> Node:
        ways = [self._spelled_out(rule), *self._as_common(rule)]
        return min(ways, key=lambda node: self.bits("sound", node)) if ways[1:] else ways[0]

    def _as_common(self, rule: SoundRule) -> Iterator[Node]:
        """Yields the ways to write a rule as a narrowed common process, or as its own change in a common context."""
        if rule.guard.features or not self.alphabet.segments_with:
            return
        for targets, text, common in self._processes_with(rule.pairs, rule.agreement):
            if common.once == rule.once and (further := self._extra_conditions(rule.guard, common.guard)) is not None:
                yield Node("process", text, targets, further)
        for text in () if rule.once else context_weights():
            if (further := self._extra_conditions(rule.guard, guard_of(self.alphabet, text))) is not None:
                yield Node("in common surroundings", text, further, self.change(rule.pairs, rule.agreement))

    def _extra_conditions(self, guard: Guard, wider: Guard) -> tuple[Node, ...] | None:
        """Returns the conditions that narrow the context `wider` to `guard`, or None if no conditions can."""
        wanted = dict(guard.conditions)
        if not all(index in wanted and wanted[index] <= segments for index, segments in wider.conditions):
            return None
        given, nodes = dict(wider.conditions), []
        for index, segments in wanted.items():
            if segments == given.get(index):
                continue
            if (place := SOUND_PLACES[index]) in FLAG_PLACES:
                nodes.append(Node("flag", place))
            else:
                nodes.append(Node("neighbour", place, self._narrowing_class(segments, given.get(index))))
        return tuple(nodes)

    def _find_processes(self, pairs: SegmentPairs, agreement: Agreement | None) -> list[tuple[Node, str, SoundRule]]:
        """Returns the common processes that make these changes, each with a node that restricts its targets."""
        found, own = [], frozenset(old for old, _ in pairs)
        for text, rule in processes(self.alphabet).items():
            if rule.agreement == agreement and rule.pairs == pairs:
                found.append((Node("every target"), text, rule))
            elif rule.agreement == agreement and all(rule.mapping.get(old) == new for old, new in pairs):
                found.append((Node("some targets", self._narrowing_class(own, frozenset(rule.mapping))), text, rule))
        return found

    def _find_narrowing_class(self, part: SegmentSet, whole: SegmentSet | None) -> Node:
        """Returns a cheap class whose intersection with `whole` is `part`. None stands for all segments."""
        options = [part]
        if whole:
            options += islice((wider for wider in self._classes if wider & whole == part), 1)
        return min(map(self.segment_class, options), key=lambda node: self.bits("letters", node))

    @cached_property
    def _classes(self) -> list[SegmentSet]:
        """Every class of segments, those with the fewest features first."""
        return [*self.alphabet.named_classes.values(), *self.alphabet.natural_classes]

    def _spelled_out(self, rule: SoundRule) -> Node:
        return Node(
            "sound rule, once" if rule.once else "sound rule",
            Node("in some cells", tests) if (tests := _feature_tests(rule.guard)) else Node("everywhere"),
            self._extra_conditions(rule.guard, Guard()),
            self.change(rule.pairs, rule.agreement),
        )

    def _listed(self, segments: SegmentSet) -> tuple[str, ...]:
        return self.alphabet.decode(sorted(segments))

    def _segment_class(self, segments: SegmentSet) -> Node:
        """Returns the cheapest way to write a set of segments."""
        if segments == {EDGE}:
            return Node("edge")
        options = [Node("one of", self._listed(segments)), Node("one of the vowels", self._listed(segments))]
        options += [Node("letter", *self._listed(segments))] if len(segments) == 1 else []
        for name, tier in self.alphabet.named_classes.items():
            if tier and segments - {EDGE} <= tier:
                options.append(Node("all but", name, EDGE in segments, self._listed(tier - segments)))
        if values := self.alphabet.natural_classes.get(segments):
            options.append(Node("natural class", values))
        return min(options, key=lambda node: self.bits("letters", node))

    def _change(self, pairs: SegmentPairs, agreement: Agreement | None) -> Node:
        """Returns the cheapest node for what a sound rule does, apart from where it does it."""
        targets = frozenset(old for old, _ in pairs)
        if agreement:
            return Node("agree", self.segment_class(targets), *agreement)
        if pairs and pairs[0][1] == MOVED:
            return Node("swap", self.segment_class(targets))
        return min(self._changes(dict(pairs)), key=lambda node: self.bits("change", node))

    def _changes(self, mapping: dict[str, str]) -> Iterator[Node]:
        """Yields the ways to write an insertion, a deletion or a substitution."""
        decode, outputs = self.alphabet.decode, set(mapping.values())
        if "" in mapping:
            yield Node("insert", *decode(mapping[""]))
            return
        if len(outputs) == 1:
            yield Node("replace", self.segment_class(frozenset(mapping)), decode(*outputs))
        else:
            yield Node("replace each", decode(mapping), decode(mapping.values()))
        for change in feature_changes(self.alphabet, mapping):
            counterparts = self.alphabet.counterparts(change)
            if mapping.items() <= counterparts.items():
                # The targets may be written as a wider class, if the change leaves its other members alone.
                allowed = self.alphabet.segments.difference(counterparts).union(mapping)
                wider = (members for members in self._classes if members <= allowed and members.issuperset(mapping))
                for targets in (frozenset(mapping), *islice(wider, WIDER_CLASSES_TRIED)):
                    yield Node("change features", self.segment_class(targets), change)


def feature_changes(alphabet: Alphabet, mapping: dict[str, str]) -> list[tuple[str, ...]]:
    """Returns the feature values, alone and in pairs, that every output of the mapping has and no input has."""
    gained = [
        value
        for value, members in alphabet.segments_with.items()
        if all(new in members and old not in members for old, new in mapping.items())
    ]
    return [*combinations(gained, 1), *combinations(gained, 2)]


def _feature_tests(guard: Guard) -> tuple[Node, ...]:
    every = [Node("has", name) for name in sorted(guard.every)]
    some = [Node("has one of", tuple(sorted(guard.some)))] if guard.some else []
    return *every, *some, *(Node("lacks", name) for name in sorted(guard.none))
