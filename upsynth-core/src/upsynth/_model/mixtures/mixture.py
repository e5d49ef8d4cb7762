"""A learned mixture of programs, and its description length.

Each observation is assigned to one program. The total is a two-part code: the bits of each program with its own
observations, plus those of the mixing proportions (the shares), plus those that name each observation's program.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from attrs import evolve, fields_dict, frozen

import upsynth
from upsynth._data.datasets import Dataset, Observation
from upsynth._domain.domain import Domain
from upsynth._errors import InputError
from upsynth._model.model import Model, framed
from upsynth._objective.bits import Bits
from upsynth._objective.counts import total_count
from upsynth._objective.description_length import Settings
from upsynth._scheduling.findings import Stopped


def assignment_bits(sizes: Collection[float]) -> float:
    """Returns the bits that say which group each observation is in: -log2 of its group's share, for each."""
    total = sum(sizes)
    return math.fsum(size * math.log2(total / size) for size in sizes)


def structure_bits(sizes: Collection[float]) -> float:
    """Returns the bits of the number of groups and their shares. A single group costs nothing.

    Each further group costs one bit to announce, and half of log2(observations) for its share, as in BIC.
    """
    return (len(sizes) - 1) * (1 + math.log2(sum(sizes)) / 2)


@frozen(repr=False)
class Mixture:
    """Several programs, and the observations that each explains. Prints as `upsynth show` does.

    `components` has a model for each program, largest first. `strays` has a model for each observation that is cheapest
    with a program of its own. Such a program generalises nothing, so its observation counts as unexplained, although
    its bits are in the total. `groups` has each observation's index in `components + strays`, or None if no program
    was found for it.
    """

    components: tuple[Model, ...]
    strays: tuple[Model, ...]
    observations: tuple[Observation, ...]
    groups: tuple[int | None, ...]
    seconds: float
    stopped: Stopped
    notes: tuple[str, ...] = ()
    programs_tried: int = 0

    status: ClassVar[str] = "best-found"
    """The search tries only some of the ways to divide the data, so it proves nothing."""
    lower_bound: ClassVar[None] = None
    route: ClassVar[str] = "mixture"

    @property
    def domain(self) -> Domain:
        return self.components[0].domain

    @property
    def settings(self) -> Settings:
        return self.components[0].settings

    @property
    def versions(self) -> Mapping[str, str]:
        return self.components[0].versions

    @cached_property
    def assignments(self) -> tuple[int | None, ...]:
        """For each observation, the index of its component, or None if none explains it."""
        count = len(self.components)
        return tuple(group if group is not None and group < count else None for group in self.groups)

    @cached_property
    def unexplained(self) -> tuple[Observation, ...]:
        pairs = zip(self.observations, self.assignments, strict=True)
        return tuple(observation for observation, component in pairs if component is None)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The number of each component's observations, by their counts."""
        return tuple(total_count(component.observations) for component in self.components)

    @cached_property
    def shares(self) -> tuple[float, ...]:
        """Each component's share of the observations that the components explain."""
        explained = sum(self.sizes)
        return tuple(size / explained for size in self.sizes)

    @cached_property
    def bits(self) -> Bits:
        """The sum over all programs. The shares count as program, and the choice of a program as input."""
        models = (*self.components, *self.strays)
        sizes = [*self.sizes, *(total_count(stray.observations) for stray in self.strays)]
        return Bits(
            math.fsum(model.bits.program for model in models) + structure_bits(sizes),
            math.fsum(model.bits.inputs for model in models) + assignment_bits(sizes),
            math.fsum(model.bits.noise for model in models),
        )

    @cached_property
    def text(self) -> str:
        """Each program, after its index and the number of its observations."""
        heads = [f"[{index}] {size:,} x " for index, size in enumerate(self.sizes)]
        width = max(map(len, heads))
        return "\n".join(
            head.ljust(width) + model.text.replace("\n", "\n" + " " * width)
            for head, model in zip(heads, self.components, strict=True)
        )

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Gives a clear error to code that was written for one program, such as a domain's own command."""
            if name in fields_dict(Model) or name in ("objective", "details"):
                raise _NotOneProgramError("this needs a model of one program, and not a mixture; use --programs 1")
            raise AttributeError(name)

    def __repr__(self) -> str:
        return f"<Mixture {self.domain.name}: {len(self.components)} programs, {self.bits.total:.2f} bits>"

    def __str__(self) -> str:
        return upsynth.show(self)

    def _repr_html_(self) -> str:
        return framed(upsynth.report(self))


class _NotOneProgramError(InputError, AttributeError):
    """A mixture was asked for what only a model of one program has."""


def mixture_of(
    dataset: Dataset,
    parts: Sequence[tuple[Sequence[int], Model]],
    *,
    separate_strays: bool,
    notes: Sequence[str] = (),
    **facts: Any,
) -> Mixture:
    """Returns the mixture of `parts`, each of which is some observations' positions, in order, and their model.

    With `separate_strays`, a part that was observed only once is a stray, unless all of them were. `facts` are the
    other fields of `Mixture`, such as `seconds`.
    """

    def largest_then_earliest(part: tuple[Sequence[int], Model]) -> tuple[int, int]:
        members, model = part
        return -total_count(model.observations), members[0]

    parts = sorted(parts, key=largest_then_earliest)
    groups: list[int | None] = [None] * len(dataset.observations)
    for index, (members, _) in enumerate(parts):
        for member in members:
            groups[member] = index
    if missing := groups.count(None):
        notes = [f"No program was found for {missing:,} of the observations. The bits leave them out.", *notes]
    models = tuple(evolve(model, status="best-found", lower_bound=None, notes=()) for _, model in parts)
    repeated = [model for model in models if total_count(model.observations) > 1]
    count = len(repeated) if separate_strays and repeated else len(models)
    return Mixture(
        models[:count], models[count:], dataset.observations, tuple(groups), notes=(*dataset.notes, *notes), **facts
    )
