"""Runs plain Python functions on a solver's finite terms, by calling them on each combination of values.

A finite term is a `Cases`: a dict from each value that it may take to its *guard*, the Boolean term under which it
does. If `k` is {1: p, 2: q, 3: r}, then tabulating `k % 2` gives {1: p or r, 0: q}. The function never sees a term, so
it may use any Python.
"""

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
"""The most calls that one table may take."""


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
    """Whether arguments need searching for terms. Only while the hooks are being compiled can one lie deep inside."""
    return watching.active is not None or any(map(isinstance, args, repeat(Term)))


def terms_in(value: Any) -> list[Term]:
    """Returns the terms in nested tuples, lists and dicts. Raises `TermError` if another object holds one."""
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
    """Returns a copy of nested tuples, lists and dicts, with `replace(term)` in place of each term."""
    if isinstance(value, tuple):
        return rebuild(value, [substitute(item, replace) for item in value])
    if type(value) is list:
        return [substitute(item, replace) for item in value]
    if type(value) is dict:
        return {key: substitute(item, replace) for key, item in value.items()}
    return replace(value) if isinstance(value, Term) else value


def tabulate(function: Callable[..., Any], args: Sequence[Any]) -> Any:
    """Returns `function(*args)` as a term, from a plain call for each combination of the values of their terms."""
    found = terms_in(tuple(args))
    if not found:
        return watching.admitted(function(*args))
    cases_by_id = {id(term): cases_of(term) for term in found}
    _refuse_past_limit(math.prod(map(len, cases_by_id.values())))
    is_nested = len(found) > sum(map(isinstance, args, repeat(Term)))
    chosen: dict[int, Any] = {}
    seen_results: dict[Any, Any] = {}

    def guards_by_result(open_ids: list[int]) -> dict[Any, Any]:
        """Returns each result with its guard, given the values `chosen` for all terms but those with these ids."""
        if not open_ids:
            if is_nested:
                values = substitute(tuple(args), lambda term: chosen[id(term)])
            else:
                values = [chosen.get(id(arg), arg) for arg in args]
            return {_as_key(function(*values), seen_results): True}
        first, *rest = open_ids
        # For each result, the first term's guards are grouped by the guard that the other terms must then meet.
        # That keeps the formula for a table of pairs linear in size.
        groups: dict[Any, dict[Any, list[Any]]] = {}
        for value, guard in cases_by_id[first].items():
            chosen[first] = value
            for result, rest_guard in guards_by_result(rest).items():
                groups.setdefault(result, {}).setdefault(rest_guard, []).append(guard)
        return {
            result: any_of([all_of((any_of(guards), rest_guard)) for rest_guard, guards in group.items()])
            for result, group in groups.items()
        }

    try:
        with watching.tabulating():
            guards = guards_by_result(list(cases_by_id))
    except StopIteration as error:  # It would end a loop around this call for every value of the terms.
        raise TermError("a tabulated function raised StopIteration") from error
    if terms_in(list(guards)):
        raise TermError("a tabulated function gave a value that the solver has yet to choose; pass it as an argument")
    return watching.admitted(from_guards(guards))


def _as_key(value: Any, seen: dict[Any, Any]) -> Any:
    """Returns the value. Raises `TermError` if a dict would merge it with a different one in `seen`, as 1 with True."""
    if not indistinguishable(first := seen.setdefault(value, value), value):
        raise TermError(
            f"a hook gives both {first!r:.40} and {value!r:.40}, which terms cannot tell apart; use one type"
        )
    return value


def from_guards(guards: dict[Any, Any]) -> Any:
    """Returns the simplest term, or plain value, that has each value where its guard holds."""
    possible = {value: guard for value, guard in guards.items() if guard is not False}
    for value, guard in possible.items():
        if guard is True or len(possible) == 1:
            return value
    if all(type(value) is bool for value in possible):
        return possible[True]
    return Cases(possible)


def choice(variable: Variable, options: Sequence[Any]) -> Any:
    """Returns `options[variable]`, for a finite variable."""
    seen: dict[Any, Any] = {}
    return from_guards({_as_key(option, seen): among(variable, 1 << i) for i, option in enumerate(options)})


def pick_case(condition: Truth, then: Any, otherwise: Any) -> Any:
    """Returns `then if condition else otherwise`, for finite terms or plain values."""
    then_cases, other_cases, negation = cases_of(then), cases_of(otherwise), not_(condition)
    seen = {value: value for value in then_cases}
    for value in other_cases:
        _as_key(value, seen)
    guards = {}
    for value in seen:
        if_then, if_other = then_cases.get(value, False), other_cases.get(value, False)
        if if_then is if_other:
            guards[value] = if_then
        else:
            guards[value] = any_of((all_of((condition, if_then)), all_of((negation, if_other))))
    return from_guards(guards)


def cases_of(term: Any) -> dict[Any, Any]:
    """Returns each value that a term can take, with its guard. Raises `TermError` if they cannot be listed."""
    if isinstance(term, Cases):
        return term.guards
    if isinstance(term, Truth):
        return {False: not_(term), True: term}
    if isinstance(term, Number):
        return _cases_of_sum(term)
    if isinstance(term, Word):
        return _cases_of_word(term)
    if not isinstance(term, Term):
        if type(term) not in SCALARS and terms_in(term):  # A container of terms.
            return cases_of(tabulate(lambda value: value, [term]))
        return {term: True}
    if term.op == "length":  # type: ignore[attr-defined]
        return {length: term == length for length in term.args[0].values.lengths}  # type: ignore[attr-defined]
    raise TermError(
        "a tabulated function, or an operator such as % or //, was given a Real or an Integer of over 256 values; "
        "use +, -, * and upsynth.ite on those, or a Choice"
    )


def _cases_of_sum(number: Number) -> dict[Any, Any]:
    """Returns the values of a linear expression with their guards, by adding one of its terms at a time."""
    if number.inexact and number.weights:
        raise TermError(
            "a tabulated function, or an operator such as % or //, was given a Real or a sum of floats; "
            "terms round in another way, so do the arithmetic inside the function"
        )
    value = number.constant
    for atom, weight in number.weights.items():
        value = tabulate(lambda so_far, factor, weight: so_far + factor * weight, (value, atom, weight))
    value = tabulate(lambda finite, is_infinite: math.inf if is_infinite else finite, (value, number.infinite_if))
    return cases_of(value)


def _cases_of_word(word: Word) -> dict[Any, Any]:
    """Returns every string that a string term can be, with its guard."""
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
