"""The four hooks."""

from __future__ import annotations

from math import inf, log2
from typing import Any

from upsynth import Choice, Denotation, NoiseModel, Opaque, Prior, Sketch
from upsynth_morph.extended.affixes import ENDING_CLASSES
from upsynth_morph.extended.alphabet import alphabet_of
from upsynth_morph.extended.costs import Noise, StemCode
from upsynth_morph.extended.grammar import grammar_of
from upsynth_morph.extended.meaning import meanings
from upsynth_morph.extended.morphology import CLASSES
from upsynth_morph.extended.saved import Inventory, Stem
from upsynth_morph.lexicon import Form, Lexicon


def sketch(lexicon: Lexicon) -> Sketch:
    return Sketch(grammar_of(lexicon.own), name="extended", concrete_only=True)


def denotation(lexicon: Lexicon) -> Denotation:
    return meanings(alphabet_of(lexicon.own))


def noise_model(lexicon: Lexicon) -> NoiseModel:
    return Noise(lexicon.own, alphabet_of(lexicon.own))


def input_prior(lexicon: Lexicon) -> Prior:
    """A new word may have segments that the table lacked, so a stem is not a `Text`. A fixed stem is free."""
    inventory: Inventory = lexicon.own
    alphabet = alphabet_of(inventory)
    code = StemCode(inventory, alphabet)
    which = {name: n if inventory.edition > 1 else log2(len(CLASSES)) for n, name in enumerate(CLASSES, 1)}
    marks = Choice(("", *CLASSES), lambda name: which.get(name, 0))
    free = Stem(Opaque(code.text_bits), marks, Choice(range(1 + len(ENDING_CLASSES)), 0))  # type: ignore[arg-type]

    def only(stem: Form) -> Any:
        return Opaque(lambda segments: 0.0 if segments == stem else inf)

    stems = ((lexeme, alphabet.decode(alphabet.read(stem))) for lexeme, stem in inventory.stems)
    fixed = {lexeme: free._replace(segments=only(stem)) for lexeme, stem in stems}
    return Prior((lambda lexeme: fixed.get(lexeme, free)) if fixed else free, drawn=code.drawn_bits)
