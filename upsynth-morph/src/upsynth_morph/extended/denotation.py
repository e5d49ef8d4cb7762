"""The denotation of the extended grammar: it turns a program's syntax tree into rules that can be applied to words.

A program has slots of affixes and then ordered sound rules. Each node of its tree means one piece of these, such as an
`Affix`, a `SoundRule` or a set of segments, and the pieces make up a `Morphology`. The whole program is a function from
a `Stem` to a `Paradigm`, which derives that stem's forms. The module `grammar` lists the nodes, with their parts and
costs.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from attrs import evolve

from upsynth import Denotation, Node, Objective
from upsynth_morph.extended.rules.affixes import (
    AFFIX_PLACES,
    ENDING_CLASSES,
    ROOT,
    Affix,
    Base,
    Edit,
    Features,
    Guard,
    Slot,
)
from upsynth_morph.extended.rules.morphology import LEMMA, Derivation, Morphology, Rates, class_feature, with_class
from upsynth_morph.extended.rules.processes import guard_of, narrowed, process
from upsynth_morph.extended.rules.sound_rules import PRESENT, SOUND_PLACES, Agreement, SoundRule
from upsynth_morph.extended.saved import Stem
from upsynth_morph.extended.segments.alphabet import ANY, EDGE, MOVED, Alphabet


class Paradigm(NamedTuple):
    """A program's output: every form of one stem, each derived on demand. The tag None asks for the lemma."""

    morphology: Morphology
    base: Base
    alphabet: Alphabet

    @classmethod
    def of(cls, morphology: Morphology, alphabet: Alphabet, stem: Stem) -> Paradigm:
        classes = frozenset([class_feature(stem.inflection_class)] if stem.inflection_class else [])
        ending = morphology.endings[stem.ending - 1] if 0 < stem.ending <= len(morphology.endings) else ""
        whole = alphabet.encode(stem.segments) + ending
        return cls(morphology, Base.of(alphabet, whole, classes, morphology.endings), alphabet)

    @property
    def rates(self) -> Rates:
        return self.morphology.rates

    def derive(self, tag: str | None) -> Derivation:
        return self.morphology.derive(self.base, self._features(tag))

    def surface(self, tag: str | None) -> str:
        return self.morphology.surface(self.base, self._features(tag))

    def _features(self, tag: str | None) -> Features:
        return LEMMA if tag is None else with_class(self.alphabet.features_of(tag), self.base)


def morphology_of(objective: Objective, program: Node) -> Morphology:
    """Returns a program's rules, apart from any stem."""
    paradigm: Paradigm = objective.run(program, Stem(()))
    return paradigm.morphology


def stem_of(alphabet: Alphabet, base: Base) -> Stem:
    """Returns the hidden input from which `Paradigm.of` makes this base."""
    ending = next((number for number, name in enumerate(ENDING_CLASSES, 1) if name in base.classes), 0)
    return Stem(alphabet.decode(base.text), "".join(name[1:] for name in base.lexical_class), ending)


def _value(part: Any) -> Any:
    """Evaluates a part of a node. The core passes a list as an object with `items`, and a subtree as a function.

    That function takes the stem, but no part of a program depends on the stem, so it is given None.
    """
    if hasattr(part, "items"):
        return tuple(map(_value, part.items))
    return part(None) if callable(part) else part


def _guard(tests: Any, conditions: Any) -> Guard:
    """Builds a guard. Each of `tests` is the name of a field of `Guard`, and the features to put in that field."""

    def features(field: str) -> Features:
        return frozenset(name for kind, names in tests if kind == field for name in names)

    return Guard(features("every"), features("some"), features("none"), conditions)


def _pieces(alphabet: Alphabet) -> dict[str, Callable[..., Any]]:
    """Returns the meaning of each kind of node below the root, as a function of the meanings of its parts."""
    encode = alphabet.encode

    def sound_rule(tests: Any, context: Any, change: Any, once: bool = False) -> SoundRule:
        mapping, agreement = change if isinstance(change, tuple) else (change, None)
        return SoundRule(alphabet, tuple(sorted(mapping.items())), _guard(tests, context), agreement, once)

    def common_rule(text: str, targets: frozenset[str] | None, context: Any) -> SoundRule:
        rule = process(alphabet, text)  # From the catalogue of common processes.
        pairs = tuple(pair for pair in rule.pairs if targets is None or pair[0] in targets)
        return evolve(rule, pairs=pairs, guard=narrowed(rule.guard, context))

    def in_common_context(text: str, context: Any, change: Any) -> SoundRule:
        return sound_rule((), narrowed(guard_of(alphabet, text), context).conditions, change)

    def all_but(group: str, edge: bool, listed: Any) -> frozenset[str]:
        return alphabet.named_classes[group].difference(encode(listed)).union([EDGE] if edge else [])

    return {
        # Affixes, the tests in their guards, and their edits.
        "slot": lambda kind, affixes: Slot(alphabet, kind, affixes),
        "affix": lambda tests, conditions, edit: Affix(_guard(tests, conditions), edit),
        "has": lambda feature: ("every", [feature]),
        "has one of": lambda features: ("some", features),
        "lacks": lambda feature: ("none", [feature]),
        "condition": lambda place, segments: (AFFIX_PLACES.index(place), segments),
        "attach": lambda old, new: Edit(old, encode(new)),
        "change inside": lambda anchor, old, new: Edit(old, encode(new), anchor),
        "pattern": lambda new: Edit("", encode(new), ROOT),
        "lemma ending": encode,
        "no ending": str,
        "ending": encode,
        "any ending": lambda count: ANY * count,
        # Sound rules and their contexts.
        "sound rule": sound_rule,
        "sound rule, once": partial(sound_rule, once=True),
        "process": common_rule,
        "in common surroundings": in_common_context,
        "every target": lambda: None,
        "some targets": frozenset,
        "everywhere": tuple,
        "in some cells": tuple,
        "cells with": tuple,
        "any cell": tuple,
        "neighbour": lambda place, segments: (SOUND_PLACES.index(place), segments),
        "flag": lambda place: (SOUND_PLACES.index(place), PRESENT),
        # Changes. Each maps old segments to new ones, and that of an assimilation comes with its `Agreement`.
        "replace": lambda targets, new: dict.fromkeys(targets - {EDGE}, encode(new)),
        "replace each": lambda old, new: dict(zip(encode(old), encode(new), strict=False)),
        "change features": lambda targets, values: {
            old: new for old, new in alphabet.counterparts(values).items() if old in targets
        },
        "agree": lambda targets, *how: (dict.fromkeys(targets - {EDGE}, ANY), Agreement(*how)),
        "swap": lambda targets: dict.fromkeys(targets - {EDGE}, MOVED),
        "insert": lambda segment: {"": encode([segment])},
        # Sets of segments.
        "edge": lambda: frozenset(EDGE),
        "letter": lambda segment: frozenset(encode([segment])),
        "one of": lambda listed: frozenset(encode(listed)),
        "one of the vowels": lambda listed: frozenset(encode(listed)),
        "all but": all_but,
        "natural class": alphabet.natural_class,
    }


def denotation_of(alphabet: Alphabet) -> Denotation:
    """Returns the meaning of every node. The three roots are cached, since one program runs on many stems."""

    @lru_cache(1)
    def inflection(*parts: Any) -> Morphology:
        *rates, endings, slots, sound_rules = parts
        return Morphology(_value(slots), _value(sound_rules), _value(endings), Rates(*rates))

    @lru_cache(1)
    def prefixed_lemmas(prefix: Any, *parts: Any) -> Morphology:
        return evolve(inflection(*parts), lemma_prefix=alphabet.encode(prefix))

    @lru_cache(1)
    def concatenation(*parts: Any) -> Morphology:
        """The cheaper kind of program. It ignores all but plain affixes, and sound rules that apply in every cell."""
        *rates, slots, sound_rules = parts
        plain = (slot.with_affixes(tuple(affix for affix in slot.affixes if affix.is_plain)) for slot in _value(slots))
        general = tuple(rule for rule in _value(sound_rules) if not rule.guard.features)
        return Morphology(tuple(slot for slot in plain if slot.kind != "stem"), general, (), Rates(*rates))

    def program(whole: Callable[..., Morphology]) -> Callable[..., Paradigm]:
        return lambda stem, *parts: Paradigm.of(whole(*parts), alphabet, stem)

    def meaning(piece: Callable[..., Any]) -> Callable[..., Any]:
        return lambda _, *parts: piece(*map(_value, parts))

    return {
        "concatenation": program(concatenation),
        "inflection": program(inflection),
        "prefixed lemmas": program(prefixed_lemmas),
        **{name: meaning(piece) for name, piece in _pieces(alphabet).items()},
    }
