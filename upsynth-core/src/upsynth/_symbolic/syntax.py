"""Operator overloading for terms, which are expressions that stand for values a solver has yet to choose.

An operator that can be expressed as a term, such as `+` or `<`, builds one. Any other use, such as `bool` or `str`,
raises `TermError`, so that a term is never silently treated as an ordinary object. Operators such as `%` exist only
for a term with finitely many values (`Cases`), and are *tabulated*: Python's own operator is run on each value.

The methods are attached to the classes here because the modules that implement them import those classes.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from upsynth._errors import TermError
from upsynth._symbolic import cases, logic, operators
from upsynth._symbolic.terms import Cases, Term, Truth


def _extending(kind: type) -> Callable[[type], None]:
    """Returns a class decorator that copies the decorated class's methods to `kind`."""

    def attach(methods: type) -> None:
        for name, method in vars(methods).items():
            if callable(method):
                setattr(kind, name, method)

    return attach


def _difference(a: Any, b: Any) -> Any:
    """Returns `a - b`. A `Cases` and a plain value, which need not be numbers, are tabulated."""
    term_types = [type(side) for side in (a, b) if isinstance(side, Term)]
    return cases.tabulate(operator.sub, (a, b)) if term_types == [Cases] else a + -b


def _tabulating(function: Callable[[Any, Any], Any]) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    """Returns the method that tabulates a binary operator, and its reflected method."""
    return lambda a, b: cases.tabulate(function, (a, b)), lambda b, a: cases.tabulate(function, (a, b))


@_extending(Term)
class _TermSyntax:
    """The special methods of every term."""

    def __bool__(self: Any) -> NoReturn:
        raise TermError(
            "a hook branched on a value that the solver has yet to choose; use upsynth.ite, all_of, any_of, not_ and "
            "equal in place of if, and, or, not and == on tuples, or mark the function @upsynth.tabulated"
        )

    def __str__(self: Any, *specification: str) -> NoReturn:
        raise TermError(
            "a hook made text of a value that the solver has yet to choose; mark the function @upsynth.tabulated"
        )

    __repr__ = __format__ = __str__

    def __reduce_ex__(self: Any, protocol: Any) -> NoReturn:
        raise TermError(
            "a hook copied a value that the solver has yet to choose; copy only the container that holds it"
        )

    def __getattr__(self: Any, name: str) -> NoReturn:
        # NumPy asks for these before it puts an object in an array, and overlooks an AttributeError.
        is_array_protocol = name.startswith("__array_") and name != "__array_priority__"
        raise (TermError if is_array_protocol else AttributeError)(
            f"a hook asked for {name} of a value that the solver has yet to choose; use @upsynth.tabulated"
        )

    def __eq__(self: Any, other: object) -> Any:
        return operators.equal_strictly(self, other)

    def __ne__(self: Any, other: object) -> Any:
        return logic.not_(operators.equal_strictly(self, other))

    def __le__(self: Any, other: Any) -> Any:
        return operators.at_most(self, other)

    def __ge__(self: Any, other: Any) -> Any:
        return operators.at_most(other, self)

    def __lt__(self: Any, other: Any) -> Any:
        return operators.less(self, other)

    def __gt__(self: Any, other: Any) -> Any:
        return operators.less(other, self)

    def __add__(self: Any, other: Any) -> Any:
        return operators.add(self, other)

    def __radd__(self: Any, other: Any) -> Any:
        return operators.add(other, self)

    def __mul__(self: Any, other: Any) -> Any:
        return operators.multiply(self, other)

    def __rmul__(self: Any, other: Any) -> Any:
        return operators.multiply(other, self)

    def __neg__(self: Any) -> Any:
        return cases.tabulate(operator.neg, (self,)) if type(self) is Cases else self * -1

    def __sub__(self: Any, other: Any) -> Any:
        return _difference(self, other)

    def __rsub__(self: Any, other: Any) -> Any:
        return _difference(other, self)

    def __truediv__(self: Any, other: Any) -> Any:
        if isinstance(other, Term) or isinstance(self, Cases):
            return cases.tabulate(operator.truediv, (self, other))
        return self * (1 / other)

    def __pow__(self: Any, exponent: Any) -> Any:
        if type(exponent) is not int or exponent < 0 or type(self) is Cases:
            return cases.tabulate(operator.pow, (self, exponent))
        return 1 if exponent == 0 else self * self ** (exponent - 1)

    def __abs__(self: Any) -> Any:
        if type(self) in (Cases, Truth):
            return cases.tabulate(abs, (self,))
        return operators.ite(self >= 0, self, -self)

    def __and__(self: Any, other: Any) -> Any:
        if type(self) is Truth and type(other) in (Truth, bool):
            return logic.all_of((self, other))
        return cases.tabulate(operator.and_, (self, other))

    def __or__(self: Any, other: Any) -> Any:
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


@_extending(Cases)
class _CasesSyntax:
    """Indexing and iteration, for a term that is one of several sequences."""

    def __getitem__(self: Any, key: Any) -> Any:
        return cases.tabulate(lambda value, index: value[index], (self, key))

    def __contains__(self: Any, item: Any) -> Any:
        """Python would otherwise compare each item, which misses a substring."""
        return cases.tabulate(operator.contains, (self, item))

    def __iter__(self: Any) -> Iterator[Any]:
        size, *others = set(map(len, self.guards))
        if others:
            raise TermError("a hook looped over a value whose length is yet to be chosen; use @upsynth.tabulated")
        return (self[i] for i in range(size))
