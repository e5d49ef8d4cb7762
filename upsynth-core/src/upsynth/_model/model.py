"""A learned model."""

from __future__ import annotations

import html
import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

from attrs import evolve, field, frozen

import upsynth
from upsynth._data.datasets import Observation
from upsynth._domain.answers import Details
from upsynth._domain.domain import Domain
from upsynth._language.programs import Node
from upsynth._objective.bits import Bits
from upsynth._objective.description_length import Objective, Settings
from upsynth._scheduling.findings import Progress, Stopped


@frozen
class Alternative:
    """One of the shortest programs found. `weight` is its share of their probability, which is 2 ** -bits."""

    program: Node
    inputs: tuple[Any, ...] = field(repr=False)
    sketch: str
    bits: Bits
    text: str = ""
    weight: float = 0.0


def weighted(alternatives: Iterable[Alternative]) -> tuple[Alternative, ...]:
    """Returns the alternatives that have finite bits, shortest first, each with its weight."""
    possible = [alternative for alternative in alternatives if alternative.bits.total < math.inf]
    possible.sort(key=lambda alternative: round(alternative.bits.total, 6))
    odds = [2 ** (possible[0].bits.total - alternative.bits.total) for alternative in possible]
    return tuple(evolve(other, weight=share / sum(odds)) for other, share in zip(possible, odds, strict=True))


@frozen(repr=False)
class Model:
    """A program, an input for each observation, and how they were found. Prints as `upsynth show` does."""

    domain: Domain = field(eq=False)
    settings: Settings
    context: Any
    sketch: str
    program: Node
    observations: tuple[Observation, ...]
    inputs: tuple[Any, ...]
    bits: Bits
    lower_bound: float | None
    status: Literal["optimal", "best-found"]
    engine: str
    seed: int
    seconds: float
    history: tuple[Progress, ...]
    notes: tuple[str, ...]
    trace: Any
    versions: Mapping[str, str]
    stopped: Stopped | None = None
    """None, as is `route`, for a file of format 1."""
    route: str | None = None
    alternatives: tuple[Alternative, ...] = ()
    """Empty unless `learn` was given a `top` above 1."""
    fingerprint: str | None = field(default=None, eq=False)
    """A digest of the code and the variables that the hooks had when the bound was proven."""
    programs_tried: int = 0
    """By the general search. A compiled route tries none one by one."""
    runs: int = 0
    """How often the general search scored a program on one input."""

    def with_alternatives(self, alternatives: Iterable[Alternative]) -> Model:
        """Returns the model with these alternatives, after giving each its text and its weight."""
        with_texts = []
        for other in alternatives:
            as_model = evolve(self, sketch=other.sketch, program=other.program, inputs=other.inputs, bits=other.bits)
            with_texts.append(Alternative(other.program, other.inputs, other.sketch, other.bits, as_model.text))
        return evolve(self, alternatives=weighted(with_texts))

    @cached_property
    def objective(self) -> Objective:
        return self.domain.objective(self.settings, self.context, self.sketch)

    @cached_property
    def text(self) -> str:
        """The program as a person would write it."""
        return str(self.domain.call("upsynth_show", model=self) or self.objective.sketch.grammar.show(self.program))

    @cached_property
    def details(self) -> Details:
        details: Details = self.domain.call("upsynth_details", model=self) or Details()
        return details

    def shown_as(self, text: str, details: Details) -> Model:
        """Returns the model with its `text` and `details` already known, so that the hooks are not asked for them."""
        known = evolve(self)
        object.__setattr__(known, "text", text)
        object.__setattr__(known, "details", details)
        return known

    def __repr__(self) -> str:
        return f"<Model {self.domain.name}: {self.bits.total:.2f} bits, {self.status}>"

    def __str__(self) -> str:
        return upsynth.show(self)

    def _repr_html_(self) -> str:
        return framed(upsynth.report(self))


def framed(page: str) -> str:
    """Returns an HTML page inside an iframe, so that it and a notebook do not affect each other's styles."""
    style = "width:100%;height:40em;border:0;resize:vertical"
    return f'<iframe title="upsynth" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'
