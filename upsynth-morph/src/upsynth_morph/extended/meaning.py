"""What the grammar's programs mean. Each part means a piece of a `Morphology`, and the whole inflects a stem."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from upsynth import Denotation
from upsynth_morph.extended.affixes import AFFIX_PLACES, Affix, Base, Edit, Guard, Slot
from upsynth_morph.extended.alphabet import ANY, EDGE, Alphabet
from upsynth_morph.extended.morphology import LEMMA, Derivation, Morphology, class_feature, with_class
from upsynth_morph.extended.phonology import PRESENT, SOUND_PLACES, SoundRule
from upsynth_morph.extended.saved import Stem


class Paradigm(NamedTuple):
    """A program's output: every form of one stem, each made when it is asked for."""

    morphology: Morphology
    base: Base
    alphabet: Alphabet

    def derive(self, tag: str | None) -> Derivation:
        """The tag None gives the lemma."""
        features = LEMMA if tag is None else self.alphabet.features_of(tag)
        return self.morphology.derive(self.base, with_class(features, self.base))


def base_of(alphabet: Alphabet, stem: Stem) -> Base:
    classes = [class_feature(stem.inflection_class)] if stem.inflection_class else []
    return Base.of(alphabet, alphabet.encode(stem.segments), frozenset(classes))


def stem_of(alphabet: Alphabet, base: Base) -> Stem:
    return Stem(alphabet.decode(base.text), "".join(feature[1:] for feature in base.classes))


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

    def sound_rule(tests: Any, context: Any, mapping: dict[str, str]) -> SoundRule:
        return SoundRule(alphabet, tuple(sorted(mapping.items())), _guard(tests, context))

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
        "no ending": str,
        "ending": encode,
        "any ending": lambda count: ANY * count,
        "sound rule": sound_rule,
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
        "insert": lambda segment: {"": encode([segment])},
        "edge": lambda: frozenset(EDGE),
        "one of": lambda listed: frozenset(encode(listed)),
        "one of the vowels": lambda listed: frozenset(encode(listed)),
        "all but": all_but,
        "natural class": alphabet.natural_class,
    }

    @lru_cache(1)
    def morphology(slots: Any, sounds: Any) -> Morphology:
        return Morphology(_value(slots), _value(sounds))

    def meaning(piece: Callable[..., Any]) -> Callable[..., Any]:
        return lambda _, *parts: piece(*map(_value, parts))

    return {
        "morphology": lambda stem, slots, sounds: Paradigm(
            morphology(slots, sounds), base_of(alphabet, stem), alphabet
        ),
        **{name: meaning(piece) for name, piece in pieces.items()},
    }
