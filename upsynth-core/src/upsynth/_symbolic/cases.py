"""Plain Python functions on finite terms, run once for each combination of values."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import wraps
from itertools import repeat
from typing import Any

from upsynth._errors import TermError
from upsynth._language.equality import indistinguishable
from upsynth._language.spaces import rebuild
from upsynth._symbolic import watching
from upsynth._symbolic.faithful import SCALARS
from upsynth._symbolic.logic import all_of, among, any_of, not_
from upsynth._symbolic.survey import shielding_code
from upsynth._symbolic.terms import Cases, Number, Term, Truth, Variable, Word

MOST_COMBINATIONS = 2_000_000


def tabulated(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets a plain function take arguments that a solver has yet to choose, if each has finitely many values.

    The function must be pure, and its results hashable.
    """

    @wraps(function)
    def lifted(*args: Any) -> Any:
        return tabulate(function, args) if may_hold_terms(args) else function(*args)

    return shielding(lifted)


def shielding(wrapper: Callable[..., Any]) -> Callable[..., Any]:
    """Marks a wrapper that keeps terms from the function inside, whose code then need not be read."""
    shielding_code.add(wrapper.__code__)
    return wrapper


def may_hold_terms(args: Sequence[Any]) -> bool:
    """False for a plain run, which need not pay for a search through its arguments."""
    return watching.active is not None or any(map(isinstance, args, repeat(Term)))


def terms_in(value: Any) -> list[Term]:
    """The terms in nested tuples, lists and dicts. Raises `TermError` if another kind of object in them holds one."""
    found, pending = [], [value]
    for item in pending:
        kind = type(item)
        if kind in SCALARS:
            continue
        if kind is list or isinstance(item, tuple):
            pending += item
        elif isinstance(item, Term):
            found.append(item)
        elif kind is dict:
            pending += item.values()
        elif watching.active:
            watching.active.require_plain(item)
    return found


def substitute(value: Any, replace: Callable[[Any], Any]) -> Any:
    """`value`, with each of its `terms_in` replaced."""
    if isinstance(value, tuple):
        return rebuild(value, [substitute(item, replace) for item in value])
    if type(value) is list:
        return [substitute(item, replace) for item in value]
    if type(value) is dict:
        return {key: substitute(item, replace) for key, item in value.items()}
    return replace(value) if isinstance(value, Term) else value


def tabulate(function: Callable[..., Any], args: Sequence[Any]) -> Any:
    """The function's result as a term, from a plain call for each combination of the values of the terms in `args`."""
    found = terms_in(tuple(args))
    if not found:
        return watching.admitted(function(*args))
    unknown = {id(term): cases_of(term) for term in found}
    _refuse_past_limit(math.prod(map(len, unknown.values())))
    is_nested = len(found) > sum(map(isinstance, args, repeat(Term)))
    chosen: dict[int, Any] = {}
    firsts: dict[Any, Any] = {}

    def results(identities: list[int]) -> dict[Any, Any]:
        if not identities:
            if is_nested:
                values = substitute(tuple(args), lambda term: chosen[id(term)])
            else:
                values = [chosen.get(id(arg), arg) for arg in args]
            return {_unblurred(firsts, function(*values)): True}
        first, *rest = identities
        # Values that lead to the same guard below are joined first, which keeps a table of pairs linear in size.
        ways: dict[Any, dict[Any, list[Any]]] = {}
        for value, guard in unknown[first].items():
            chosen[first] = value
            for result, below in results(rest).items():
                ways.setdefault(result, {}).setdefault(below, []).append(guard)
        return {
            result: any_of([all_of((any_of(guards), below)) for below, guards in by_guard.items()])
            for result, by_guard in ways.items()
        }

    try:
        guards = results(list(unknown))
    except StopIteration as error:  # It would end a loop around this call for every value of the terms.
        raise TermError("a tabulated function raised StopIteration") from error
    if terms_in(list(guards)):
        raise TermError("a tabulated function gave a value that the solver has yet to choose; pass it as an argument")
    return watching.admitted(from_guards(guards))


def _unblurred(firsts: dict[Any, Any], value: Any) -> Any:
    """Cases are keyed by their values, which would make one case of 1, 1.0 and True."""
    if not indistinguishable(first := firsts.setdefault(value, value), value):
        raise TermError(
            f"a hook gives both {first!r:.40} and {value!r:.40}, which terms cannot tell apart; use one type"
        )
    return value


def from_guards(guards: dict[Any, Any]) -> Any:
    """The simplest term that has each value where its guard holds."""
    possible = {value: guard for value, guard in guards.items() if guard is not False}
    for value, guard in possible.items():
        if guard is True or len(possible) == 1:
            return value
    if all(type(value) is bool for value in possible):
        return possible[True]
    return Cases(possible)


def choice(variable: Variable, options: Sequence[Any]) -> Any:
    """The option at the variable's index."""
    firsts: dict[Any, Any] = {}
    return from_guards({_unblurred(firsts, option): among(variable, 1 << i) for i, option in enumerate(options)})


def pick_case(condition: Truth, then: Any, otherwise: Any) -> Any:
    a, b = cases_of(then), cases_of(otherwise)
    other, firsts = not_(condition), {value: value for value in a}
    for value in b:
        _unblurred(firsts, value)
    return from_guards(
        {
            value: a[value]
            if a.get(value) is b.get(value)
            else any_of((all_of((condition, a.get(value, False))), all_of((other, b.get(value, False)))))
            for value in a | b
        }
    )


def cases_of(term: Any) -> dict[Any, Any]:
    """Each value that a finite term can take, with the condition under which it does."""
    if isinstance(term, Cases):
        return term.guards
    if isinstance(term, Truth):
        return {False: not_(term), True: term}
    if isinstance(term, Number):
        if term.rough and term.weights:
            raise TermError(
                "a tabulated function, or an operator such as % or //, was given a Real or a sum of floats; "
                "terms round in another way, so do the arithmetic inside the function"
            )
        value = term.constant
        for atom, weight in term.weights.items():
            value = tabulate(lambda so_far, factor, weight: so_far + factor * weight, (value, atom, weight))
        return cases_of(tabulate(lambda finite, veto: math.inf if veto else finite, (value, term.veto)))
    if isinstance(term, Word):
        return _cases_of_word(term)
    if not isinstance(term, Term):
        if type(term) not in SCALARS and terms_in(term):
            return cases_of(tabulate(lambda value: value, [term]))
        return {term: True}
    if term.op == "length":  # type: ignore[attr-defined]
        return {length: term == length for length in term.args[0].values.lengths}  # type: ignore[attr-defined]
    raise TermError(
        "a tabulated function, or an operator such as % or //, was given a Real or an Integer of over 256 values; "
        "use +, -, * and upsynth.ite on those, or a Choice"
    )


def _cases_of_word(word: Word) -> dict[Any, Any]:
    if word.op == "either":
        return cases_of(pick_case(*word.args))
    if word.op == "concat":
        joined = word.args[0]
        for part in word.args[1:]:
            joined = tabulate(operator.add, (joined, part))
        return cases_of(joined)
    hole = word.args[0].values
    _refuse_past_limit(hole.count())
    return {value: word == value for value in hole.values()}


def _refuse_past_limit(combinations: float) -> None:
    if combinations > MOST_COMBINATIONS:
        raise TermError(
            f"a tabulated function has over {MOST_COMBINATIONS:,} combinations of arguments; split it into smaller ones"
        )
