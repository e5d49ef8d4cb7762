"""And, or and not, on booleans and on terms."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any

from upsynth._symbolic.terms import Cases, Term, Truth, Variable, Word
from upsynth._symbolic.watching import evaluated


def among(variable: Variable, mask: int) -> Any:
    """Whether the bit at the variable's index is set in `mask`."""
    if mask in (0, (1 << variable.values) - 1):
        return mask != 0
    return variable.pool.atom(Truth, "among", variable, mask)


def truth(value: Any) -> Any:
    """`value` as a bool or a `Truth`, by Python's rules."""
    if type(value) is Truth:
        return value
    if isinstance(value, Cases):
        return any_of(guard for option, guard in value.guards.items() if option)
    if type(value) is Word:
        return not_(any_of(operator.eq(value, empty) for empty in ("", ())))
    return operator.ne(value, 0) if isinstance(value, Term) else bool(value)


def not_(condition: Any) -> Any:
    """`not condition`."""
    condition = truth(condition)
    if type(condition) is bool:
        return not condition
    if condition.op == "among":
        variable, mask = condition.args
        return among(variable, mask ^ ((1 << variable.values) - 1))
    return condition.args[0] if condition.op == "not" else condition.pool.atom(Truth, "not", condition)


def all_of(conditions: Iterable[Any]) -> Any:
    """`all(conditions)`."""
    return _join("and", conditions)


def any_of(conditions: Iterable[Any]) -> Any:
    """`any(conditions)`."""
    return _join("or", conditions)


def implies(condition: Any, consequence: Any) -> Any:
    """`not condition or consequence`."""
    return any_of((not_(condition), consequence))


def _join(op: str, conditions: Iterable[Any]) -> Any:
    decisive = op == "or"
    masks: dict[Variable, int] = {}
    kept: dict[Truth, None] = {}
    for condition in map(truth, evaluated(conditions)):
        if condition is decisive:
            return decisive
        if type(condition) is bool:
            continue
        if condition.op == "among":
            variable, mask = condition.args
            other = masks.get(variable, mask)
            masks[variable] = mask | other if decisive else mask & other
        else:
            kept[condition] = None
    for variable, mask in masks.items():
        merged = among(variable, mask)
        if merged is decisive:
            return decisive
        kept[merged] = None
    if len(kept) < 2:
        return next(iter(kept), not decisive)
    if any(part.op == "not" and part.args[0] in kept for part in kept):
        return decisive
    parts = sorted(kept, key=operator.attrgetter("serial"))
    return parts[0].pool.atom(Truth, op, *parts)


def pick_truth(condition: Truth, then: Any, otherwise: Any) -> Any:
    if then is otherwise:
        return then
    if then is True:
        return any_of((condition, otherwise))
    if otherwise is True:
        return implies(condition, then)
    return any_of((all_of((condition, then)), all_of((not_(condition), otherwise))))


def conjuncts(condition: Any) -> list[Any]:
    """Conditions that all hold exactly when `condition` does, split as finely as its form allows."""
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
