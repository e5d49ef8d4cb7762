"""Learn the rules of inflection from a table of word forms."""

from upsynth_morph.analysing import analyse
from upsynth_morph.exporting import export
from upsynth_morph.inflecting import derive, inflect, segment
from upsynth_morph.lexicon import Lexeme

__all__ = ["Lexeme", "analyse", "derive", "export", "inflect", "segment"]
