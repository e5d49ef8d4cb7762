"""One observation's bits, as NumPy arrays over all its hidden inputs, for programs that are sequences of steps.

Each step of such a program *emits* a value. The bits are a part that no step affects, plus a part for each step that
depends on what it emits. To find those parts, the domain's hooks are run once with `Pending` placeholders for the input
and for the emitted values. That records each call of a `vectorized` function, which can then be made on arrays.
"""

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
from upsynth._symbolic.cases import substitute, terms_in
from upsynth._symbolic.deferred import NotDeferrableError, Pending
from upsynth._symbolic.numbers import as_number, total
from upsynth._symbolic.terms import Number, Term

MOST_INPUTS = 1_000_000
"""The most inputs that one observation may have. Several arrays of this length are held for each."""

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]


class Step(NamedTuple):
    """A step of the program: the number of its `Repeat`, and its position there. It is also a key for a `Pending`."""

    track: int
    position: int


class _InputPart(NamedTuple):
    """The key of a `Pending` that stands for a hole of the input, or for one place in a permutation."""

    hole: int
    place: int | None


class _CostTerm(NamedTuple):
    """One term of the cost: `weight * function(*args)`. `slot` is the index of the emitted argument, or -1."""

    weight: float
    function: Callable[..., Any]
    args: tuple[Any, ...]
    slot: int


class StepCosts:
    """The terms of one observation's cost, found by running the hooks once on placeholders.

    Inputs are numbered from 0 to `size`, in the order of an array of `shape` with an axis for each hole. Where a method
    takes `chosen`, that is some of those numbers, or None for all. Raises UnsupportedError unless the cost is a sum of
    `vectorized` functions, each of which depends on at most one step.
    """

    def __init__(self, objective: Objective, program: Function, value: Any) -> None:
        self._space = objective.prior.space_for(value)
        holes = list(holes_of(self._space))
        listable = all(isinstance(hole, Choice | Integer | Permutation) for hole in holes)
        if not listable or not 0 < math.prod(hole.count() for hole in holes) <= MOST_INPUTS:
            raise UnsupportedError
        self._holes = [_values_of(hole) for hole in holes]
        self.shape = tuple(len(listed.values) for listed in self._holes) or (1,)
        self.size = math.prod(self.shape)
        hidden = fill(self._space, (_pending(i, hole) for i, hole in enumerate(holes)))
        self._prior_has_bits = objective.prior.bits is not None
        cost = _symbolic_cost(objective, program, value, hidden)
        self._constant = math.inf if cost.infinite_if else cost.constant
        self._terms: dict[Step | None, list[_CostTerm]] = {}
        for atom, weight in cost.weights.items():
            self._add_term(weight, *atom.args)

    def _add_term(self, weight: float, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        """Records a term under the step that it depends on, or under None."""
        # Besides parts of the input, the only unknown allowed is one emitted value, as an argument of its own.
        others = [leaf for leaf in terms_in(args) if type(leaf) is not Pending or type(leaf.key) is Step]
        slots = [i for i, arg in enumerate(args) if type(arg) is Pending and type(arg.key) is Step]
        if len(others) > 1 or len(slots) != len(others):
            raise UnsupportedError
        step, slot = (args[slots[0]].key, slots[0]) if slots else (None, -1)
        self._terms.setdefault(step, []).append(_CostTerm(weight, function, args, slot))

    def input(self, number: int) -> Any:
        """Returns the input that has this number."""
        places = np.unravel_index(number, self.shape)
        return fill(self._space, (listed.values[i] for listed, i in zip(self._holes, places, strict=False)))

    def base(self, chosen: Indexes | None = None) -> Floats:
        """Returns each input's bits that no step affects."""
        bits = self.cost_function(None, chosen)(None) + self._constant
        if not self._prior_has_bits:
            bits = bits + sum(listed.bits[at] for listed, at in zip(self._holes, self._places(chosen), strict=False))
        return self.flat(bits, chosen)

    def cost_function(self, step: Step | None, chosen: Indexes | None = None) -> Callable[[Any], Any]:
        """Returns a function from the value that a step emits to the bits that the step adds.

        Its result broadcasts over the inputs. Use `flat` to get one entry for each input.
        """
        places = self._places(chosen)

        def values_for(pending: Pending) -> Any:
            if type(pending.key) is Step:
                return None
            hole, place = pending.key
            array = self._holes[hole].array
            return (array if place is None else array[place])[places[hole]]

        terms = [term._replace(args=substitute(term.args, values_for)) for term in self._terms.get(step, ())]

        def bits_given(emitted: Any) -> Any:
            bits: Any = None
            for weight, function, args, slot in terms:
                cost = function(*args) if slot < 0 else function(*args[:slot], emitted, *args[slot + 1 :])
                cost = cost if weight == 1 else weight * cost
                bits = cost if bits is None else bits + cost
            return 0.0 if bits is None else bits

        return bits_given

    def flat(self, bits: Any, chosen: Indexes | None = None) -> Floats:
        """Broadcasts bits to a flat array with one entry for each input."""
        return np.broadcast_to(bits, self.shape if chosen is None else chosen.shape).ravel()

    def _places(self, chosen: Indexes | None) -> Sequence[Indexes]:
        """Returns, for each hole, the index of its value in each input."""
        # An open mesh, so that a cost which ignores a hole is computed once for all of its values.
        return np.ix_(*map(np.arange, self.shape)) if chosen is None else np.unravel_index(chosen, self.shape)


def _symbolic_cost(objective: Objective, program: Function, value: Any, hidden: Any) -> Number:
    """Runs the hooks on placeholders. Returns the bits as a weighted sum of recorded calls, or raises."""
    try:
        with objective.watch([value, hidden]):
            prior = objective.prior_bits(hidden)
            cost = as_number(total((prior, objective.noise_bits(value, objective.machine.run(program, hidden)))))
    except NotDeferrableError as error:
        raise UnsupportedError from error
    is_deferred_sum = all(atom.op == "deferred" and weight >= 0 for atom, weight in cost.weights.items())
    if isinstance(cost.infinite_if, Term) or not is_deferred_sum:
        raise UnsupportedError
    return cost


def best_inputs(objective: Objective, program: Function, value: Any) -> Iterable[Any] | None:
    """Returns a list of the cheapest input under a known program, or None unless the hooks have the stepwise form."""
    try:
        costs = StepCosts(objective, program, value)
    except UnsupportedError:
        return None
    return [costs.input(int(costs.base().argmin()))]


class _HoleValues(NamedTuple):
    """Every value of a hole, as a list and as an array, and the bits of each."""

    values: list[Any]
    array: NDArray[Any]
    bits: Floats


@lru_cache(32)
def _values_of(hole: Hole) -> _HoleValues:
    values = list(hole.values())
    if isinstance(hole, Permutation):
        return _HoleValues(values, np.array(values).T.copy(), np.full(len(values), hole.bits))
    numeric = all(isinstance(value, int | float) for value in values)
    array = np.array(values) if numeric else np.fromiter(values, object, len(values))
    return _HoleValues(values, array, np.array([hole.cost(value) for value in values], dtype=float))


def _pending(number: int, hole: Hole) -> Any:
    """Returns the placeholder that the hooks get for a hole of the input."""
    if isinstance(hole, Permutation):
        return tuple(Pending(_InputPart(number, place)) for place in range(hole.length))
    return Pending(_InputPart(number, None))
