"""A learned model."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

from attrs import field, frozen

from upsynth._data import Bits, Details, Node, Observation, Progress, Settings
from upsynth._domain import Domain
from upsynth._objective import Objective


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

    def __repr__(self) -> str:
        return f"<Model {self.domain.name}: {self.bits.total:.2f} bits, {self.status}>"

    def __str__(self) -> str:
        from upsynth._showing import show

        return show(self)

    def _repr_html_(self) -> str:
        from upsynth._report.page import embedded

        return embedded(self)
