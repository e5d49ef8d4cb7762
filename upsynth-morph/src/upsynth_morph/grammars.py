"""The interface between the domain and its grammars.

Each value of the setting `grammar` names a subpackage. A word list is learned by a third, which builds on `extended`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from random import Random
from typing import Any, NamedTuple, Protocol

from upsynth import (
    Dataset,
    Denotation,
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
_WORD_LISTS = "word_lists"
NO_TAGS = "a model of a word list knows no tags, so it can segment and derive words, but not inflect or analyse them"


class Guess(NamedTuple):
    """A form for an empty cell. `source` says where it comes from, and is empty if the model's rules give it."""

    form: Form
    probability: float
    source: str = ""


class Step(NamedTuple):
    """A stage of a derivation, and the rule that led to it."""

    form: str
    rule: str


class Reading(NamedTuple):
    """A tag and a hidden input from which the rules give some form. `bits` is the cost of that input as a new word."""

    tag: str
    hidden: Any
    lemma: Form
    bits: float


class Inflector(Protocol):
    """A learned model, ready for use. `hidden` is always a lexeme's hidden input, that is, its stem."""

    def program_text(self) -> str:
        """Returns the rules as a linguist would write them."""

    def stem_text(self, hidden: Any) -> str: ...

    def analyse(self, lexeme: Lexeme) -> Any:
        """Returns a lexeme's hidden input. The lexeme may have new segments and tags, or no forms at all."""

    def morphs(self, lexeme: Lexeme, hidden: Any, tag: str) -> Sequence[Morph]:
        """Returns what the rules give for a cell, cut into morphs. For an exception, these do not spell its form."""

    def exceptions(self) -> Iterable[tuple[int, str, Form]]:
        """Yields each learned form that is an exception: its lexeme's number, its tag, and what the rules give."""

    def validation(self) -> Sequence[tuple[int, int]]:
        """Returns, for each fold of a cross-validation, the number of forms that were right and the number held out."""

    def steps(self, lexeme: Lexeme, hidden: Any, tag: str) -> Sequence[Step]:
        """Returns the derivation from the stem to what the rules give for a cell."""

    def guesses(self, lexeme: Lexeme, tags: Sequence[str]) -> Mapping[str, Sequence[Guess]]:
        """Returns the possible forms of empty cells, the chosen one first. It leaves out cells that it cannot fill."""

    def readings(self, form: Form) -> Iterable[Reading]:
        """Yields the ways in which the rules give a form."""

    def sample(self, rng: Random) -> Lexeme: ...


class GrammarPackage(Protocol):
    """What a grammar's subpackage exports. Most names answer the hook of a similar name in `plugin`."""

    @property
    def TYPES(self) -> Sequence[type]:
        """The package's classes that a saved model may hold."""

    def own_context(self, dataset: Dataset, lexicon: Lexicon, settings: Settings) -> Any:
        """Returns the value for `Lexicon.own`."""

    def sketch(self, lexicon: Lexicon) -> Sketch: ...

    def meanings(self, lexicon: Lexicon) -> Denotation: ...

    def noise_model(self, lexicon: Lexicon) -> NoiseModel: ...

    def input_prior(self, lexicon: Lexicon) -> Prior: ...

    def inflector(self, model: Model) -> Inflector: ...

    def propose(
        self, objective: Objective, lexemes: Sequence[Lexeme], budget: TimeBudget, seed: int, lane: int
    ) -> Iterable[Proposal]: ...

    def infer(self, objective: Objective, program: Node, lexeme: Lexeme) -> Iterable[Any]: ...


def package(settings: Settings, lexicon: Lexicon) -> GrammarPackage:
    """The subpackage that learns this data. Raises ValueError for an unknown grammar, which a model file may name."""
    if settings["grammar"] not in GRAMMARS:
        raise ValueError(f"there is no grammar {settings['grammar']!r}")
    return _imported(_WORD_LISTS if lexicon.layout == WORD_LIST else settings["grammar"])


def saved_types() -> list[type]:
    return [kind for name in (*GRAMMARS, _WORD_LISTS) for kind in _imported(name).TYPES]


def _imported(name: str) -> GrammarPackage:
    module: Any = import_module(f"upsynth_morph.{name}")
    return module  # type: ignore[no-any-return]


@remembering_last
def inflector(model: Model) -> Inflector:
    return package(model.settings, model.context).inflector(model)
