"""One observation's bits as arrays over its inputs: a part that no step affects, and a part for each step."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upsynth._engines.compiling.problem import UnsupportedError
from upsynth._language.holes import Choice, Hole, Integer, Permutation
from upsynth._language.spaces import fill, holes_of
from upsynth._objective.description_length import Objective
from upsynth._objective.running import Function
from upsynth._symbolic.deferred import NotDeferrableError, Pending, leaves, substitute
from upsynth._symbolic.numbers import as_number, total
from upsynth._symbolic.terms import Term

MOST_INPUTS = 1_000_000
Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]


class Step(NamedTuple):
    """The key of what a step emits: which `Repeat` it is in, and where."""

    track: int
    position: int


class _Column(NamedTuple):
    """The key of a hole of the input, or of one place in a permutation."""

    hole: int
    place: int | None


class _Charge(NamedTuple):
    """A deferred cost. `slot` is the argument that a step emits, if any."""

    weight: float
    function: Callable[..., Any]
    args: tuple[Any, ...]
    slot: int


class StepCosts:
    """Raises `UnsupportedError` unless the hooks' cost is a sum of `vectorized` functions, each of one step at most.

    Inputs are known by number. Where a method takes `chosen`, None means all of them.
    """

    def __init__(self, objective: Objective, program: Function, value: Any) -> None:
        self._space = objective.prior.space_for(value)
        holes = list(holes_of(self._space))
        listable = all(isinstance(hole, Choice | Integer | Permutation) for hole in holes)
        if not listable or not 0 < math.prod(hole.count() for hole in holes) <= MOST_INPUTS:
            raise UnsupportedError
        self._lists = [_listed(hole) for hole in holes]
        self.shape = tuple(len(each.values) for each in self._lists) or (1,)
        self.size = math.prod(self.shape)
        hidden = fill(self._space, (_pending(i, hole) for i, hole in enumerate(holes)))
        self._own_prior = objective.prior.bits is not None
        try:
            with objective.watch([value]):
                prior = objective.prior.bits(hidden) if objective.prior.bits else 0.0
                cost = as_number(total((prior, objective.noise_bits(value, objective.machine.run(program, hidden)))))
        except NotDeferrableError as error:
            raise UnsupportedError from error
        if isinstance(cost.veto, Term) or any(atom.op != "deferred" or w < 0 for atom, w in cost.weights.items()):
            raise UnsupportedError
        self._constant = math.inf if cost.veto else cost.constant
        self._charges: dict[Step | None, list[_Charge]] = {}
        for atom, weight in cost.weights.items():
            self._file(weight, *atom.args)

    def _file(self, weight: float, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        unknown = [leaf for leaf in leaves(args) if isinstance(leaf, Term)]
        steps = [leaf for leaf in unknown if type(leaf) is not Pending or type(leaf.key) is Step]
        slots = [i for i, arg in enumerate(args) if type(arg) is Pending and type(arg.key) is Step]
        if len(steps) > 1 or len(slots) != len(steps):
            raise UnsupportedError
        step, slot = (args[slots[0]].key, slots[0]) if slots else (None, -1)
        self._charges.setdefault(step, []).append(_Charge(weight, function, args, slot))

    def input(self, number: int) -> Any:
        places = np.unravel_index(number, self.shape)
        return fill(self._space, (each.values[i] for each, i in zip(self._lists, places, strict=False)))

    def base(self, chosen: Indexes | None = None) -> Floats:
        """The bits that no step affects."""
        bits = self.rows(None, chosen)(None) + self._constant
        if not self._own_prior:
            bits = bits + sum(each.bits[at] for each, at in zip(self._lists, self._places(chosen), strict=False))
        return self.flat(bits, chosen)

    def rows(self, step: Step | None, chosen: Indexes | None = None) -> Callable[[Any], Any]:
        """A function from what the step emits to its bits, which `flat` spreads over the inputs."""
        places = self._places(chosen)

        def column(pending: Pending) -> Any:
            if type(pending.key) is Step:
                return None
            hole, place = pending.key
            array = self._lists[hole].array
            return (array if place is None else array[place])[places[hole]]

        charges = [each._replace(args=substitute(each.args, column)) for each in self._charges.get(step, ())]

        def row(emitted: Any) -> Any:
            bits: Any = None
            for weight, function, args, slot in charges:
                cost = function(*args) if slot < 0 else function(*args[:slot], emitted, *args[slot + 1 :])
                cost = cost if weight == 1 else weight * cost
                bits = cost if bits is None else bits + cost
            return 0.0 if bits is None else bits

        return row

    def flat(self, bits: Any, chosen: Indexes | None = None) -> Floats:
        return np.broadcast_to(bits, self.shape if chosen is None else chosen.shape).ravel()

    def _places(self, chosen: Indexes | None) -> Sequence[Indexes]:
        # An open mesh, so that a cost which ignores a hole is computed once for all of its values.
        return np.ix_(*map(np.arange, self.shape)) if chosen is None else np.unravel_index(chosen, self.shape)


def best_inputs(objective: Objective, program: Function, value: Any) -> Iterable[Any] | None:
    """The cheapest input under a known program; None if the hooks are not of the step costs' form."""
    try:
        own = StepCosts(objective, program, value)
    except UnsupportedError:
        return None
    return [own.input(int(own.base().argmin()))]


class _Listed(NamedTuple):
    values: list[Any]
    array: NDArray[Any]
    bits: Floats


@lru_cache(32)
def _listed(hole: Hole) -> _Listed:
    values = list(hole.values())
    if isinstance(hole, Permutation):
        return _Listed(values, np.array(values).T.copy(), np.full(len(values), hole.bits))
    numeric = all(isinstance(value, int | float) for value in values)
    array = np.array(values) if numeric else np.fromiter(values, object, len(values))
    return _Listed(values, array, np.array([hole.cost(value) for value in values], dtype=float))


def _pending(number: int, hole: Hole) -> Any:
    if isinstance(hole, Permutation):
        return tuple(Pending(_Column(number, place)) for place in range(hole.length))
    return Pending(_Column(number, None))
