"""The description length of a word list: the hooks for its programs, their meaning, the noise and the hidden inputs.

A word's hidden input is its `Parse` into a root and affixes. A program has two parts. A `WordGrammar` lists the affixes
and stems, and so prices a parse. A program of the `extended` grammar supplies the sound rules that pronounce it.
`Opaque` tells the core that a value is priced here, and is found by the domain's own search.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from upsynth import Denotation, Grammar, NoiseModel, Opaque, Prior, Rule, Sketch
from upsynth_morph.extended import objective as extended
from upsynth_morph.extended.denotation import Paradigm
from upsynth_morph.extended.grammar import grammar_of
from upsynth_morph.extended.saved import Stem
from upsynth_morph.lexicon import Lexicon
from upsynth_morph.recent import remembering_last
from upsynth_morph.word_lists.code import WordCode
from upsynth_morph.word_lists.saved import Parse, WordGrammar

TOP_RULE = "word list"


class Word(NamedTuple):
    """A program's output: the pronunciation of a parse, and the bits of that parse under the program."""

    paradigm: Paradigm
    bits: float


def sketch(lexicon: Lexicon) -> Sketch:
    words = Opaque(lambda grammar: WordCode(lexicon.own, grammar).grammar_bits())
    grammar = Grammar(words=Rule(TOP_RULE, words, "program"), **grammar_of(lexicon.own).productions)
    return Sketch(grammar, name="word list", concrete_only=True)


def meanings(lexicon: Lexicon) -> Denotation:
    code_of = remembering_last(partial(WordCode, lexicon.own))

    def word(parse: Parse, grammar: WordGrammar, pronounce: Callable[[Stem], Paradigm]) -> Word:
        return Word(pronounce(Stem(parse.whole)), code_of(grammar).parse_bits(parse))

    return {TOP_RULE: word, **extended.meanings(lexicon)}


def noise_model(lexicon: Lexicon) -> NoiseModel:
    """A word that differs from its pronounced parse pays for the edits, as a form in a table does."""
    edits = extended.noise_model(lexicon)
    return lambda lexeme, word: edits(lexeme, word.paradigm)


def input_prior(lexicon: Lexicon) -> Prior:
    """A parse has no cost of its own. All its bits depend on the program, so they come with the program's output."""
    return Prior(Opaque(), drawn=lambda _, word: word.bits)
