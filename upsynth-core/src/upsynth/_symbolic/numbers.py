"""Arithmetic on terms, kept as weighted sums so that a linear solver can read them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from upsynth._errors import TermError
from upsynth._language.holes import Real
from upsynth._symbolic.logic import all_of, any_of, not_, pick_truth
from upsynth._symbolic.terms import Atom, Cases, Number, Quantity, Term, Truth, Word
from upsynth._symbolic.watching import evaluated

LARGEST = 1e300


def as_number(value: Any) -> Number:
    if type(value) is Number:
        return value
    if type(value) is Truth:
        return Number(0, {value: 1}, 1, False)
    if type(value) is Quantity:
        return Number(0, {value: 1}, *_extent(value))
    if isinstance(value, Word):
        raise TermError("a hook used a string as a number")
    if isinstance(value, Cases):
        finite = {_plain(option): guard for option, guard in value.guards.items() if option != math.inf}
        least = min(finite)
        weights: dict[Atom, float] = {guard: option - least for option, guard in finite.items() if option != least}
        rough = any(type(option) is float for option in finite)
        return Number(least, weights, 2 * max(map(abs, finite)), rough, value.guards.get(math.inf, False))
    if value == math.inf:
        return Number(0, {}, 0, False, True)
    value = _plain(value)
    return Number(value, {}, abs(value), type(value) is float)


def _plain(value: Any) -> float:
    """Numbers of other types, such as NumPy's short ones, round or overflow in ways of their own."""
    if isinstance(value, int) or (type(value).__name__ == "int64" and abs(value) < 2**31):
        return int(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    raise TermError(f"a hook put {value!r:.40} in a sum with unknowns, which takes only ints and finite floats")


def _extent(quantity: Quantity) -> tuple[float, bool]:
    """Its size, and whether it is rough."""
    match quantity.op, quantity.args:
        case "real", (variable,):
            return max(abs(variable.values.low), abs(variable.values.high)), isinstance(variable.values, Real)
        case "length", (variable,):
            return variable.values.longest, False
        case "pick", (_, a, b):
            return max(a.size, b.size), a.rough or b.rough
        case "product", (a, b):
            return a.size * b.size, a.rough or b.rough
    return 0.0, True  # A deferred cost, which is only ever added up.


def _simplest(constant: float, weights: dict[Atom, float], size: float, rough: bool, veto: Any) -> Any:
    """A sum whose unknowns cancel is a constant only if nothing was rounded on the way."""
    if veto is True:
        return math.inf
    return Number(constant, weights, size, rough, veto) if weights or rough or veto is not False else constant


def total(values: Iterable[Any]) -> Any:
    """`sum(values)`, in linear time when they are terms."""
    constant: float = 0
    size: float = 0
    weights: dict[Atom, float] = {}
    vetoes = []
    rough = unknown = False
    for value in evaluated(values):
        if type(value) is float or not isinstance(value, Term):
            constant += value
            size += abs(value)
            continue
        number, unknown = as_number(value), True
        constant += number.constant
        size += number.size
        rough = rough or number.rough
        if weights.keys().isdisjoint(number.weights):
            weights.update(number.weights)  # This uses the stored hashes.
        else:
            for atom, weight in number.weights.items():
                weights[atom] = weights.get(atom, 0) + weight
                if not weights[atom]:
                    del weights[atom]
        if number.veto is not False:
            vetoes.append(number.veto)
    if not unknown or constant == math.inf:
        return constant
    constant = _plain(constant)
    return _simplest(constant, weights, size, rough or type(constant) is float, any_of(vetoes) if vetoes else False)


def scale(number: Number, factor: float) -> Any:
    if number.veto is not False and factor <= 0:
        raise TermError("a cost that may be infinite can only be added, chosen or scaled by a positive number")
    weights = {atom: weight * factor for atom, weight in number.weights.items()} if factor else {}
    if not weights and not factor:
        return number.constant * factor
    rough = number.rough or type(factor) is float
    return _simplest(number.constant * factor, weights, number.size * abs(factor), rough, number.veto)


def product(a: Number, b: Number) -> Any:
    if b.veto is True:
        raise TermError("a hook multiplied by infinity; write ite(condition, math.inf, 0) to forbid something")
    if not b.weights and b.veto is False:
        found = scale(a, b.constant)
        return found if b.size == abs(b.constant) else _resized(found, a.size * b.size, a.rough or b.rough)
    if not _only_truths(a):
        a, b = b, a
    if not _only_truths(a):
        return as_number(next(iter(a.weights)).pool.atom(Quantity, "product", _finite(a), _finite(b)))
    zero = as_number(0)
    parts = [pick(atom, as_number(scale(b, weight)), zero) for atom, weight in a.weights.items()]  # type: ignore[arg-type]
    return _resized(total([scale(b, _finite(a).constant), *parts]), 2 * a.size * b.size, a.rough or b.rough)


def _resized(value: Any, size: float, rough: bool) -> Any:
    number = as_number(value)
    return _simplest(number.constant, number.weights, size, rough, number.veto)


def pick(condition: Truth, a: Number, b: Number) -> Any:
    """`a if condition else b`."""
    veto, size, rough = pick_truth(condition, a.veto, b.veto), max(a.size, b.size), a.rough or b.rough
    if a.veto is True or b.veto is True:
        allowed = b if a.veto is True else a
        return _simplest(allowed.constant, allowed.weights, size, rough, veto)
    common = {atom: weight for atom, weight in a.weights.items() if b.weights.get(atom) == weight}
    a, b = (
        Number(n.constant, {atom: w for atom, w in n.weights.items() if atom not in common}, n.size, n.rough)
        for n in (a, b)
    )
    parts: list[Any] = [Number(0, common, 0, False, veto)]
    if _only_truths(a) and _only_truths(b):
        parts += [b.constant, scale(as_number(condition), a.constant - b.constant)]
        parts += [
            scale(as_number(all_of((guard, atom))), weight)
            for guard, side in ((condition, a), (not_(condition), b))
            for atom, weight in side.weights.items()
        ]
    else:
        parts.append(condition.pool.atom(Quantity, "pick", condition, a, b))
    return _resized(total(parts), size, rough)


def nonpositive(value: Any) -> Any:
    number = _finite(as_number(value))
    if not number.size < LARGEST:
        raise TermError("a hook compared numbers that may be too large for a float")
    if _only_truths(number):
        if number.constant + sum(weight for weight in number.weights.values() if weight > 0) <= -number.margin:
            return True
        if number.constant + sum(weight for weight in number.weights.values() if weight < 0) > number.margin:
            return False
    if not number.weights:
        raise TermError("a hook compared two floats that differ only by their rounding")
    return next(iter(number.weights)).pool.atom(Truth, "nonpositive", number)


def _only_truths(number: Number) -> bool:
    return all(type(atom) is Truth for atom in number.weights)


def _finite(number: Number) -> Number:
    if number.veto is not False:
        raise TermError("a cost that may be infinite can only be added, chosen or scaled by a positive number")
    return number
