"""Hooks for the stepwise back end: the meanings of steps, and costs that it computes for all inputs at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import wraps
from itertools import repeat
from typing import Any, NoReturn

from upsynth._language.spaces import rebuild
from upsynth._symbolic.cases import cases_of, shielding, tabulate
from upsynth._symbolic.constraints import such_that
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
        return _tabulate_within(lambda *values: float(function(*values)), args)

    return shielding(lifted)


def transition(function: Callable[..., tuple[Any, Any] | None]) -> Callable[..., Any]:
    """The meaning of a step in a scanned `Repeat`, from a plain function of the state and the rule's holes.

    The function returns the next state and what the step emits, or None if the rule does not apply. It must be pure,
    and its results hashable.
    """

    @wraps(function)
    def meaning(*args: Any) -> Any:
        outcome = _tabulate_within(function, args)
        if outcome is None:
            return such_that((args[0], None), False)
        if not isinstance(outcome, Term):
            return outcome
        # Where the rule does not apply the run is impossible, so any valid outcome may stand in.
        valid = next(each for each in cases_of(outcome) if each is not None)
        result = tabulate(lambda each: each or valid, [outcome])
        return such_that((result[0], result[1]), tabulate(bool, [outcome]))

    return shielding(meaning)


def _tabulate_within(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """`tabulate`, where the terms may lie inside tuples."""
    if not any(map(isinstance, args, repeat((Term, tuple)))):
        return function(*args)
    if not (terms := list(dict.fromkeys(leaf for leaf in leaves(args) if isinstance(leaf, Term)))):
        return function(*args)
    return tabulate(lambda *values: function(*substitute(args, dict(zip(terms, values, strict=True)).get)), terms)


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
