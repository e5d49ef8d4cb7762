"""Learn the rules of inflection from a table of word forms."""

from upsynth_morph.inflecting import derive, inflect, segment
from upsynth_morph.lexicon import Lexeme

__all__ = ["Lexeme", "derive", "inflect", "segment"]
