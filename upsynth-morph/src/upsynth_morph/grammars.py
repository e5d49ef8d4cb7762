"""The interface between the morph domain and its three grammars, which are different kinds of inflection rules.

`paper` and `extended` learn from a table of word forms, and the setting `grammar` chooses between them. `word_lists`
learns from words that have no tags. Each is a subpackage that exports `TYPES`, the classes in its saved models, and a
function `hooks`, which imports the rest only when it is needed. Commands use a learned model through an `Inflector`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from random import Random
from typing import Any, NamedTuple, Protocol

from upsynth import (
    Dataset,
    Denotation,
    InputError,
    Model,
    Node,
    NoiseModel,
    Objective,
    Prior,
    Proposal,
    Settings,
    Sketch,
    TimeBudget,
)
from upsynth_morph.lexicon import WORD_LIST, Form, Lexeme, Lexicon, Morph
from upsynth_morph.recent import remembering_last

GRAMMARS = ("extended", "paper")
"""The first is the default."""
NO_TAGS = "a model of a word list knows no tags, so it can segment and derive words, but not inflect or analyse them"


class Guess(NamedTuple):
    """A possible form for an empty cell. `source` says where it comes from, and is empty if the rules give it."""

    form: Form
    probability: float
    source: str = ""


class Step(NamedTuple):
    """A stage of a derivation, and the rule that led to it."""

    form: str
    rule: str


class Reading(NamedTuple):
    """One way to derive a form: a tag and a stem (`hidden`), with that stem's lemma and its bits as a new word."""

    tag: str
    hidden: Any
    lemma: Form
    bits: float


class Inflector(Protocol):
    """A learned model, ready for use. `hidden` is a lexeme's hidden input: its stem, in the grammar's own type."""

    def program_text(self) -> str:
        """Returns the rules as a linguist would write them."""

    def stem_text(self, hidden: Any) -> str: ...

    def analyse(self, lexeme: Lexeme) -> Any:
        """Returns a lexeme's hidden input. The lexeme may have new segments and tags, or no forms at all."""

    def morphs(self, lexeme: Lexeme, hidden: Any, tag: str) -> Sequence[Morph]:
        """Returns what the rules give for a cell, cut into morphs. For an exception, these do not spell its form."""

    def exceptions(self) -> Iterable[tuple[int, str, Form]]:
        """Yields each learned form that is an exception: its lexeme's number, its tag, and what the rules give."""

    def steps(self, lexeme: Lexeme, hidden: Any, tag: str) -> Sequence[Step]:
        """Returns the derivation from the stem to what the rules give for a cell."""

    def guesses(self, lexeme: Lexeme, tags: Sequence[str]) -> Mapping[str, Sequence[Guess]]:
        """Returns the possible forms of empty cells, the chosen one first. It leaves out cells that it cannot fill."""

    def readings(self, form: Form) -> Iterable[Reading]:
        """Yields the ways in which the rules give a form."""

    def sample(self, rng: Random) -> Lexeme: ...


class GrammarHooks(NamedTuple):
    """One grammar's implementation of the domain's hooks. The module `plugin` forwards the core's calls to these."""

    own_context: Callable[[Dataset, Lexicon, Settings], Any]
    """Returns the value for `Lexicon.own`."""
    sketch: Callable[[Lexicon], Sketch]
    meanings: Callable[[Lexicon], Denotation]
    noise_model: Callable[[Lexicon], NoiseModel]
    input_prior: Callable[[Lexicon], Prior]
    inflector: Callable[[Model], Inflector]
    propose: Callable[[Objective, Sequence[Lexeme], TimeBudget, int, int], Iterable[Proposal]]
    """Searches for programs. The two numbers are the seed and the worker's lane."""
    infer: Callable[[Objective, Node, Lexeme], Iterable[Any]]
    """Returns the candidate stems of a lexeme under a program."""


def hooks_for(settings: Settings, lexicon: Lexicon) -> GrammarHooks:
    """Returns the hooks of the grammar that learns this data. Raises ValueError if a model file names no known one."""
    if settings["grammar"] not in GRAMMARS:
        raise ValueError(f"there is no grammar {settings['grammar']!r}")
    return _import_hooks("word_lists" if lexicon.layout == WORD_LIST else settings["grammar"])


@cache
def _import_hooks(subpackage: str) -> GrammarHooks:
    hooks: GrammarHooks = import_module(f"upsynth_morph.{subpackage}").hooks()
    return hooks


def saved_types() -> list[type]:
    return [kind for name in (*GRAMMARS, "word_lists") for kind in import_module(f"upsynth_morph.{name}").TYPES]


@remembering_last
def inflector(model: Model) -> Inflector:
    """Returns a model's inflector. Raises `InputError` if the model is of another domain."""
    if not isinstance(model.context, Lexicon):
        raise InputError(f"the model is of the domain {model.domain.name!r}, not morph")
    return hooks_for(model.settings, model.context).inflector(model)


def learned_stems(model: Model) -> list[tuple[Lexeme, Any]]:
    """Returns each lexeme that the model was learned from, with its hidden input."""
    return [(row.value, hidden) for row, hidden in zip(model.observations, model.inputs, strict=True)]
