"""Learns from words that have no tags: their stems, their affixes, and the allophones among their sounds.

A word is a prefix, a stem and a suffix. The distinct stems are a word list again, so the analysis has layers. Roots,
affixes, sound rules and exceptions cost what they do in `extended`. To these the code adds the choice of a stem and
affixes for each word, which a table gives away by its rows and columns.

| Module | Job |
|---|---|
| `saved` | the classes in a model file |
| `code`, `objective` | the description length |
| `segmentation`, `allophony`, `search` | finding the layers, finding the sound rules, and both together |
| `inflector` | what the commands and reports ask of a learned model |
"""

from upsynth_morph.grammars import GrammarHooks
from upsynth_morph.word_lists.saved import Layer, Parse, WordGrammar

TYPES = (Layer, Parse, WordGrammar)


def hooks() -> GrammarHooks:
    from upsynth_morph.extended.objective import own_context
    from upsynth_morph.word_lists.inflector import WordListInflector
    from upsynth_morph.word_lists.objective import input_prior, meanings, noise_model, sketch
    from upsynth_morph.word_lists.search import infer, propose

    return GrammarHooks(own_context, sketch, meanings, noise_model, input_prior, WordListInflector, propose, infer)
