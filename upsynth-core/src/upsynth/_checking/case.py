"""What a check is given, and how it reports."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from attrs import frozen

from upsynth._data import Dataset, Settings
from upsynth._domain import Domain
from upsynth._errors import DomainError, NoProgramError, UpsynthError
from upsynth._grammar import Sketch
from upsynth._learning import learn
from upsynth._model import Model
from upsynth._objective import Objective

_CORE = Path(__file__).parents[1]


class UndecidedError(Exception):
    """A check found no fault, but could not finish."""


class NotApplicableError(Exception):
    """A check does not apply to this domain."""


@contextmanager
def blaming(hook: str, unless: type[Exception] = UndecidedError) -> Iterator[None]:
    """Turns any error into a `DomainError` that names a hook: the one that was running, or else `hook`."""
    try:
        yield
    except unless:
        raise
    except Exception as error:
        if isinstance(error, UpsynthError) and "upsynth_" in str(error):
            raise DomainError(str(error)) from error
        frames = [each for each in traceback.extract_tb(error.__traceback__) if _is_authors(each.filename)]
        culprit = next((each.name for each in reversed(frames) if each.name.startswith("upsynth_")), hook)
        place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
        cause = error if isinstance(error, UpsynthError) else f"correct the {type(error).__name__}: {error}"
        raise DomainError(f"{culprit}{place}: {cause}") from error


def _is_authors(filename: str) -> bool:
    path = Path(filename)
    return not path.is_relative_to(_CORE) and "pluggy" not in path.parts and path.name != "contextlib.py"


@frozen(eq=False)
class Case:
    """A domain with some data. Each solve and each round of sampling may take `seconds`."""

    domain: Domain
    dataset: Dataset
    settings: Settings
    seconds: float
    jobs: int | None
    seed: int

    @cached_property
    def context(self) -> Any:
        with blaming("upsynth_context"):
            return self.domain.call("upsynth_context", dataset=self.dataset, settings=self.settings)

    @cached_property
    def sketches(self) -> list[Sketch]:
        with blaming("upsynth_grammar"):
            return self.domain.sketches(self.settings, self.context)

    @cached_property
    def objectives(self) -> list[Objective]:
        with blaming("upsynth_denotation"):
            return [self.domain.objective(self.settings, self.context, sketch) for sketch in self.sketches]

    @property
    def values(self) -> Sequence[Any]:
        return [each.value for each in self.dataset.observations]

    @cached_property
    def learned(self) -> Model | NoProgramError:
        return self.solve("auto")

    def solve(self, engine: str) -> Model | NoProgramError:
        options: dict[str, Any] = {"timeout": self.seconds, "jobs": self.jobs, "seed": self.seed}
        with blaming(f"a hook, under the {engine} engine"):
            try:
                return learn(self.domain, self.dataset, settings=self.settings, engine=engine, **options)
            except NoProgramError as error:
                return error


Check = Callable[[Case], str]
"""Says what holds, or raises `DomainError` with the hook and the fix."""
