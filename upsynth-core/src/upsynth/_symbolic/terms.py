"""The kinds of term. Equal terms are one object, so identity is their equality and their hash."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn, TypeVar

from attrs import frozen

from upsynth._errors import DomainError
from upsynth._holes import Integer, Real, Text

T = TypeVar("T", bound="Atom")


class Pool:
    """The variables and the shared terms of one problem."""

    def __init__(self) -> None:
        self.variables: list[Variable] = []
        self._atoms: dict[tuple[Any, ...], Any] = {}

    def variable(self, values: int | Integer | Real | Text) -> Variable:
        self.variables.append(Variable(self, len(self.variables), values))
        return self.variables[-1]

    def atom(self, kind: type[T], *key: Any) -> T:
        found: T | None = self._atoms.get(key)
        if found is None:
            found = self._atoms[key] = kind(self, key[0], key[1:], len(self._atoms))
        return found


@frozen(eq=False)
class Variable:
    """An unknown: an index below `values` if that is a number, and otherwise a value of that hole."""

    pool: Pool
    serial: int
    values: Any


Assignment = dict[Variable, Any]


def _tabulating(function: Callable[[Any, Any], Any]) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    """An operator that only finite terms have, and its reflection."""
    return lambda a, b: cases.tabulate(function, (a, b)), lambda b, a: cases.tabulate(function, (a, b))


class Term:
    """A value that depends on unknowns. Its operators build more terms."""

    __slots__ = ()
    __hash__ = object.__hash__
    __array_ufunc__ = None  # Makes NumPy's scalars defer to the reflected operators.

    def __bool__(self) -> NoReturn:
        raise DomainError(
            "a hook branched on a value that the solver has yet to choose; use upsynth.ite, all_of, any_of, not_ and "
            "equal in place of if, and, or, not and == on tuples, or mark the function @upsynth.tabulated"
        )

    def __str__(self) -> NoReturn:
        raise DomainError(
            "a hook made text of a value that the solver has yet to choose; mark the function @upsynth.tabulated, or "
            "use repr to debug"
        )

    def __eq__(self, other: object) -> Any:
        return operators.equal(self, other)

    def __ne__(self, other: object) -> Any:
        return logic.not_(operators.equal(self, other))

    def __le__(self, other: Any) -> Any:
        return operators.at_most(self, other)

    def __ge__(self, other: Any) -> Any:
        return operators.at_most(other, self)

    def __lt__(self, other: Any) -> Any:
        return logic.not_(operators.at_most(other, self))

    def __gt__(self, other: Any) -> Any:
        return logic.not_(operators.at_most(self, other))

    def __add__(self, other: Any) -> Any:
        return operators.add(self, other)

    def __radd__(self, other: Any) -> Any:
        return operators.add(other, self)

    def __mul__(self, other: Any) -> Any:
        return operators.multiply(self, other)

    __rmul__ = __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return other + -self

    def __truediv__(self, other: Any) -> Any:
        if isinstance(other, Term) or isinstance(self, Cases):
            return cases.tabulate(operator.truediv, (self, other))
        return self * (1 / other)

    def __pow__(self, exponent: Any) -> Any:
        if not isinstance(exponent, int) or exponent < 0:
            return cases.tabulate(operator.pow, (self, exponent))
        return 1 if exponent == 0 else self * self ** (exponent - 1)

    def __abs__(self) -> Any:
        return operators.ite(self >= 0, self, -self)

    def __and__(self, other: Any) -> Any:
        if type(self) is Truth and type(other) in (Truth, bool):
            return logic.all_of((self, other))
        return cases.tabulate(operator.and_, (self, other))

    def __or__(self, other: Any) -> Any:
        if type(self) is Truth and type(other) in (Truth, bool):
            return logic.any_of((self, other))
        return cases.tabulate(operator.or_, (self, other))

    __rand__ = __and__
    __ror__ = __or__
    __rtruediv__ = _tabulating(operator.truediv)[1]
    __rpow__ = _tabulating(operator.pow)[1]
    __floordiv__, __rfloordiv__ = _tabulating(operator.floordiv)
    __mod__, __rmod__ = _tabulating(operator.mod)
    __xor__, __rxor__ = _tabulating(operator.xor)
    __lshift__, __rlshift__ = _tabulating(operator.lshift)
    __rshift__, __rrshift__ = _tabulating(operator.rshift)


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
    """`constant` plus a weighted sum of truths (as 0 or 1) and quantities; infinite where `veto` holds."""

    __slots__ = ("constant", "veto", "weights")

    def __init__(self, constant: float, weights: dict[Atom, float], veto: Truth | bool = False) -> None:
        self.constant, self.weights, self.veto = constant, weights, veto


class Cases(Term):
    """One of finitely many values. Exactly one value's guard holds."""

    __slots__ = ("guards",)

    def __init__(self, guards: dict[Any, Truth]) -> None:
        self.guards = guards

    def __getitem__(self, key: Any) -> Any:
        return cases.tabulate(lambda value, index: value[index], (self, key))

    def __iter__(self) -> Iterator[Any]:
        size, *others = set(map(len, self.guards))
        if others:
            raise DomainError("a hook looped over a value whose length is yet to be chosen; use @upsynth.tabulated")
        return (self[i] for i in range(size))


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


from upsynth._symbolic import cases, logic, operators  # noqa: E402  (they need the classes above)
