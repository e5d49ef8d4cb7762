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
    """Those that are possible, shortest first, each with its weight."""
    kept = sorted(
        (each for each in alternatives if each.bits.total < math.inf), key=lambda each: round(each.bits.total, 6)
    )
    odds = [2 ** (kept[0].bits.total - each.bits.total) for each in kept]
    return tuple(evolve(each, weight=share / sum(odds)) for each, share in zip(kept, odds, strict=True))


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
        texts = (
            evolve(self, sketch=each.sketch, program=each.program, inputs=each.inputs, bits=each.bits)
            for each in alternatives
        )
        found = (Alternative(each.program, each.inputs, each.sketch, each.bits, each.text) for each in texts)
        return evolve(self, alternatives=weighted(found))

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
        """The model, with what its hooks are known to print."""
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
    """A page in a frame, so that it and a notebook leave each other's styles alone."""
    style = "width:100%;height:40em;border:0;resize:vertical"
    return f'<iframe title="upsynth" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'
