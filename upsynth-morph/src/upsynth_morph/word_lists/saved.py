"""The classes in a saved model of a word list. Their names and fields are part of the file format.

A word is built in layers, each of which adds a prefix and a suffix to a stem, and either affix may be empty. For
example, "teachers" may be the root "teach", with -er from the inner layer and -s from the outer one.
"""

from __future__ import annotations

from typing import NamedTuple

from upsynth_morph.lexicon import Form


class Parse(NamedTuple):
    """A word's hidden input: its root, and the prefix and the suffix that each layer adds, outermost first."""

    root: Form
    affixes: tuple[tuple[Form, Form], ...] = ()

    @property
    def whole(self) -> Form:
        form = self.root
        for prefix, suffix in reversed(self.affixes):
            form = prefix + form + suffix
        return form

    @property
    def stem(self) -> Parse:
        """The parse without its outermost layer."""
        return Parse(self.root, self.affixes[1:])


class Layer(NamedTuple):
    """The parts from which one layer builds its words, each with the number of words that have it."""

    prefixes: tuple[tuple[Form, int], ...]
    suffixes: tuple[tuple[Form, int], ...]
    stems: tuple[tuple[Parse, int], ...]
    """The stems that several words share."""
    lone_stems: int
    """The number of words whose stem no other has. Such a stem is spelled out in the word's own input."""


class WordGrammar(NamedTuple):
    """The layers, outermost first, and the allophones."""

    layers: tuple[Layer, ...] = ()
    allophones: Form = ()
    """The segments that only sound rules produce. No root has them, so every other segment is cheaper."""
