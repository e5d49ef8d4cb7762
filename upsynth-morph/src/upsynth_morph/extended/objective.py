"""The hooks through which the core computes the extended grammar's description length.

That length has three terms: the program of affixes and sound rules (`sketch`, whose `meanings` run it), each word's
hidden stem (`input_prior`), and the forms that the program gets wrong (`noise_model`). All of them depend on the
table's segments and tags, which `own_context` collects once, and which the other hooks receive as `lexicon.own`.
"""

from __future__ import annotations

from math import inf
from typing import Any

from upsynth import Choice, Dataset, Denotation, NoiseModel, Opaque, Prior, Settings, Sketch
from upsynth_morph.extended.costs import EditNoise, StemPrior
from upsynth_morph.extended.denotation import denotation_of
from upsynth_morph.extended.grammar import grammar_of
from upsynth_morph.extended.rule_files.parsing import constraints_of
from upsynth_morph.extended.rules.affixes import ENDING_CLASSES
from upsynth_morph.extended.rules.morphology import CLASSES
from upsynth_morph.extended.saved import SegmentInventory, Stem
from upsynth_morph.extended.segments.alphabet import alphabet_of
from upsynth_morph.extended.segments.inventory import inventory_of
from upsynth_morph.lexicon import Form, Lexicon


def own_context(dataset: Dataset, lexicon: Lexicon, settings: Settings) -> SegmentInventory:
    inventory = inventory_of(dataset, lexicon, settings)
    constraints_of(inventory)  # A mistake in the file of rules is reported now, before the search starts.
    return inventory


def sketch(lexicon: Lexicon) -> Sketch:
    return Sketch(grammar_of(lexicon.own), name="extended", concrete_only=True)


def meanings(lexicon: Lexicon) -> Denotation:
    return denotation_of(alphabet_of(lexicon.own))


def noise_model(lexicon: Lexicon) -> NoiseModel:
    return EditNoise(lexicon.own, alphabet_of(lexicon.own))


def input_prior(lexicon: Lexicon) -> Prior:
    """Returns the costs of a stem's segments, inflection class and lemma ending.

    The segments are an `Opaque` value, and not a `Text`, since a new word may have segments that the table lacked.
    """
    inventory: SegmentInventory = lexicon.own
    alphabet = alphabet_of(inventory)
    prior = StemPrior(inventory, alphabet)
    classes = ("", *CLASSES)
    inflection_class = Choice(classes, classes.index)  # The nth class costs n bits.
    ending = Choice(range(1 + len(ENDING_CLASSES)), 0)  # Its bits depend on the program, so they are in `drawn`.
    any_stem = Stem(Opaque(prior.text_bits), inflection_class, ending)  # type: ignore[arg-type]

    def only(stem: Form) -> Any:
        """A stem that the user fixed is free, and any other is impossible."""
        return Opaque(lambda segments: 0.0 if segments == stem else inf)

    stems = ((lexeme, alphabet.decode(alphabet.read(stem))) for lexeme, stem in inventory.stems)
    fixed = {lexeme: any_stem._replace(segments=only(stem)) for lexeme, stem in stems}
    return Prior((lambda lexeme: fixed.get(lexeme, any_stem)) if fixed else any_stem, drawn=prior.drawn_bits)
