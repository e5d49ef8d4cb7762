"""What a grammar offers to the rest of the domain. Each value of the setting `grammar` names a package that does."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from random import Random
from typing import Any, NamedTuple, Protocol

from upsynth import Dataset, Denotation, Model, Node, NoiseModel, Objective, Prior, Proposal, Settings, Sketch
from upsynth_morph.lexicon import Form, Lexeme, Lexicon, Morph
from upsynth_morph.recent import remembering_last

GRAMMARS = ("extended", "paper")
"""The first is the default."""


class Guess(NamedTuple):
    """A form for an empty cell. `source` says where it comes from, if not from the model's rules."""

    form: Form
    probability: float
    source: str = ""


class Step(NamedTuple):
    """A stage of a derivation, and the rule that led to it."""

    form: str
    rule: str


class Inflector(Protocol):
    """A learned program, ready for use. `hidden` is a lexeme's hidden input."""

    def program_text(self) -> str:
        """The rules as a linguist would write them."""

    def stem_text(self, hidden: Any) -> str: ...

    def analyse(self, lexeme: Lexeme) -> Any:
        """The hidden input of a lexeme, which may have segments and tags that the model never saw, or no forms."""

    def morphs(self, lexeme: Lexeme, hidden: Any, tag: str) -> Sequence[Morph]:
        """What the rules give for a cell, cut up. The cell is an exception if these do not spell its form."""

    def exceptions(self) -> Iterable[tuple[int, str, Form]]:
        """Among the learned forms: the lexeme's number, the tag, and the form that the rules give."""

    def validation(self) -> Sequence[tuple[int, int]]:
        """For each fold of a cross-validation that was run, the forms that were right and those held out."""

    def steps(self, lexeme: Lexeme, hidden: Any, tag: str) -> Sequence[Step]:
        """From the stem to what the rules give for a cell."""

    def guesses(self, lexeme: Lexeme, tags: Sequence[str]) -> Mapping[str, Sequence[Guess]]:
        """For empty cells, also of tags never seen, the chosen form first. Leaves out those that it cannot guess."""

    def sample(self, rng: Random) -> Lexeme: ...


class Analysis(Protocol):
    """A grammar's package."""

    @property
    def TYPES(self) -> Sequence[type]:
        """Its classes that a saved model may hold."""

    def own_context(self, dataset: Dataset, lexicon: Lexicon, settings: Settings) -> Any:
        """What to keep as `Lexicon.own`."""

    def sketch(self, lexicon: Lexicon) -> Sketch: ...

    def denotation(self, lexicon: Lexicon) -> Denotation: ...

    def noise_model(self, lexicon: Lexicon) -> NoiseModel: ...

    def input_prior(self, lexicon: Lexicon) -> Prior: ...

    def inflector(self, model: Model) -> Inflector: ...

    def propose(
        self, objective: Objective, lexemes: Sequence[Lexeme], seconds: float, seed: int, lane: int, lanes: int
    ) -> Iterable[Proposal]: ...

    def infer(self, objective: Objective, program: Node, lexeme: Lexeme) -> Iterable[Any]: ...


def package(grammar: str) -> Any:
    if grammar not in GRAMMARS:  # The name may come from a model file.
        raise ValueError(f"there is no grammar {grammar!r}")
    return import_module(f"upsynth_morph.{grammar}")


def analysis(settings: Settings) -> Analysis:
    chosen: Analysis = package(settings["grammar"])
    return chosen


@remembering_last
def inflector(model: Model) -> Inflector:
    return analysis(model.settings).inflector(model)
