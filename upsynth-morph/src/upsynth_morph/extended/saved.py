"""The classes in a saved model of the extended grammar. Their names and fields are part of the file format.

A model has a `SegmentInventory` of its table's *segments* (letters or speech sounds) and *tags* (names of inflections,
such as V;PST), a program whose rules refer to `Place`s in a word, and a `Stem` for each word. `PredictorParts` holds
what helps to inflect new words, but lies outside the description length.
"""

from __future__ import annotations

from base64 import b64decode
from functools import cached_property
from typing import NamedTuple

from attrs import frozen

from upsynth import Node
from upsynth_morph.lexicon import Form, Lexeme
from upsynth_morph.tags import feature_list, features


@frozen
class RuleFile:
    """The file that the setting `rules` names. A model keeps its text, so it opens without the file."""

    path: str
    text: str
    baseline: float | None = None
    """The bits of the model that the file was exported from, if that was learned from the same table."""


@frozen(cache_hash=True)
class SegmentInventory:
    """What the grammar knows about a table before any rule is learned."""

    sounds: str
    """The value of the setting `sounds`."""
    segments: tuple[str, ...]
    vowels: tuple[str, ...]
    harmony: tuple[tuple[str, ...], ...]
    """Two sets of vowels that seldom share a word. Empty if the table shows no vowel harmony."""
    tags: tuple[str, ...]
    longest: int
    """The number of segments in the longest form."""
    vowels_before: tuple[float, ...] = ()
    """The share of vowels among the segments that precede a consonant, and among those that precede a vowel."""
    onsets: tuple[Form, ...] = ()
    """What may stand between a stress mark and its vowel. Empty unless stress is read as a feature of vowels."""
    stems: tuple[tuple[Lexeme, Form], ...] = ()
    """The stems that the user fixed."""
    affixes: tuple[tuple[str, str, Form], ...] = ()
    """The affixes that the user fixed, each as a tag, "suffix" or "prefix", and segments."""
    prefix_blocks_harmony: bool = False
    """Whether a rule that looks left for a vowel stops at a prefix, which in spelling may be a word of its own."""
    tag_separator: str | None = None
    """The one symbol that separates a tag's features. None allows all those of `upsynth_morph.tags`."""
    digraphs: tuple[Form, ...] = ()
    """The sequences of letters that the user declared to be one segment each, longest first."""
    rules: RuleFile | None = None
    classes_follow_shape: bool = True
    """Whether a new word's inflection class is predicted from its shape."""
    prosody_keeps_vowel: bool = True
    """Whether a change of tone or stress always keeps the vowel. If not, a͡ɪ may become ˈa, which has its features."""

    @cached_property
    def features(self) -> tuple[str, ...]:
        """Every feature of every tag, in the order in which they first appear."""
        by_tag = (tag.split(self.tag_separator) if self.tag_separator else feature_list(tag) for tag in self.tags)
        return tuple(dict.fromkeys(feature for tag_features in by_tag for feature in tag_features))

    def features_of(self, tag: str) -> frozenset[str]:
        return frozenset(tag.split(self.tag_separator)) if self.tag_separator else features(tag)


class Stem(NamedTuple):
    """A lexeme's hidden input."""

    segments: Form
    """The underlying form."""
    inflection_class: str = ""
    """A letter such as "A", or nothing for the regular class."""
    ending: int = 0
    """Which of the program's lemma endings the lemma has, counted from 1, or 0 for none."""


class Place(NamedTuple):
    """A position that a rule refers to: the `n`th member of a `tier`, counted from `origin`.

    The tier is "segment", "vowel", "consonant", "boundary" or the like. An affix counts from the stem's "start" or
    "end", or from the "edge" that it attaches to. A sound rule counts to the "left" or "right" of its "target".
    """

    origin: str
    tier: str
    n: int


Indicator = tuple[int, str | int]
"""A binary input of a neural transducer: the number of a feature template, and a value of that template."""


class QuantizedMatrix(NamedTuple):
    """A matrix whose entries are multiples of `unit`. `units` has the multiples by row, as signed bytes in base64."""

    rows: int
    unit: float
    units: str


@frozen
class SavedTransducer:
    """A trained neural transducer, with the names of its inputs and outputs."""

    direction: int
    """1 if it writes a form from left to right, and -1 if from right to left."""
    training_size: int
    """The number of forms that it was trained on."""
    indicators: tuple[Indicator, ...]
    features: tuple[str, ...]
    actions: tuple[str, ...]
    weights: tuple[QuantizedMatrix, ...]

    def __attrs_post_init__(self) -> None:
        """A damaged file is found out when it is opened, although the weights are only unpacked when they are used."""
        sizes = len(self.indicators) + 1, len(self.features), len(self.actions)
        for matrix, size in zip(self.weights, sizes, strict=True):
            if len(b64decode(matrix.units)) != size * self.weights[-1].rows:
                raise ValueError("a network's weights do not match its inputs and outputs")


class PredictorParts(NamedTuple):
    """What one worker contributes to predicting new words. A model's trace maps each worker's lane to its parts."""

    rivals: tuple[tuple[float, Node], ...] = ()
    """Other programs that the search found, each with its bits of program and noise."""
    transducers: tuple[SavedTransducer, ...] = ()
    folds: tuple[tuple[int, int], ...] = ()
    """For each fold of a cross-validation, the number of forms that were right, and the number held out."""
    rules_only: bool = False
    """Whether the program's form for the best stem is always chosen, with no vote by analogy."""
    work: int = 0
    """The work that this worker's search did, in derivations. It is only for benchmarks."""
    ensemble_weight: float = 1.0
    """How much the rivals and transducers count, from 0 to 1. The rest goes to the program and analogy alone."""


TYPES = (Place, PredictorParts, QuantizedMatrix, RuleFile, SavedTransducer, SegmentInventory, Stem)
