"""What a grammar offers to the rest of the domain. Each value of the setting `grammar` names a package that does."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from random import Random
from typing import Any, Protocol

from upsynth import Denotation, Model, Node, NoiseModel, Objective, Prior, Proposal, Settings, Sketch
from upsynth_morph.lexicon import Form, Lexeme, Lexicon, Morph

GRAMMARS = ("extended", "paper")
"""The first is the default."""


class Inflector(Protocol):
    """A learned program, ready for use. `hidden` is a lexeme's hidden input."""

    def program_text(self) -> str:
        """The rules as a linguist would write them."""

    def stem_text(self, hidden: Any) -> str: ...

    def analyse(self, lexeme: Lexeme) -> Any:
        """The hidden input of a lexeme, which may have segments and tags that the model never saw, or no forms."""

    def morphs(self, lexeme: Lexeme, hidden: Any, tag: str) -> Sequence[Morph]:
        """What the rules give for a cell, cut up. The cell is an exception if these do not spell its form."""

    def inflect(self, lexeme: Lexeme, tags: Sequence[str]) -> Mapping[str, Form]:
        """The likeliest forms for empty cells, also for tags never seen. Leaves out those that it cannot guess."""

    def sample(self, rng: Random) -> Lexeme: ...


class Analysis(Protocol):
    """A grammar's package."""

    @property
    def TYPES(self) -> Sequence[type]:
        """Its classes that a saved model may hold."""

    def own_context(self, lexemes: Sequence[Lexeme], lexicon: Lexicon) -> Any:
        """What to keep as `Lexicon.own`."""

    def sketch(self, lexicon: Lexicon) -> Sketch: ...

    def denotation(self, lexicon: Lexicon) -> Denotation: ...

    def noise_model(self, lexicon: Lexicon) -> NoiseModel: ...

    def input_prior(self, lexicon: Lexicon) -> Prior: ...

    def inflector(self, model: Model) -> Inflector: ...

    def propose(
        self, objective: Objective, lexemes: Sequence[Lexeme], seconds: float, seed: int
    ) -> Iterable[Proposal]: ...

    def infer(self, objective: Objective, program: Node, lexeme: Lexeme) -> Iterable[Any]: ...


def package(grammar: str) -> Any:
    if grammar not in GRAMMARS:  # The name may come from a model file.
        raise ValueError(f"there is no grammar {grammar!r}")
    return import_module(f"upsynth_morph.{grammar}")


def analysis(settings: Settings) -> Analysis:
    chosen: Analysis = package(settings["grammar"])
    return chosen


def inflector(model: Model) -> Inflector:
    return analysis(model.settings).inflector(model)
