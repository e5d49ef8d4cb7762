"""What the grammar's programs mean. Each part means a piece of a `Morphology`, and the whole inflects a stem."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from attrs import evolve

from upsynth import Denotation
from upsynth_morph.extended.affixes import AFFIX_PLACES, ENDING_CLASSES, ROOT, Affix, Base, Edit, Features, Guard, Slot
from upsynth_morph.extended.alphabet import ANY, EDGE, MOVED, Alphabet
from upsynth_morph.extended.morphology import LEMMA, Derivation, Morphology, Rates, class_feature, with_class
from upsynth_morph.extended.phonology import PRESENT, SOUND_PLACES, Agreement, SoundRule
from upsynth_morph.extended.processes import guard_of, narrowed, process
from upsynth_morph.extended.saved import Stem

FIRST_EDITION_RATES = Rates(2**-14, 1 / 2, 1 / 16)


class Paradigm(NamedTuple):
    """A program's output: every form of one stem, each made when it is asked for. The tag None is the lemma's."""

    morphology: Morphology
    base: Base
    alphabet: Alphabet

    @classmethod
    def of(cls, morphology: Morphology, alphabet: Alphabet, stem: Stem) -> Paradigm:
        marks = frozenset([class_feature(stem.inflection_class)] if stem.inflection_class else [])
        whole = alphabet.encode(stem.segments) + "".join(("", *morphology.endings)[stem.ending : stem.ending + 1])
        return cls(morphology, Base.of(alphabet, whole, marks, morphology.endings), alphabet)

    @property
    def rates(self) -> Rates:
        return self.morphology.rates

    def derive(self, tag: str | None) -> Derivation:
        return self.morphology.derive(self.base, self._features(tag))

    def surface(self, tag: str | None) -> str:
        return self.morphology.surface(self.base, self._features(tag))

    def _features(self, tag: str | None) -> Features:
        return LEMMA if tag is None else with_class(self.alphabet.features_of(tag), self.base)


def stem_of(alphabet: Alphabet, base: Base) -> Stem:
    ending = sum(ENDING_CLASSES.index(each) + 1 for each in base.classes - base.marks)
    return Stem(alphabet.decode(base.text), "".join(feature[1:] for feature in base.marks), ending)


def _value(part: Any) -> Any:
    """What a subprogram, a repeat of them or a hole stands for. Only the whole program depends on the stem."""
    if hasattr(part, "items"):
        return tuple(map(_value, part.items))
    return part(None) if callable(part) else part


def _guard(tests: Any, conditions: Any) -> Guard:
    sets = (
        frozenset(name for kind, names in tests if kind == own for name in names) for own in ("every", "some", "none")
    )
    return Guard(next(sets), next(sets), next(sets), conditions)


def meanings(alphabet: Alphabet) -> Denotation:
    encode = alphabet.encode

    def sound_rule(tests: Any, context: Any, change: Any, once: bool = False) -> SoundRule:
        mapping, agreement = change if isinstance(change, tuple) else (change, None)
        return SoundRule(alphabet, tuple(sorted(mapping.items())), _guard(tests, context), agreement, once)

    def common_rule(text: str, targets: frozenset[str] | None, context: Any) -> SoundRule:
        rule = process(alphabet, text)
        pairs = tuple(pair for pair in rule.pairs if targets is None or pair[0] in targets)
        return evolve(rule, pairs=pairs, guard=narrowed(rule.guard, context))

    def commonly_placed(text: str, context: Any, change: Any) -> SoundRule:
        return sound_rule((), narrowed(guard_of(alphabet, text), context).conditions, change)

    def all_but(group: str, edge: bool, listed: Any) -> frozenset[str]:
        return alphabet.groups[group].difference(encode(listed)).union(EDGE * edge)

    pieces: dict[str, Callable[..., Any]] = {
        "slot": lambda kind, affixes: Slot(alphabet, kind, affixes),
        "affix": lambda tests, conditions, edit: Affix(_guard(tests, conditions), edit),
        "has": lambda feature: ("every", [feature]),
        "has one of": lambda features: ("some", features),
        "lacks": lambda feature: ("none", [feature]),
        "condition": lambda place, letters: (AFFIX_PLACES.index(place), letters),
        "attach": lambda old, new: Edit(old, encode(new)),
        "change inside": lambda anchor, old, new: Edit(old, encode(new), anchor),
        "pattern": lambda new: Edit("", encode(new), ROOT),
        "lemma ending": encode,
        "no ending": str,
        "ending": encode,
        "any ending": lambda count: ANY * count,
        "sound rule": sound_rule,
        "sound rule, once": partial(sound_rule, once=True),
        "process": common_rule,
        "in common surroundings": commonly_placed,
        "every target": lambda: None,
        "some targets": frozenset,
        "everywhere": tuple,
        "in some cells": tuple,
        "cells with": tuple,
        "any cell": tuple,
        "neighbour": lambda place, letters: (SOUND_PLACES.index(place), letters),
        "flag": lambda place: (SOUND_PLACES.index(place), PRESENT),
        "replace": lambda targets, new: dict.fromkeys(targets - {EDGE}, encode(new)),
        "replace each": lambda old, new: dict(zip(encode(old), encode(new), strict=False)),
        "change features": lambda targets, values: {
            old: new for old, new in alphabet.counterparts(values).items() if old in targets
        },
        "agree": lambda targets, *how: (dict.fromkeys(targets - {EDGE}, ANY), Agreement(*how)),
        "swap": lambda targets: dict.fromkeys(targets - {EDGE}, MOVED),
        "insert": lambda segment: {"": encode([segment])},
        "edge": lambda: frozenset(EDGE),
        "letter": lambda segment: frozenset(encode([segment])),
        "one of": lambda listed: frozenset(encode(listed)),
        "one of the vowels": lambda listed: frozenset(encode(listed)),
        "all but": all_but,
        "natural class": alphabet.natural_class,
    }

    @lru_cache(1)
    def inflection(a: float, b: float, c: float, endings: Any, slots: Any, sounds: Any) -> Morphology:
        return Morphology(_value(slots), _value(sounds), _value(endings), Rates(a, b, c))

    @lru_cache(1)
    def concatenation(a: float, b: float, c: float, slots: Any, sounds: Any) -> Morphology:
        """Whatever is not plain means nothing here."""
        plain = (slot.having(tuple(each for each in slot.affixes if each.is_plain)) for slot in _value(slots))
        general = tuple(rule for rule in _value(sounds) if not rule.guard.features)
        return Morphology(tuple(slot for slot in plain if slot.kind != "stem"), general, (), Rates(a, b, c))

    def program(whole: Callable[..., Morphology]) -> Callable[..., Paradigm]:
        return lambda stem, *parts: Paradigm.of(whole(*parts), alphabet, stem)

    def meaning(piece: Callable[..., Any]) -> Callable[..., Any]:
        return lambda _, *parts: piece(*map(_value, parts))

    return {
        "concatenation": program(concatenation),
        "inflection": program(inflection),
        "morphology": program(partial(inflection, *FIRST_EDITION_RATES, ())),
        **{name: meaning(piece) for name, piece in pieces.items()},
    }
