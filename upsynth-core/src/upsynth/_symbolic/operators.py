"""Conditionals, comparisons, `+` and `*`, for any mix of plain values and a solver's terms.

Each function looks at its arguments and passes them to the module for their kind. A term is Boolean (`Truth`), a linear
expression (`Number`) or one of its non-linear atoms (`Quantity`), a string (`Word`), or one of finitely many plain
values (`Cases`). An operation on `Cases` is *tabulated*: Python's own operator is run on each combination of values.
The result must always be what Python would give for the chosen values. Where that cannot be ensured, they raise
`TermError`.
"""

from __future__ import annotations

import math
import operator
from numbers import Real
from typing import Any

from upsynth._errors import TermError
from upsynth._language.spaces import rebuild
from upsynth._symbolic import numbers, words
from upsynth._symbolic.cases import cases_of, pick_case, tabulate, terms_in
from upsynth._symbolic.faithful import SCALARS
from upsynth._symbolic.logic import all_of, any_of, not_, pick_truth, truth
from upsynth._symbolic.terms import Cases, Number, Quantity, Term, Truth, Word


def ite(condition: Any, then: Any, otherwise: Any) -> Any:
    """Returns `then if condition else otherwise`. Tuples, named tuples, lists and dicts are chosen item by item."""
    if type(condition) is not Truth:
        condition = truth(condition)
        if type(condition) is bool:
            return then if condition else otherwise
    if type(then) is float and type(otherwise) is float and then != otherwise and math.isfinite(then - otherwise):
        # The commonest case in a noise model.
        return Number(otherwise, {condition: then - otherwise}, abs(then) + abs(otherwise), True)
    if then is otherwise:
        return then
    if isinstance(then, bool | Truth) and isinstance(otherwise, bool | Truth):
        return pick_truth(condition, then, otherwise)
    if isinstance(then, Word) or isinstance(otherwise, Word):
        return words.either(condition, then, otherwise)
    if _belongs_in_sum(then, otherwise) or _belongs_in_sum(otherwise, then):
        return numbers.pick(condition, _as_sum(then), _as_sum(otherwise))
    return _pick_structure(condition, then, otherwise)


def _pick_structure(condition: Truth, then: Any, otherwise: Any) -> Any:
    """Chooses item by item between containers of one shape, and otherwise between whole values, as `Cases`."""
    if isinstance(then, dict) and type(then) is type(otherwise) and list(dict.keys(then)) == list(dict.keys(otherwise)):
        return type(then)({key: ite(condition, value, dict.get(otherwise, key)) for key, value in then.items()})
    for like, other in ((then, otherwise), (otherwise, then)):
        if _is_container(like) and all(_has_same_shape(case, like) for case in _possible_values(other)):
            items = [ite(condition, a, b) for a, b in zip(then, otherwise, strict=True)]
            return rebuild(like, items) if isinstance(like, tuple) else items
    if _holds_terms(then) or _holds_terms(otherwise):
        raise TermError("the alternatives of a choice must have the same shape, such as tuples of one length")
    return pick_case(condition, then, otherwise)


def _belongs_in_sum(value: Any, other: Any) -> bool:
    """Whether a choice between these two is best kept as a `Number`. Ints stay `Cases`, as they may be indexes."""
    numeric = isinstance(other, Number | Quantity) or all(isinstance(case, Real) for case in _possible_values(other))
    return isinstance(value, Number | Quantity | float) and numeric


def _as_sum(value: Any) -> Number:
    """Returns a value as a `Number`. One that may be a bool is marked inexact, since a sum would forget that type."""
    number = numbers.as_number(value)
    if any(type(case) is bool for case in _possible_values(value)):
        # The mark keeps it from tabulated functions, which could tell True from 1.
        return Number(number.constant, number.weights, number.magnitude, True, number.infinite_if)
    return number


def _possible_values(value: Any) -> Any:
    return cases_of(value) if isinstance(value, Cases | Truth) else (value,)


def _is_container(value: Any) -> bool:
    return isinstance(value, tuple | list) and not words.is_string(value)


def _has_same_shape(value: Any, container: Any) -> bool:
    return type(value) is type(container) and len(value) == len(container)


def _has_length(value: Any, length: int) -> bool:
    return isinstance(value, tuple | list) and len(value) == length


def _holds_terms(value: Any) -> bool:
    return isinstance(value, tuple | list) and any(isinstance(item, Term) or _holds_terms(item) for item in value)


def _is_itemwise(value: Any) -> bool:
    """Whether a container must be compared item by item: it is a list, or holds a term, a list or a dict."""
    if isinstance(value, tuple):
        return any(isinstance(item, Term | dict) or _is_itemwise(item) for item in value)
    return isinstance(value, list)


def equal(a: Any, b: Any) -> Any:
    """Returns `a == b`, also for tuples, lists and dicts that hold terms. A list equals the tuple of its items."""
    if type(b) is Word or not isinstance(a, Term):
        a, b = b, a  # Now `a` is a term if either is, and a `Word` if either is.
    if type(a) is Word:
        return _equal_to_word(a, b)
    if isinstance(a, dict) and isinstance(b, dict):  # A `Subset`'s value may leave out the keys that are False.
        return all_of(equal(a.get(key, False), b.get(key, False)) for key in dict([*a.items(), *b.items()]))
    if _is_itemwise(a) or _is_itemwise(b):
        if type(a) is Cases:
            return any_of(all_of((guard, equal(option, b))) for option, guard in a.guards.items())
        size = len(a if _is_itemwise(a) else b)
        return _has_length(a, size) and _has_length(b, size) and all_of(tuple(map(equal, a, b)))
    return _equal_to_term(a, b) if isinstance(a, Term) else a == b


def _equal_to_term(a: Term, b: Any) -> Any:
    """Returns `a == b`, for a numeric or finite term and a value that need not be compared item by item."""
    if isinstance(a, Number | Quantity) or isinstance(b, Number | Quantity):
        if isinstance(b, str | tuple | frozenset | dict | None):
            return False
        if not isinstance(b, Term | Real):
            raise TermError(f"a hook compared a sum of unknowns with {b!r:.40}; use an int or a float")
        return all_of((at_most(a, b), at_most(b, a)))
    if not isinstance(b, Term) and type(b) not in (str, int, bool, tuple, type(None)):
        return tabulate(operator.eq, (a, b))
    left, right = cases_of(a), cases_of(b)
    shared = [value for value in right if value in left and value == value]  # NaN is found by `in`, but equals nothing.
    return any_of(all_of((left[value], right[value])) for value in shared)


def _equal_to_word(word: Word, other: Any) -> Any:
    """Returns `word == other`. Strings that are both unknown are compared symbol by symbol."""
    if type(other) is str or (type(other) is tuple and SCALARS.issuperset(map(type, other))):
        return words.equals(word, other)
    if type(other) in SCALARS or isinstance(other, Number | Quantity | Truth):
        return False
    own_types, other_types = words.types_of(word), words.types_of(other)
    if len(own_types) > 1 or len(other_types) > 1 or not other_types <= {str, tuple}:
        raise TermError(f"a hook compared a Text with a {type(other).__name__} that need not be a string of its kind")
    if own_types != other_types:
        return False
    if not isinstance(other, Term):
        if not terms_in(other):
            return words.equals(word, tuple(other))
        symbols = (equal(words.symbol_at(word, i), item) for i, item in enumerate(other))
        return all_of((words.length(word) == len(other), *symbols))
    positions = range(max(words.longest(word), words.longest(other)))
    return all_of(equal(words.symbol_at(word, i), words.symbol_at(other, i)) for i in positions)


def equal_strictly(a: Term, b: Any) -> Any:
    """Returns Python's `a == b`, for which no tuple equals a list. No term's value is a list, or holds one."""
    return False if _holds_list(b) else equal(a, b)


def _holds_list(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, tuple) and any(map(_holds_list, value)))


def at_most(a: Any, b: Any) -> Any:
    """Returns `a <= b`. A float beside a sum of integers is first rounded to an int, to keep the comparison exact."""
    if not (isinstance(a, Number | Quantity) or isinstance(b, Number | Quantity)):
        return tabulate(operator.le, (a, b))
    if isinstance(a, float) and not math.isfinite(a):
        numbers.require_finite(numbers.as_number(b))
        return a < 0
    if isinstance(b, float) and not math.isfinite(b):
        numbers.require_finite(numbers.as_number(a))
        return b > 0
    if isinstance(a, float) and not numbers.as_number(b).inexact:
        a = math.ceil(a)
    elif isinstance(b, float) and not numbers.as_number(a).inexact:
        b = math.floor(b)
    return numbers.nonpositive(numbers.total((a, -b)))


def less(a: Any, b: Any) -> Any:
    """Returns `a < b`. That is `not b <= a` only for numbers other than NaN, and not for sets, for example."""
    if isinstance(a, Number | Quantity) or isinstance(b, Number | Quantity):
        has_nan = any(isinstance(side, float) and math.isnan(side) for side in (a, b))
        return False if has_nan else not_(at_most(b, a))
    return tabulate(operator.lt, (a, b))


def add(a: Any, b: Any) -> Any:
    """Returns `a + b`. Two `Cases` become a sum or a concatenation, which is smaller than a table of their pairs."""
    if type(a) is Word or type(b) is Word:
        return words.concat(words.parts_of(a) + words.parts_of(b))
    if type(a) is Number or type(b) is Number:
        return numbers.total((a, b))
    if not (isinstance(a, Term) and isinstance(b, Term)) and (isinstance(a, Cases) or isinstance(b, Cases)):
        return tabulate(operator.add, (a, b))
    if words.is_string(a) and words.is_string(b):
        return words.concat((a, b))
    return numbers.total((a, b))


def multiply(a: Any, b: Any) -> Any:
    """Returns `a * b`, where at least one is a term."""
    if {type(side) for side in (a, b) if isinstance(side, Term)} == {Cases}:
        return tabulate(operator.mul, (a, b))
    return numbers.product(*map(numbers.as_number, (a, b) if isinstance(a, Term) else (b, a)))
