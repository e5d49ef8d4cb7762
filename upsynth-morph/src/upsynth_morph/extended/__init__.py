"""`grammar=extended`: a hidden stem, affixes that stack by feature, and ordered sound rules."""

from upsynth_morph.extended.inflector import Rules as inflector
from upsynth_morph.extended.inventory import inventory_of as own_context
from upsynth_morph.extended.objective import denotation, input_prior, noise_model, sketch
from upsynth_morph.extended.saved import Findings, Inventory, Matrix, Place, SavedHabits, Stem
from upsynth_morph.extended.search.proposals import infer, propose

__all__ = [
    "TYPES",
    "denotation",
    "infer",
    "inflector",
    "input_prior",
    "noise_model",
    "own_context",
    "propose",
    "sketch",
]

TYPES = (Findings, Inventory, Matrix, Place, SavedHabits, Stem)
