"""The test case that `upsynth check` passes to each of its checks: a domain with a few observations.

A domain is a plugin, and the checks test its hooks. The case calls each hook when it is first needed, and keeps the
result for later checks. Inside `blaming(hook)`, any exception becomes a DomainError that names that hook.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from attrs import field, frozen

from upsynth._data.datasets import Dataset
from upsynth._domain.blame import blaming
from upsynth._domain.domain import Domain
from upsynth._errors import NoProgramError
from upsynth._language.grammar import Sketch
from upsynth._model.learning import learn
from upsynth._model.model import Model
from upsynth._objective.description_length import Objective, Settings


class UndecidedError(Exception):
    """A check found no fault, but could not finish."""


class NotApplicableError(Exception):
    """A check does not apply to this domain."""


@frozen(eq=False)
class Case:
    """A domain with some data. Each solve and each round of sampling may take `seconds`."""

    domain: Domain
    dataset: Dataset
    settings: Settings
    seconds: float
    jobs: int | None
    seed: int
    obstacles: list[str] = field(factory=list)
    """Why the hooks cannot run on terms, which are a solver's symbolic values. The check `meaning` fills it in."""

    @cached_property
    def context(self) -> Any:
        """What the hooks know of the data as a whole, such as its alphabet."""
        with blaming("upsynth_context"):
            return self.domain.call("upsynth_context", dataset=self.dataset, settings=self.settings)

    @cached_property
    def sketches(self) -> list[Sketch]:
        """The domain's grammars, each with bounds on its programs."""
        with blaming("upsynth_grammar"):
            return self.domain.sketches(self.settings, self.context)

    @cached_property
    def objectives(self) -> list[Objective]:
        """For each sketch, the description length that learning would minimise."""
        with blaming("upsynth_denotation"):
            return [self.domain.objective(self.settings, self.context, sketch) for sketch in self.sketches]

    @property
    def values(self) -> Sequence[Any]:
        return [observation.value for observation in self.dataset.observations]

    @cached_property
    def learned(self) -> Model | NoProgramError:
        """The result of learning with the `auto` engine, which several checks share."""
        return self.solve("auto")

    def solve(self, engine: str, *overrides: Any) -> Model | NoProgramError:
        """Learns from the case with one engine. If no program is found, it returns the error and does not raise it."""
        options: dict[str, Any] = {
            "timeout": self.seconds,
            "jobs": self.jobs,
            "seed": self.seed,
            "overrides": overrides,
        }
        with blaming(f"the domain, under the {engine} engine"):
            try:
                return learn(self.domain, self.dataset, settings=self.settings, engine=engine, programs=1, **options)
            except NoProgramError as error:
                return error


Check = Callable[[Case], str]
"""Returns a sentence on what holds, or raises `DomainError` with the hook at fault and the fix."""
