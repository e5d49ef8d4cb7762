"""`grammar=paper`: a hidden stem, and in each column a suffix chosen by the stem's last sound (supplement 3)."""

from collections.abc import Sequence

from upsynth_morph.lexicon import Lexeme, Lexicon
from upsynth_morph.paper.inflector import SuffixRules as inflector
from upsynth_morph.paper.objective import denotation, input_prior, noise_model, sketch

__all__ = ["TYPES", "denotation", "inflector", "input_prior", "noise_model", "own_context", "sketch"]

TYPES = ()


def own_context(lexemes: Sequence[Lexeme], lexicon: Lexicon) -> str | None:
    """The column that holds the lemma itself, if one does."""
    for column in lexicon.columns:
        same = [each.forms[column] == each.citation for each in lexemes if column in each.forms]
        if sum(same) > len(same) / 2:
            return column
    return None
