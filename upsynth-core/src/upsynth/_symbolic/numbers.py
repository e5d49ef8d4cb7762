"""Arithmetic on a solver's terms, kept as linear expressions wherever possible so that a linear solver can read them.

A `Number` is a constant plus a weighted sum of atoms. An atom is a Boolean term (`Truth`), which counts as 0 or 1, or a
non-linear numeric term (`Quantity`). So "3 if c else 1" becomes `1 + 2 * c`.

Each operation also carries three facts along: `infinite_if`, the condition under which the value is infinite;
`inexact`, whether Python would have computed it in floats; and `magnitude`, from which its rounding error is bounded.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from upsynth._errors import TermError
from upsynth._language.holes import Real
from upsynth._symbolic.logic import all_of, any_of, not_, pick_truth
from upsynth._symbolic.terms import Atom, Cases, Number, Quantity, Term, Truth, Word
from upsynth._symbolic.watching import evaluated

LARGEST_COMPARABLE = 1e300
"""A larger magnitude could overflow as a float, though not in the solver."""
LARGEST_NUMPY_INT = 2**31
"""The product of two smaller 64-bit integers cannot overflow."""


def as_number(value: Any) -> Number:
    """Returns a numeric term or a plain number as a `Number`."""
    if type(value) is Number:
        return value
    if type(value) is Truth:
        return Number(0, {value: 1}, magnitude=1, inexact=False)
    if type(value) is Quantity:
        return Number(0, {value: 1}, *_magnitude_and_inexactness(value))
    if isinstance(value, Word):
        raise TermError("a hook used a string as a number")
    if isinstance(value, Cases):  # The least value, plus each other's difference from it where that one is chosen.
        finite = {_plain(option): guard for option, guard in value.guards.items() if option != math.inf}
        least = min(finite)
        weights: dict[Atom, float] = {guard: option - least for option, guard in finite.items() if option != least}
        inexact = any(type(option) is float for option in finite)
        magnitude = 2 * max(map(abs, finite))
        return Number(least, weights, magnitude, inexact, infinite_if=value.guards.get(math.inf, False))
    if value == math.inf:
        return Number(0, {}, magnitude=0, inexact=False, infinite_if=True)
    value = _plain(value)
    return Number(value, {}, abs(value), type(value) is float)


def _plain(value: Any) -> float:
    """Returns an int or a finite float. Other types, such as NumPy's short ones, round in other ways, so it raises."""
    if isinstance(value, int) or (type(value).__name__ == "int64" and abs(value) < LARGEST_NUMPY_INT):
        return int(value)
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    raise TermError(f"a hook put {value!r:.40} in a sum with unknowns, which takes only ints and finite floats")


def _magnitude_and_inexactness(quantity: Quantity) -> tuple[float, bool]:
    """Returns a bound on a quantity's absolute value, and whether Python would compute it in floats."""
    match quantity.op, quantity.args:
        case "real", (variable,):
            return max(abs(variable.values.low), abs(variable.values.high)), isinstance(variable.values, Real)
        case "length", (variable,):
            return variable.values.longest, False
        case "pick", (_, a, b):
            return max(a.magnitude, b.magnitude), a.inexact or b.inexact
        case "product", (a, b):
            return a.magnitude * b.magnitude, a.inexact or b.inexact
    return 0.0, True  # A deferred cost, which is only ever added up.


def _simplest(constant: float, weights: dict[Atom, float], magnitude: float, inexact: bool, infinite_if: Any) -> Any:
    """Returns a `Number`, or a plain one if it depends on no variable and nothing was rounded on the way."""
    if infinite_if is True:
        return math.inf
    if weights or inexact or infinite_if is not False:
        return Number(constant, weights, magnitude, inexact, infinite_if)
    return constant


def total(values: Iterable[Any]) -> Any:
    """Returns `sum(values)`, in linear time when they are terms."""
    constant: float = 0
    magnitude: float = 0
    weights: dict[Atom, float] = {}
    infinite_conditions = []
    inexact = has_terms = False
    for value in evaluated(values):
        if type(value) is float or not isinstance(value, Term):
            constant += value
            magnitude += abs(value)
            continue
        number, has_terms = as_number(value), True
        constant += number.constant
        magnitude += number.magnitude
        inexact = inexact or number.inexact
        if weights.keys().isdisjoint(number.weights):
            weights.update(number.weights)  # This uses the stored hashes.
        else:
            for atom, weight in number.weights.items():
                weights[atom] = weights.get(atom, 0) + weight
                if not weights[atom]:
                    del weights[atom]
        if number.infinite_if is not False:
            infinite_conditions.append(number.infinite_if)
    if not has_terms or constant == math.inf:
        return constant
    constant = _plain(constant)
    infinite_if = any_of(infinite_conditions) if infinite_conditions else False
    return _simplest(constant, weights, magnitude, inexact or type(constant) is float, infinite_if)


def scale(number: Number, factor: float) -> Any:
    """Returns `number * factor`, for a plain factor."""
    if factor <= 0:
        require_finite(number)
    if not factor:
        return number.constant * factor
    weights = {atom: weight * factor for atom, weight in number.weights.items()}
    inexact = number.inexact or type(factor) is float
    return _simplest(number.constant * factor, weights, number.magnitude * abs(factor), inexact, number.infinite_if)


def product(a: Number, b: Number) -> Any:
    """Returns `a * b`. It stays linear if either is a constant, or a sum of Boolean terms."""
    if b.infinite_if is True:
        raise TermError("a hook multiplied by infinity; write ite(condition, math.inf, 0) to forbid something")
    magnitude, inexact = a.magnitude * b.magnitude, a.inexact or b.inexact
    if not b.weights and b.infinite_if is False:
        scaled = scale(a, b.constant)
        return scaled if b.magnitude == abs(b.constant) else _with_rounding(scaled, magnitude, inexact)
    if not _only_truths(a):
        a, b = b, a
    if not _only_truths(a):
        pool = next(iter(a.weights)).pool
        return as_number(pool.atom(Quantity, "product", require_finite(a), require_finite(b)))
    # Multiply out: each of a's Boolean terms contributes its weight times b, or else 0.
    zero = as_number(0)
    parts = [pick(atom, as_number(scale(b, weight)), zero) for atom, weight in a.weights.items()]  # type: ignore[arg-type]
    return _with_rounding(total([scale(b, require_finite(a).constant), *parts]), 2 * magnitude, inexact)


def _with_rounding(value: Any, magnitude: float, inexact: bool) -> Any:
    """Returns a rearranged sum with the magnitude and inexactness of the computation that Python would have done."""
    number = as_number(value)
    return _simplest(number.constant, number.weights, magnitude, inexact, number.infinite_if)


def pick(condition: Truth, a: Number, b: Number) -> Any:
    """Returns `a if condition else b`. What the two have in common stays outside the choice."""
    infinite_if = pick_truth(condition, a.infinite_if, b.infinite_if)
    magnitude, inexact = max(a.magnitude, b.magnitude), a.inexact or b.inexact
    if a.infinite_if is True or b.infinite_if is True:
        finite = b if a.infinite_if is True else a
        return _simplest(finite.constant, finite.weights, magnitude, inexact, infinite_if)
    common = {atom: weight for atom, weight in a.weights.items() if b.weights.get(atom) == weight}
    a, b = _without(a, common), _without(b, common)
    parts: list[Any] = [Number(0, common, 0, False, infinite_if)]
    if _only_truths(a) and _only_truths(b):
        parts += [b.constant, scale(as_number(condition), a.constant - b.constant)]
        for guard, side in ((condition, a), (not_(condition), b)):
            parts += [scale(as_number(all_of((guard, atom))), weight) for atom, weight in side.weights.items()]
    else:
        parts.append(condition.pool.atom(Quantity, "pick", condition, a, b))
    return _with_rounding(total(parts), magnitude, inexact)


def _without(number: Number, atoms: dict[Atom, float]) -> Number:
    """Returns the finite part of a number, less its terms for these atoms."""
    weights = {atom: weight for atom, weight in number.weights.items() if atom not in atoms}
    return Number(number.constant, weights, number.magnitude, number.inexact)


def nonpositive(value: Any) -> Any:
    """Returns `value <= 0`. It is a plain bool if the sum's range, allowing for rounding, already decides it."""
    number = require_finite(as_number(value))
    if not number.magnitude < LARGEST_COMPARABLE:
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


def require_finite(number: Number) -> Number:
    """Returns the number. Raises `TermError` if it may be infinite."""
    if number.infinite_if is not False:
        raise TermError("a cost that may be infinite can only be added, chosen or scaled by a positive number")
    return number
