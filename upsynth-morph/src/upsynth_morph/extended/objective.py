"""The four hooks."""

from __future__ import annotations

from upsynth import Choice, Denotation, NoiseModel, Opaque, Prior, Sketch
from upsynth_morph.extended.costs import CLASS_BITS, Costs
from upsynth_morph.extended.grammar import notation
from upsynth_morph.extended.meaning import Paradigm, meanings
from upsynth_morph.extended.morphology import CLASSES
from upsynth_morph.extended.saved import Stem
from upsynth_morph.lexicon import Lexeme, Lexicon


def sketch(lexicon: Lexicon) -> Sketch:
    return notation(lexicon.own).sketch


def denotation(lexicon: Lexicon) -> Denotation:
    return meanings(notation(lexicon.own).alphabet)


def noise_model(lexicon: Lexicon) -> NoiseModel:
    """The lemma counts as one more form."""
    costs, encode = Costs(lexicon.own), notation(lexicon.own).alphabet.encode

    def bits(lexeme: Lexeme, paradigm: Paradigm) -> float:
        cells = [*lexeme.forms.items(), (None, lexeme.citation)]
        return sum(costs.form_bits(encode(form), paradigm.derive(tag).surface) for tag, form in cells if form)

    return bits


def input_prior(lexicon: Lexicon) -> Prior:
    """A new word may have segments that the table lacked, so a stem is not a `Text`."""
    inflection_class = Choice(("", *CLASSES), lambda name: CLASS_BITS * bool(name))
    return Prior(Stem(Opaque(Costs(lexicon.own).text_bits), inflection_class))  # type: ignore[arg-type]
