"""The classes of terms: expressions over variables whose values a solver has yet to choose.

upsynth compiles a domain by symbolic execution. It calls the domain's ordinary Python functions (its hooks) with terms
in place of the holes' values, and each operator builds a larger term. If `k` is one of 0, 1 and 2, then `k` is a
`Cases`, `k == 1` is a `Truth`, and `(k == 1) * 2.5` is a `Number`.

Atoms are hash-consed in a `Pool`: equal ones are one object. So the core compares and hashes terms by identity, while
`==` on a term builds a new term.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, TypeVar

from attrs import frozen

from upsynth._errors import TermError
from upsynth._language.holes import Integer, Real, Text

T = TypeVar("T", bound="Atom")

MOST_ATOMS = 500_000
"""The limit for one run of a program. No solver copes with more, and they take about 300 MB."""
ROUNDING = 1e-11
"""The most that thousands of operations on floats and Z3's numerals lose, as a share of a number's `magnitude`."""


class Pool:
    """Makes the variables and the atoms of one problem."""

    def __init__(self) -> None:
        self.variables: list[Variable] = []
        self._serials = count()
        self.room = MOST_ATOMS
        """How many more atoms may be made. The caller resets it for each run of a program."""
        self._atoms: dict[tuple[Any, ...], Any] = {}

    def variable(self, values: int | Integer | Real | Text) -> Variable:
        self.variables.append(Variable(self, next(self._serials), values))
        return self.variables[-1]

    def atom(self, kind: type[T], *key: Any) -> T:
        """Returns the one atom for a key, which is the name of an operation and then its arguments."""
        found: T | None = self._atoms.get(key)
        if found is None:
            self.room -= 1
            if self.room < 0:
                raise TermError(
                    f"one run of the grammar makes over {MOST_ATOMS:,} terms; lower its depth or its repeats"
                )
            found = self._atoms[key] = kind(self, key[0], key[1:], len(self._atoms))
        return found


@frozen(eq=False)
class Variable:
    """An unknown. If `values` is an int, it is an index below that. Otherwise it is a value of that hole."""

    pool: Pool
    serial: int
    values: Any


Assignment = dict[Variable, Any]


class Term:
    """A value that depends on variables. The module `syntax` gives it Python's operators."""

    __slots__ = ()
    __hash__ = object.__hash__
    __array_ufunc__ = None  # Makes NumPy's scalars defer to the reflected operators.


class Atom(Term):
    """The operation named `op`, applied to `args`. `serial` gives the atoms of a pool a fixed order."""

    __slots__ = ("args", "op", "pool", "serial")

    def __init__(self, pool: Pool, op: str, args: tuple[Any, ...], serial: int = -1) -> None:
        self.pool, self.op, self.args, self.serial = pool, op, args, serial


class Truth(Atom):
    """A Boolean term. The operations are:

    - `among(variable, mask)`: the bit of `mask` at the variable's index is set;
    - `not(truth)`, `and(*truths)` and `or(*truths)`;
    - `nonpositive(number)`: the number is at most 0;
    - `equals(word, constant)`;
    - `symbol(variable, position, symbol)`: a string has that symbol at that position, where -1 is the last.
    """

    __slots__ = ()


class Quantity(Atom):
    """A numeric term that is not a sum.

    The operations are `real(variable)`, `length(variable)` of a string, `pick(truth, if_true, if_false)`,
    `product(a, b)`, and `deferred(function, args)` for a call of a `vectorized` function.
    """

    __slots__ = ()


class Word(Atom):
    """A string term.

    The operations are `text(variable)`, `concat(*parts)` and `either(truth, if_true, if_false)`. Their string arguments
    may also be constants or `Cases`.
    """

    __slots__ = ()


class Number(Term):
    """A linear expression: `constant` plus each atom times its weight, where a `Truth` counts as 0 or 1.

    The value is infinite instead where the condition `infinite_if` holds, which is how a cost forbids something.

    A solver adds exactly, but Python rounds if a float went into the sum, which `inexact` records. `magnitude` bounds
    the sum of the absolute values of everything that went in, so the two results differ by at most `margin`.
    """

    __slots__ = ("constant", "inexact", "infinite_if", "magnitude", "weights")

    def __init__(
        self,
        constant: float,
        weights: dict[Atom, float],
        magnitude: float,
        inexact: bool,
        infinite_if: Truth | bool = False,
    ) -> None:
        self.constant, self.weights, self.infinite_if = constant, weights, infinite_if
        self.magnitude, self.inexact = magnitude, inexact

    @property
    def margin(self) -> float:
        return ROUNDING * self.magnitude if self.inexact else 0.0


class Cases(Term):
    """One of finitely many plain values. `guards` maps each to the condition under which it is the one."""

    __slots__ = ("guards",)

    def __init__(self, guards: dict[Any, Truth]) -> None:
        self.guards = guards


def children(term: Any) -> Iterable[Any]:
    """Returns a term's direct arguments, which may include variables and constants."""
    if isinstance(term, Atom):
        return term.args
    return (*term.weights, term.infinite_if) if isinstance(term, Number) else term.guards.values()


def walk(roots: Iterable[Any]) -> Iterator[Term]:
    """Yields every term under `roots` once, children first. It does not recurse, since terms can be very deep."""
    seen: set[Term] = set()
    stack = [(None, iter(roots))]
    while stack:
        parent, rest = stack[-1]
        for child in rest:
            if isinstance(child, Term) and child not in seen:
                seen.add(child)
                stack.append((child, iter(children(child))))  # type: ignore[arg-type]
                break
        else:
            stack.pop()
            if parent is not None:
                yield parent
