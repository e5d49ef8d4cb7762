"""The result of learning: a program, each observation's hidden input, and their description length in bits.

The program comes from a sketch, which is a domain's grammar with bounds on its programs. A model may also hold
alternatives: other short programs, each with a different behaviour, which together approximate the posterior.
"""

from __future__ import annotations

import html
import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from attrs import evolve, field, frozen

import upsynth
from upsynth._data.datasets import Observation
from upsynth._domain.answers import Details
from upsynth._domain.domain import Domain
from upsynth._language.programs import Node
from upsynth._objective.bits import Bits
from upsynth._objective.description_length import Objective, Settings
from upsynth._scheduling.findings import Progress, Stopped

if TYPE_CHECKING:
    from upsynth._engines.inference import Inference


class Equivalent(NamedTuple):
    """A further program that behaves as an alternative does, and the total bits of its description."""

    program: Node
    sketch: str
    total: float


@frozen
class Alternative:
    """The shortest program found that has one behaviour.

    `equivalents` are the other programs found with that behaviour. A program's probability is proportional to
    2 ** -bits. `weight` is the sum over this program and its equivalents, as a share of that of all the alternatives.
    """

    program: Node
    inputs: tuple[Any, ...] = field(repr=False)
    sketch: str
    bits: Bits
    text: str = ""
    weight: float = 0.0
    equivalents: tuple[Equivalent, ...] = field(default=(), repr=False)

    def odds(self, total: float) -> float:
        """Returns the probability of the program and its equivalents, relative to a description of `total` bits."""
        return math.fsum(2 ** (total - own) for own in [self.bits.total, *(other.total for other in self.equivalents)])


def weighted(alternatives: Iterable[Alternative]) -> tuple[Alternative, ...]:
    """Returns the alternatives that have finite bits, shortest first, each with its weight."""
    possible = [alternative for alternative in alternatives if alternative.bits.total < math.inf]
    possible.sort(key=lambda alternative: round(alternative.bits.total, 6))  # Rounding errors must not reorder a tie.
    odds = [alternative.odds(possible[0].bits.total) for alternative in possible]
    all_odds = math.fsum(odds)
    return tuple(evolve(other, weight=share / all_odds) for other, share in zip(possible, odds, strict=True))


@frozen(repr=False)
class Model:
    """A program, an input for each observation, and how they were found. Prints as `upsynth show` does."""

    domain: Domain = field(eq=False)
    settings: Settings
    context: Any
    """What the domain's hooks know of the data as a whole, such as its alphabet."""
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
    """Whatever the domain's own search recorded of its progress."""
    versions: Mapping[str, str]
    stopped: Stopped | None = None
    """Why the search ended. None, as is `route`, for a file of format 1."""
    route: str | None = None
    """The method that proved or found the program, such as "table" or "search"."""
    alternatives: tuple[Alternative, ...] = ()
    """Empty unless `learn` was given a `top` above 1."""
    coverage: float | None = None
    """A proven lower bound on the alternatives' share of the posterior. None if they are only those that were met."""
    fingerprint: str | None = field(default=None, eq=False)
    """A digest of the code and the variables that the hooks had when the bound was proven."""
    programs_tried: int = 0
    """How many programs the general search tried. A solver does not try them one by one, and adds nothing."""
    runs: int = 0
    """How often the general search scored a program on one input."""
    is_mixture_of_one: bool = False
    """Whether `programs=1` was asked for, so that `--json` has the keys of a mixture too."""

    def with_alternatives(self, alternatives: Iterable[Alternative]) -> Model:
        """Returns the model with these alternatives, after giving each its text and its weight."""
        with_texts = []
        for other in alternatives:
            with_texts.append(evolve(other, text=self._with_program(other, other.sketch, other.program).text))
        return evolve(self, alternatives=weighted(with_texts))

    def posterior(self) -> list[tuple[Model, float]]:
        """Returns a model for each program to average over, with -log2 of its probability. Without `top`, there is one.

        Equivalent programs are listed apart, since they may differ on inputs on which they were not compared. Each has
        the inputs and the bits of its alternative.
        """
        if not self.alternatives:
            return [(self, 0.0)]
        least = self.alternatives[0].bits.total
        evidence_bits = least - math.log2(math.fsum(alternative.odds(least) for alternative in self.alternatives))
        return [
            (self._with_program(other, sketch, program), total - evidence_bits)
            for other in self.alternatives
            for program, sketch, total in [(other.program, other.sketch, other.bits.total), *other.equivalents]
        ]

    def _with_program(self, alternative: Alternative, sketch: str, program: Node) -> Model:
        model = evolve(self, sketch=sketch, program=program, inputs=alternative.inputs, bits=alternative.bits)
        object.__setattr__(model, "objective", self.objective_of(sketch))  # Fills the cached property.
        return model

    @cached_property
    def objective_of(self) -> Callable[[str], Objective]:
        """A function from a sketch's name to its objective, which asks the hooks only once for each."""
        return cache(partial(self.domain.objective, self.settings, self.context))

    @cached_property
    def objective(self) -> Objective:
        """The description length that was minimised, which can run and score any program of the sketch."""
        return self.objective_of(self.sketch)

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


def inference_of(model: Model, seeks_rare_traces: bool = True) -> Inference:
    """Returns a function from an observed value to its best hidden input under the model's program, and their bits.

    With `seeks_rare_traces`, it also looks for very unlikely random choices by which the program gives the value.
    """
    from upsynth._engines.inference import Inference  # This loads every engine, which only workers need otherwise.

    known = [(seen.value, hidden) for seen, hidden in zip(model.observations, model.inputs, strict=True)]
    is_searched = "search" in (model.route, model.engine)
    return Inference(model.domain, model.objective, model.program, is_searched, known, seeks_rare_traces)


def framed(page: str) -> str:
    """Returns an HTML page inside an iframe, so that it and a notebook do not affect each other's styles."""
    style = "width:100%;height:40em;border:0;resize:vertical"
    return f'<iframe title="upsynth" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'
