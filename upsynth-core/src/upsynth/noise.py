"""Common noise models. Each maker returns a function from an observed value and the program's output to bits."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from upsynth._errors import DomainError
from upsynth._objective.description_length import NoiseModel, ResidualBits
from upsynth._symbolic.cases import tabulate
from upsynth._symbolic.numbers import total
from upsynth._symbolic.operators import equal, ite
from upsynth._symbolic.terms import Cases, Word
from upsynth._symbolic.words import length, symbol_at

__all__ = ["absolute_error", "each", "edits", "exact", "exceptions", "gaussian", "student", "within"]

EDGE = 1e-6
"""A tolerance is wider by this share, so that rounding does not put 0.8 more than 0.1 from 0.7."""
GAP_SHARE = 0.1
"""Under `edits`, the share of the slips that are insertions, and the share that are deletions."""
_STEPS = 1 << 16
"""The edit distance takes whole weights, so they are counted in so many steps to a bit."""


def exact() -> NoiseModel:
    """The output must equal the observation."""
    return _unless_missing(lambda observed, output: ite(equal(output, observed), 0.0, math.inf))


def within(tolerance: float, bits: float = 0.0) -> NoiseModel:
    """A number at most `tolerance` from the output costs `bits`, and any other is impossible."""
    _require(0 <= tolerance < math.inf, "the tolerance must be zero or more")
    return _unless_missing(lambda observed, output: ite(_near(observed, output, tolerance), float(bits), math.inf))


def exceptions(rate: float, bits: float | Callable[[Any], float], tolerance: float | None = None) -> NoiseModel:
    """The output is right, except with probability `rate`. An exception is spelled out, at `bits` or `bits(observed)`.

    With a `tolerance`, a number that near counts as right.
    """
    _require(0 < rate < 1, "the rate of exceptions must be between 0 and 1")
    _require(tolerance is None or 0 <= tolerance < math.inf, "the tolerance must be zero or more")
    regular, irregular = -math.log2(1 - rate), -math.log2(rate)

    def model(observed: Any, output: Any) -> Any:
        right = equal(output, observed) if tolerance is None else _near(observed, output, tolerance)
        return ite(right, regular, irregular + (bits(observed) if callable(bits) else bits))

    return _unless_missing(model)


def edits(rate: float, bits: float) -> NoiseModel:
    """The observed string or list is the output, copied with slips: items are inserted, deleted or replaced.

    A slip has probability `rate` at each place, and four in five are replacements. A new item is spelled out in
    `bits`. The cost is that of the likeliest alignment. An observed item that is None matches the output's in its
    place.
    """
    _require(0 < rate < 0.5, "the rate of slips must be between 0 and 0.5")
    _require(0 <= bits < math.inf, "the bits of an item must be zero or more")
    copy, gap, change = -math.log2(1 - rate), -math.log2(rate * GAP_SHARE), -math.log2(rate * (1 - 2 * GAP_SHARE))
    # Every item of the output is charged as a copy, so a deletion or a replacement adds only the difference.
    insertion, deletion, replacement = (math.ceil(x * _STEPS) for x in (gap + bits, gap - copy, change + bits - copy))

    def model(observed: Any, output: Any) -> float:
        copied = copy * (len(output) + 1)
        if observed == output:
            return copied
        if not (type(observed) is type(output) is str):
            observed, output = _numbered(observed, output)
        return copied + Levenshtein.distance(output, observed, weights=(insertion, deletion, replacement)) / _STEPS

    return _unless_missing(model)


def _numbered(observed: Any, output: Any) -> tuple[list[int], list[int]]:
    """The sequences with a number for each distinct item, since the edit distance would compare only their hashes."""
    if not isinstance(observed, str) and None in observed:
        observed = [output[i] if item is None and i < len(output) else item for i, item in enumerate(observed)]
    try:
        numbers = {item: number for number, item in enumerate(observed)}
        return [numbers[item] for item in observed], [numbers.get(item, -1) for item in output]
    except TypeError:  # The items are lists, or otherwise unhashable.
        known = list(observed)

        def number(item: Any) -> int:
            return next((place for place, other in enumerate(known) if equal(item, other)), -1)

        return list(map(number, observed)), list(map(number, output))


def absolute_error(scale: float, bits: float = 0.0) -> NoiseModel:
    """Laplace noise whose mean absolute error is `scale`. A number with no error costs `bits`."""
    _require(0 < scale < math.inf, "the scale must be above zero")
    return _unless_missing(lambda observed, output: bits + abs(_number(observed) - output) / (scale * math.log(2)))


def gaussian(scale: float | None = None, resolution: float | None = None) -> NoiseModel:
    """Normal noise on a number, or on each of a sequence of numbers, with the standard deviation `scale`.

    `resolution` is the step to which the numbers were measured; without it, one with no error costs nothing. To fit
    the scale, leave it out, and let the output be a pair: the numbers, and the scale from a `Real` hole.
    """
    return _bell(scale, resolution, 1 / math.sqrt(2 * math.pi), lambda errors: (errors @ errors / 2, 1.0))


def student(scale: float | None = None, resolution: float | None = None, freedom: float = 3.0) -> NoiseModel:
    """As `gaussian`, with the heavy tails of Student's t, so that an outlier costs little and bends no fit."""
    _require(0 < freedom < math.inf, "the degrees of freedom must be above zero")
    peak = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.sqrt(freedom * math.pi)

    def tails(errors: Any) -> tuple[float, Any]:
        spread = errors * errors / freedom
        return (freedom + 1) / 2 * np.log1p(spread).sum(), (1 + spread) ** -0.5

    return _bell(scale, resolution, peak, tails)


def _bell(
    scale: float | None, resolution: float | None, peak: float, tails: Callable[[Any], tuple[float, Any]]
) -> NoiseModel:
    """`peak` is the density at no error. `tails` gives the nats above that, and the weights for least squares."""
    _require(scale is None or 0 < scale < math.inf, "the scale must be above zero")
    _require(resolution is None or 0 < resolution < math.inf, "the resolution must be above zero")
    _require(bool(scale or resolution), "a scale that is fitted needs the resolution of the measurements, such as 0.01")
    # Rounding blurs the numbers by this much, so no step of the resolution has a probability above 1.
    blur = peak * (resolution or 0.0)

    def model(observed: Any, output: Any) -> float:
        numbers, own = output if scale is None else (output, scale)
        measured, made = np.asarray(observed, dtype=float), np.asarray(numbers, dtype=float)
        if made.ndim and made.shape != measured.shape:
            return math.inf
        residuals = (measured - made).ravel()
        width = math.hypot(own, blur)
        nats, weights = tails(residuals / width)
        if not nats < math.inf:
            residuals = residuals[~np.isnan(measured).ravel()]
            nats, weights = tails(residuals / width)
        nats += len(residuals) * math.log(width / blur) if blur else 0.0
        bits = ResidualBits(nats / math.log(2) if nats < math.inf else math.inf)
        bits.residuals, bits.weights = residuals, weights / width
        return bits

    return model


def each(model: NoiseModel) -> NoiseModel:
    """`model` on each item of a sequence. An observation of another length than the output is impossible."""

    def summed(observed: Any, output: Any) -> Any:
        if isinstance(output, Word):
            symbols = total(model(symbol, symbol_at(output, i)) for i, symbol in enumerate(observed))
            return ite(length(output) == len(observed), symbols, math.inf)
        if isinstance(output, Cases) and len(set(map(len, output.guards))) > 1:
            return tabulate(summed, (observed, output))
        observed, output = list(observed), list(output)
        return total(map(model, observed, output)) if len(observed) == len(output) else math.inf

    return _unless_missing(summed)


def _unless_missing(model: NoiseModel) -> NoiseModel:
    """A value that was not observed, which is None or NaN, costs nothing."""

    def bits(observed: Any, output: Any) -> Any:
        if type(observed) is Cases and any(map(_is_missing, observed.guards)):
            return tabulate(bits, (observed, output))
        return 0.0 if _is_missing(observed) else model(observed, output)

    return bits


def _is_missing(observed: Any) -> bool:
    return observed is None or (isinstance(observed, float) and math.isnan(observed))


def _near(observed: float, output: Any, tolerance: float) -> Any:
    if isinstance(tolerance, float):
        tolerance *= 1 + EDGE
    return (output <= _number(observed) + tolerance) & (output >= observed - tolerance)


def _number(observed: Any) -> Any:
    _require(not isinstance(observed, tuple | list), "this model compares one number; wrap it in noise.each(...)")
    return observed


def _require(condition: bool, cause: str) -> None:
    if not condition:
        raise DomainError(f"upsynth_noise_model: {cause}")
