"""The decorators `vectorized` and `transition`, with which a domain describes programs that are sequences of steps.

The stepwise route solves such programs by branch and bound on NumPy arrays. It runs the hooks once with a `Pending`
placeholder for each part of the hidden input and for what each step emits. A `vectorized` function that is given one
is not called. Its call is recorded, and made later on whole arrays of inputs.

On other routes the arguments are a solver's terms, and both decorators call the function on each combination of their
values, as `tabulated` does.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn

from upsynth._symbolic.cases import cases_of, may_hold_terms, shielding, tabulate, terms_in
from upsynth._symbolic.constraints import such_that
from upsynth._symbolic.terms import Pool, Quantity, Term


class NotDeferrableError(Exception):
    """A hook used a `Pending` outside a `vectorized` function, so the stepwise route cannot solve its sketch."""


class Pending(Term):
    """A placeholder that only a `vectorized` function may receive. `key` tells the engine what it stands for."""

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
        if not may_hold_terms(args):
            return float(function(*args))
        if any(type(term) is Pending for term in terms_in(args)):
            return Quantity(Pool(), "deferred", (function, args))
        return tabulate(lambda *values: float(function(*values)), args)

    return shielding(lifted)


def transition(function: Callable[..., tuple[Any, Any] | None]) -> Callable[..., Any]:
    """The meaning of a step in a scanned `Repeat`, from a plain function of the state and the rule's holes.

    The function returns the next state and what the step emits, or None if the rule does not apply. It must be pure,
    and its results hashable.
    """

    @wraps(function)
    def meaning(*args: Any) -> Any:
        outcome = tabulate(function, args) if may_hold_terms(args) else function(*args)
        if outcome is None:
            return such_that((args[0], None), False)
        if not isinstance(outcome, Term):
            return outcome
        # Where the rule does not apply the run is impossible, so any valid outcome may stand in.
        valid = next(case for case in cases_of(outcome) if case is not None)
        result = tabulate(lambda case: case or valid, [outcome])
        return such_that((result[0], result[1]), tabulate(bool, [outcome]))

    return shielding(meaning)
