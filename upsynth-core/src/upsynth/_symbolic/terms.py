"""The kinds of term. Equal terms are one object, so identity is their equality and their hash."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, TypeVar

from attrs import frozen

from upsynth._errors import TermError
from upsynth._language.holes import Integer, Real, Text

T = TypeVar("T", bound="Atom")

MOST_ATOMS = 500_000
"""For one observation. No solver copes with more, and they take about 300 MB."""
ROUNDING = 1e-11
"""The most that thousands of operations on floats and Z3's numerals lose, as a share of a number's `size`."""


class Pool:
    """The variables and the shared terms of one problem."""

    def __init__(self) -> None:
        self.variables: list[Variable] = []
        self._serials = count()
        self.room = MOST_ATOMS
        """How many more terms may be made. Set it again for each run of a program."""
        self._atoms: dict[tuple[Any, ...], Any] = {}

    def variable(self, values: int | Integer | Real | Text) -> Variable:
        self.variables.append(Variable(self, next(self._serials), values))
        return self.variables[-1]

    def atom(self, kind: type[T], *key: Any) -> T:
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
    """An unknown: an index below `values` if that is a number, and otherwise a value of that hole."""

    pool: Pool
    serial: int
    values: Any


Assignment = dict[Variable, Any]


class Term:
    """A value that depends on unknowns. `syntax` gives it Python's operators, which build more terms."""

    __slots__ = ()
    __hash__ = object.__hash__
    __array_ufunc__ = None  # Makes NumPy's scalars defer to the reflected operators.


class Atom(Term):
    """An operation on `args`."""

    __slots__ = ("args", "op", "pool", "serial")

    def __init__(self, pool: Pool, op: str, args: tuple[Any, ...], serial: int = -1) -> None:
        self.pool, self.op, self.args, self.serial = pool, op, args, serial


class Truth(Atom):
    """True or false.

    among(variable, mask of indexes) | not(truth) | and(truths) | or(truths) | nonpositive(number) |
    equals(word, constant) | symbol(variable, position, symbol), where position -1 is the last
    """

    __slots__ = ()


class Quantity(Atom):
    """A number that is not a sum: real(variable) | length(variable) | pick(truth, a, b) | product(a, b)."""

    __slots__ = ()


class Word(Atom):
    """A string: text(variable) | concat(parts) | either(truth, a, b). A part may be a constant or `Cases`."""

    __slots__ = ()


class Number(Term):
    """`constant` plus a weighted sum of truths (as 0 or 1) and quantities; infinite where `veto` holds.

    The sum is exact, and Python's is not if the number is `rough`, that is if a float went into it. `size` bounds the
    sum of the sizes of all that did, so the two differ by at most `margin`.
    """

    __slots__ = ("constant", "rough", "size", "veto", "weights")

    def __init__(
        self, constant: float, weights: dict[Atom, float], size: float, rough: bool, veto: Truth | bool = False
    ) -> None:
        self.constant, self.weights, self.size, self.rough, self.veto = constant, weights, size, rough, veto

    @property
    def margin(self) -> float:
        return ROUNDING * self.size if self.rough else 0.0


class Cases(Term):
    """One of finitely many values. Exactly one value's guard holds."""

    __slots__ = ("guards",)

    def __init__(self, guards: dict[Any, Truth]) -> None:
        self.guards = guards


def children(term: Any) -> Iterable[Any]:
    if isinstance(term, Atom):
        return term.args
    return (*term.weights, term.veto) if isinstance(term, Number) else term.guards.values()


def walk(roots: Iterable[Any]) -> Iterator[Term]:
    """Every term under `roots` once, children first."""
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
