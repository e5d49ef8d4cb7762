"""Arithmetic on terms, kept as weighted sums so that a linear solver can read them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from upsynth._errors import DomainError
from upsynth._symbolic.logic import all_of, any_of, not_, pick_truth
from upsynth._symbolic.terms import Atom, Cases, Number, Quantity, Truth, Word


def as_number(value: Any) -> Number:
    if type(value) is Number:
        return value
    if isinstance(value, Truth | Quantity):
        return Number(0, {value: 1})
    if isinstance(value, Word):
        raise DomainError("a hook used a string as a number")
    if isinstance(value, Cases):
        finite = {option: guard for option, guard in value.guards.items() if option != math.inf}
        least = min(finite)
        weights: dict[Atom, float] = {guard: option - least for option, guard in finite.items() if option != least}
        return Number(least, weights, value.guards.get(math.inf, False))
    return Number(0, {}, True) if value == math.inf else Number(value, {})


def _simplest(constant: float, weights: dict[Atom, float], veto: Any) -> Any:
    if veto is True:
        return math.inf
    return Number(constant, weights, veto) if weights or veto is not False else constant


def total(values: Iterable[Any]) -> Any:
    """`sum(values)`, in linear time when they are terms."""
    constant: float = 0
    weights: dict[Atom, float] = {}
    vetoes = []
    for value in values:
        if type(value) is float or type(value) is int:
            constant += value
            continue
        number = as_number(value)
        constant += number.constant
        for atom, weight in number.weights.items():
            weights[atom] = weights.get(atom, 0) + weight
            if not weights[atom]:
                del weights[atom]
        if number.veto is not False:
            vetoes.append(number.veto)
    return _simplest(constant, weights, constant == math.inf or (any_of(vetoes) if vetoes else False))


def scale(number: Number, factor: float) -> Any:
    if number.veto is not False and factor <= 0:
        raise DomainError("a cost that may be infinite can only be added, chosen or scaled by a positive number")
    if not math.isfinite(factor):
        raise DomainError("a hook multiplied by infinity; write ite(condition, math.inf, 0) to forbid something")
    weights = {atom: weight * factor for atom, weight in number.weights.items()} if factor else {}
    return _simplest(number.constant * factor, weights, number.veto)


def product(a: Number, b: Number) -> Any:
    if not b.weights and b.veto is False:
        return scale(a, b.constant)
    if not _only_truths(a):
        a, b = b, a
    if not _only_truths(a):
        return as_number(next(iter(a.weights)).pool.atom(Quantity, "product", _finite(a), _finite(b)))
    zero = Number(0, {})
    parts = [pick(atom, as_number(scale(b, weight)), zero) for atom, weight in a.weights.items()]  # type: ignore[arg-type]
    return total([scale(b, _finite(a).constant), *parts])


def pick(condition: Truth, a: Number, b: Number) -> Any:
    """`a if condition else b`."""
    veto = Number(0, {}, pick_truth(condition, a.veto, b.veto))
    if a.veto is True or b.veto is True:
        allowed = b if a.veto is True else a
        return _simplest(allowed.constant, allowed.weights, veto.veto)
    common = {atom: weight for atom, weight in a.weights.items() if b.weights.get(atom) == weight}
    a, b = (Number(n.constant, {atom: w for atom, w in n.weights.items() if atom not in common}) for n in (a, b))
    if not (_only_truths(a) and _only_truths(b)):
        return total([veto, Number(0, common), condition.pool.atom(Quantity, "pick", condition, a, b)])
    parts = [
        scale(as_number(all_of((guard, atom))), weight)
        for guard, side in ((condition, a), (not_(condition), b))
        for atom, weight in side.weights.items()
    ]
    return total([veto, Number(b.constant, common), Number(0, {condition: a.constant - b.constant}), *parts])


def nonpositive(value: Any) -> Any:
    number = _finite(as_number(value))
    if _only_truths(number):
        if number.constant + sum(weight for weight in number.weights.values() if weight > 0) <= 0:
            return True
        if number.constant + sum(weight for weight in number.weights.values() if weight < 0) > 0:
            return False
    return next(iter(number.weights)).pool.atom(Truth, "nonpositive", number)


def _only_truths(number: Number) -> bool:
    return all(type(atom) is Truth for atom in number.weights)


def _finite(number: Number) -> Number:
    if number.veto is not False:
        raise DomainError("a cost that may be infinite can only be added, chosen or scaled by a positive number")
    return number
