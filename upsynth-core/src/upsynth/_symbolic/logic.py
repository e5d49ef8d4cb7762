"""And, or and not, for plain values and for a solver's terms alike.

Each function returns a bool if the answer is already known, and otherwise a `Truth`, which is a Boolean term. Formulas
are simplified as they are built. In particular, all tests of one finite variable are kept as one bit mask of its
values, so `k == 1 or k == 2` is the single term `among(k, 0b110)`.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

from upsynth._symbolic.terms import Cases, Term, Truth, Variable, Word
from upsynth._symbolic.watching import evaluated


def among(variable: Variable, mask: int) -> Any:
    """Returns whether the bit of `mask` at a finite variable's index is set."""
    if mask in (0, (1 << variable.values) - 1):
        return mask != 0
    return variable.pool.atom(Truth, "among", variable, mask)


def truth(value: Any) -> Any:
    """Returns `bool(value)`, as a bool or a `Truth`."""
    if type(value) is Truth:
        return value
    if isinstance(value, Cases):
        return any_of(guard for option, guard in value.guards.items() if option)
    if type(value) is Word:
        return not_(any_of(operator.eq(value, empty) for empty in ("", ())))
    return operator.ne(value, 0) if isinstance(value, Term) else bool(value)


def not_(condition: Any) -> Any:
    """Returns `not condition`."""
    condition = truth(condition)
    if type(condition) is bool:
        return not condition
    if condition.op == "among":
        variable, mask = condition.args
        return among(variable, mask ^ ((1 << variable.values) - 1))
    return condition.args[0] if condition.op == "not" else condition.pool.atom(Truth, "not", condition)


def all_of(conditions: Iterable[Any]) -> Any:
    """Returns `all(conditions)`."""
    return _join("and", conditions)


def any_of(conditions: Iterable[Any]) -> Any:
    """Returns `any(conditions)`."""
    return _join("or", conditions)


def implies(condition: Any, consequence: Any) -> Any:
    """Returns `not condition or consequence`."""
    return any_of((not_(condition), consequence))


def _join(op: str, conditions: Iterable[Any]) -> Any:
    """Returns the "and" or the "or" of the conditions, without constants or repeats, and with masks merged."""
    absorbing = op == "or"  # The value that decides the result alone: True for "or", and False for "and".
    masks: dict[Variable, int] = {}
    kept: dict[Truth, None] = {}
    for condition in map(truth, evaluated(conditions)):
        if condition is absorbing:
            return absorbing
        if type(condition) is bool:
            continue
        if condition.op == "among":
            variable, mask = condition.args
            other = masks.get(variable, mask)
            masks[variable] = mask | other if absorbing else mask & other
        else:
            kept[condition] = None
    for variable, mask in masks.items():
        merged = among(variable, mask)
        if merged is absorbing:
            return absorbing
        kept[merged] = None
    if len(kept) < 2:
        return next(iter(kept), not absorbing)
    if any(part.op == "not" and part.args[0] in kept for part in kept):  # Both p and not p.
        return absorbing
    parts = sorted(kept, key=operator.attrgetter("serial"))
    return parts[0].pool.atom(Truth, op, *parts)


def pick_truth(condition: Truth, then: Any, otherwise: Any) -> Any:
    """Returns `then if condition else otherwise`, where both are bools or `Truth`s."""
    if then is otherwise:
        return then
    if then is True:
        return any_of((condition, otherwise))
    if otherwise is True:
        return implies(condition, then)
    return any_of((all_of((condition, then)), all_of((not_(condition), otherwise))))


def conjuncts(condition: Any) -> list[Any]:
    """Returns conditions that all hold exactly when `condition` does, split as finely as its form allows."""
    found: dict[Any, None] = {}
    pending = [condition]
    while pending:
        part = pending.pop()
        if type(part) is Truth and part.op == "and":
            pending += part.args
        elif type(part) is Truth and part.op == "not" and part.args[0].op == "or":
            pending += map(not_, part.args[0].args)
        elif part is not True:
            found[part] = None
    return list(found)
