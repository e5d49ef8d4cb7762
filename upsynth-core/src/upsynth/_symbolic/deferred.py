"""Costs that an engine may put off, and then compute for all of an observation's inputs at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, NoReturn

from upsynth._spaces import rebuild
from upsynth._symbolic.cases import tabulate
from upsynth._symbolic.terms import Pool, Quantity, Term


class NotDeferrableError(Exception):
    """A hook looked at a pending value."""


class Pending(Term):
    """A value that only a `vectorized` function may receive. `key` tells the engine what it stands for."""

    __slots__ = ("key",)

    def __init__(self, key: Any) -> None:
        self.key = key

    def _refuse(self, *args: Any) -> NoReturn:
        raise NotDeferrableError

    op = property(_refuse)  # Every operation on a term of no known kind asks for this.
    __getitem__ = __iter__ = __call__ = _refuse


def vectorized(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like `tabulated`, for a pure function that returns bits and also works on NumPy arrays.

    Unknowns may lie inside tuples. In place of each hole of the hidden input the function may get an array of that
    hole's values (for a `Permutation`, a tuple of arrays). The arrays broadcast against each other.
    """

    @wraps(function)
    def lifted(*args: Any) -> Any:
        unknown = [leaf for leaf in leaves(args) if isinstance(leaf, Term)]
        if not unknown:
            return float(function(*args))
        if any(type(leaf) is Pending for leaf in unknown):
            return Quantity(Pool(), "deferred", (function, args))
        distinct = list(dict.fromkeys(unknown))

        def at(*values: Any) -> float:
            return float(function(*substitute(args, dict(zip(distinct, values, strict=True)).__getitem__)))

        return tabulate(at, distinct)

    return lifted


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def substitute(value: Any, replace: Callable[[Any], Any]) -> Any:
    """`value`, with each term in it replaced."""
    if isinstance(value, tuple):
        return rebuild(value, [substitute(item, replace) for item in value])
    return replace(value) if isinstance(value, Term) else value
