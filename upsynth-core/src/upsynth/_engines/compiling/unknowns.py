"""Turns each kind of hole into solver variables, with its cost and a way to read its value from the solver's answer.

A hole is a value that a program or a hidden input leaves open, such as `Integer(0, 9)`. It becomes a *term*, which is
an expression over the solver's variables. A finite variable is an index, and the term `among(variable, mask)` is true
if the bit of `mask` at that index is set.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import singledispatch
from typing import Any

from attrs import frozen

from upsynth._errors import TermError
from upsynth._language.holes import Choice, Hole, Integer, Permutation, Real, Subset, Text
from upsynth._language.spaces import fill, holes_of
from upsynth._symbolic.cases import choice
from upsynth._symbolic.logic import all_of, among, any_of, not_
from upsynth._symbolic.numbers import as_number, total
from upsynth._symbolic.terms import Assignment, Pool, Quantity, Variable, Word
from upsynth._symbolic.words import length

MOST_LISTED = 256
"""A wider range of integers is left to the solver's arithmetic."""


@frozen(eq=False)
class Unknown:
    """A hole, an input or a program that is to be solved for.

    `value` is what the hooks get in its place. It costs `least + excess` bits, where `least` is a plain number and
    `excess` is a term that is never negative. Its variables must satisfy `constraint`. `read` returns its plain value
    from a solver's assignment, with a default for each variable that the solver left out as irrelevant.
    """

    value: Any
    least: float
    excess: Any
    read: Callable[[Assignment], Any]
    constraint: Any = True


IMPOSSIBLE = Unknown(None, math.inf, 0.0, lambda assignment: None, constraint=False)
"""A hole with no values, or a part of a grammar from which no program can be built."""


def priced(variable: Variable, costs: list[float]) -> Any:
    """Returns a term for `costs[variable] - min(costs)`."""
    least = min(costs)
    masks: dict[float, int] = {}
    for i, cost in enumerate(costs):
        masks[cost] = masks.get(cost, 0) | 1 << i
    return total(among(variable, mask) * (cost - least) for cost, mask in masks.items() if cost != least)


@singledispatch
def unknown(hole: Hole, pool: Pool) -> Unknown:
    """Adds variables for a hole to the pool, and returns the hole as an `Unknown`."""
    raise TermError(f"no solver can fill a hole of type {type(hole).__name__}; mark the sketch concrete_only")


@unknown.register
def _choice(hole: Choice, pool: Pool) -> Unknown:
    options, costs = list(hole.values()), [cost for _, cost in hole.priced]
    if not options:
        return IMPOSSIBLE
    variable = pool.variable(len(options))
    value, excess = choice(variable, options), priced(variable, costs)
    return Unknown(value, min(costs), excess, lambda assignment: options[assignment.get(variable, 0)])


@unknown.register(Integer)
@unknown.register(Real)
def _number(hole: Integer | Real, pool: Pool) -> Unknown:
    if hole.count() <= MOST_LISTED:
        return unknown(Choice(hole.values(), hole.bits), pool)
    variable = pool.variable(hole)
    value = as_number(pool.atom(Quantity, "real", variable))  # Also for an integer: the hole gives the type.
    default = min(max(0, hole.low), hole.high)
    return Unknown(value, hole.cost(default), 0.0, lambda assignment: assignment.get(variable, default))


@unknown.register
def _text(hole: Text, pool: Pool) -> Unknown:
    if not hole.count():
        return IMPOSSIBLE
    variable = pool.variable(hole)
    value = pool.atom(Word, "text", variable)
    default = next(hole.of_length(hole.shortest))
    excess = (length(value) - hole.shortest) * hole.bits_each
    return Unknown(value, hole.cost(default), excess, lambda assignment: assignment.get(variable, default))


class _SymbolicSubset(dict[Any, Any]):
    """A `Subset`'s value as terms. It has a key for every option, where a plain value may leave out non-members.

    An operation that could tell the two apart raises.
    """

    def _refuse(self, *args: Any) -> Any:
        raise TermError("a hook asked which options a Subset lists; use .get(option, False) or .items()")

    __contains__ = __iter__ = __len__ = __getitem__ = __eq__ = __ne__ = __or__ = __ror__ = __repr__ = _refuse
    keys = values = copy = __reversed__ = __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse  # type: ignore[assignment]

    def get(self, option: Any, default: Any = None) -> Any:
        return super().get(option, False) if default is False else self._refuse()


@unknown.register
def _subset(hole: Subset, pool: Pool) -> Unknown:
    """A variable for each option, whose value is 1 if the option is a member."""
    variables = {option: pool.variable(2) for option in hole.costs}
    members = {option: among(variable, 1 << 1) for option, variable in variables.items()}
    excess = total(member * hole.costs[option] for option, member in members.items())

    def read(assignment: Assignment) -> dict[Any, bool]:
        return {option: True for option, variable in variables.items() if assignment.get(variable)}

    return Unknown(_SymbolicSubset(members), 0.0, excess, read)


@unknown.register
def _permutation(hole: Permutation, pool: Pool) -> Unknown:
    """A variable for each position, and the constraint that no item is at two positions."""
    variables = [pool.variable(hole.size) for _ in range(hole.length)]
    constraints = []
    for item in range(hole.size):
        places = [among(variable, 1 << item) for variable in variables]
        if hole.length == hole.size:  # Implied, but a SAT solver is slow to find that out.
            constraints.append(any_of(places))
        constraints += [any_of((not_(a), not_(b))) for i, a in enumerate(places) for b in places[:i]]
    value = tuple(choice(variable, range(hole.size)) for variable in variables)

    def read(assignment: Assignment) -> tuple[int, ...]:
        return tuple(assignment.get(variable, 0) for variable in variables)

    return Unknown(value, hole.bits, 0.0, read, all_of(constraints))


def unknown_input(space: Any, pool: Pool) -> Unknown:
    """Returns one `Unknown` for all the holes of an input space."""
    parts = [unknown(hole, pool) for hole in holes_of(space)]
    return Unknown(
        fill(space, (part.value for part in parts)),
        sum(part.least for part in parts),
        total(part.excess for part in parts),
        lambda assignment: fill(space, (part.read(assignment) for part in parts)),
        all_of(part.constraint for part in parts),
    )
