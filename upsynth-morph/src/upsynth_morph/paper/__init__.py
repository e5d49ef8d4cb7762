"""`grammar=paper`: a hidden stem, and in each column a suffix chosen by the stem's last sound (supplement 3)."""

from upsynth_morph.paper.columns import Columns, own_context
from upsynth_morph.paper.guessing import propose
from upsynth_morph.paper.inflector import PaperInflector as inflector
from upsynth_morph.paper.objective import input_prior, meanings, noise_model, sketch
from upsynth_morph.paper.stems import infer

__all__ = [
    "TYPES",
    "infer",
    "inflector",
    "input_prior",
    "meanings",
    "noise_model",
    "own_context",
    "propose",
    "sketch",
]

TYPES = (Columns,)
