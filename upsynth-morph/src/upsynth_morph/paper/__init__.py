"""`grammar=paper`: a hidden stem, and in each column a suffix chosen by the stem's last sound (supplement 3)."""

from upsynth_morph.paper.columns import Columns, own_context
from upsynth_morph.paper.inflector import SuffixRules as inflector
from upsynth_morph.paper.objective import denotation, input_prior, noise_model, sketch

__all__ = ["TYPES", "denotation", "inflector", "input_prior", "noise_model", "own_context", "sketch"]

TYPES = (Columns,)
