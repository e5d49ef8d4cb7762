"""Common noise models.

Each function here returns a noise model: a function that takes an observed value and the program's output, and returns
the bits that the observation costs. A missing value, which is None or NaN, costs nothing.

When a solver is at work, the output is a *term*: a formula for a value that it has yet to choose. So most models use
`ite` (if-then-else) and `equal`, which work on both terms and plain values, in place of `if` and `==`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein, Prefix
from rapidfuzz.process import cdist

from upsynth._errors import DomainError
from upsynth._language.spaces import is_missing
from upsynth._objective.description_length import NoiseModel, ResidualBits
from upsynth._symbolic.cases import tabulate
from upsynth._symbolic.numbers import total
from upsynth._symbolic.operators import equal, ite
from upsynth._symbolic.terms import Cases, Word
from upsynth._symbolic.words import length, symbol_at

__all__ = ["absolute_error", "each", "edits", "exact", "exceptions", "gaussian", "prefix", "student", "within"]

_TOLERANCE_SLACK = 1e-6
"""A tolerance is widened by this share, so that rounding does not put 0.8 more than 0.1 from 0.7."""
_ROUNDING = 1e-6
"""Fewer bits than this are rounding."""
_GAP_SHARE = 0.1
"""Under `edits`, this share of the errors are insertions, and as many are deletions."""
_STEPS_PER_BIT = 1 << 16
"""The edit distance takes whole weights, so bits are multiplied by this and rounded."""


def exact() -> NoiseModel:
    """The output must equal the observation."""
    return _unless_missing(lambda observed, output: ite(equal(output, observed), 0.0, math.inf))


def within(tolerance: float, bits: float = 0.0) -> NoiseModel:
    """A number at most `tolerance` from the output costs `bits`, and any other is impossible."""
    _require(0 <= tolerance < math.inf, "the tolerance must be zero or more")
    return _unless_missing(lambda observed, output: ite(_near(observed, output, tolerance), float(bits), math.inf))


def exceptions(rate: float, bits: float | Callable[[Any], float], tolerance: float | None = None) -> NoiseModel:
    """The observation equals the output, except with probability `rate`.

    An exception is written out in full, which costs `bits`, or `bits(observed)` if that is a function. With a
    `tolerance`, a number at most that far from the output counts as equal.
    """
    _require(0 < rate < 1, "the rate of exceptions must be between 0 and 1")
    _require(tolerance is None or 0 <= tolerance < math.inf, "the tolerance must be zero or more")
    regular, irregular = -math.log2(1 - rate), -math.log2(rate)

    def model(observed: Any, output: Any) -> Any:
        agrees = equal(output, observed) if tolerance is None else _near(observed, output, tolerance)
        return ite(agrees, regular, irregular + (bits(observed) if callable(bits) else bits))

    return _unless_missing(model)


def edits(rate: float, bits: float) -> NoiseModel:
    """Weighted edit distance: the observation is a copy of the output with items inserted, deleted or replaced.

    Each position has an error with probability `rate`, and four in five errors are replacements. A new item costs
    `bits`. The cost is that of the likeliest alignment. An observed item that is None matches the output's item at the
    same position.
    """
    _require(0 < rate < 0.5, "the rate of errors must be between 0 and 0.5")
    _require(0 <= bits < math.inf, "the bits of an item must be zero or more")
    copy, gap, change = -math.log2(1 - rate), -math.log2(rate * _GAP_SHARE), -math.log2(rate * (1 - 2 * _GAP_SHARE))
    # Every item of the output is charged as a copy, so a deletion or a replacement adds only the difference.
    insertion, deletion, replacement = (
        math.ceil(cost * _STEPS_PER_BIT) for cost in (gap + bits, gap - copy, change + bits - copy)
    )

    def model(observed: Any, output: Any) -> float:
        copied = copy * (len(output) + 1)  # The end of the sequence is copied too.
        if type(observed) is type(output) in (str, list, tuple) and observed == output:
            return copied
        if not (type(observed) is type(output) is str):
            observed, output = _numbered(observed, output)
        return (
            copied + Levenshtein.distance(output, observed, weights=(insertion, deletion, replacement)) / _STEPS_PER_BIT
        )

    return _unless_missing(model)


def prefix(rate: float, bits: float) -> NoiseModel:
    """The observation equals the output, except that with probability `rate` its end has been rewritten.

    Each item that was deleted from the output's end then costs 1 bit, and each that was appended costs `bits`. So an
    output that starts correctly earns credit, as in Yang and Piantadosi (2022). For n different items, `bits` should be
    log2(n + 1), since the end of the observation is a choice too.
    """
    _require(0 < rate < 1, "the rate of rewritten ends must be between 0 and 1")
    _require(0 <= bits < math.inf, "the bits of an item must be zero or more")
    copied = -math.log2(1 - rate)
    rewritten = -math.log2(rate) + 1 + bits  # It takes 1 bit to stop deleting, and `bits` to stop appending.

    def model(observed: Any, output: Any) -> float:
        if not (type(observed) is type(output) is str):
            observed, output = _numbered(observed, output)
        kept = Prefix.similarity(observed, output)
        return copied if observed == output else rewritten + len(output) - kept + bits * (len(observed) - kept)

    def bulk(observed: Sequence[Any], outputs: Sequence[Any]) -> Any:
        """Returns a row of bits for each output and a column for each observation, or None unless all are strings."""
        if not {*map(type, observed), *map(type, outputs)} <= {str}:
            return None
        kept = cdist(outputs, observed, scorer=Prefix.similarity, dtype=np.float64)
        changes = np.add.outer(list(map(len, outputs)), [bits * len(text) for text in observed]) - (1 + bits) * kept
        return np.where(changes > _ROUNDING, rewritten + changes, copied) if bits > _ROUNDING else None

    checked = _unless_missing(model)
    vars(checked)["upsynth_bulk"] = bulk  # A random program has many outputs to compare with each observation.
    return checked


def _numbered(observed: Any, output: Any) -> tuple[list[int], list[int]]:
    """Returns both sequences with a number for each distinct item, since RapidFuzz compares items only by hash.

    An observed item that is None first takes the value of the output's item at that position.
    """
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

    `resolution` is the step to which the numbers were measured. Without it, a number with no error costs nothing.
    To fit the scale, leave `scale` out, and let the output be a pair: the numbers, and the scale from a `Real` hole.
    """
    return _location_scale(scale, resolution, 1 / math.sqrt(2 * math.pi), lambda errors: (errors @ errors / 2, 1.0))


def student(scale: float | None = None, resolution: float | None = None, freedom: float = 3.0) -> NoiseModel:
    """Noise from Student's t distribution, whose heavy tails keep an outlier from distorting a fit.

    `freedom` is the degrees of freedom. `scale` and `resolution` are as for `gaussian`.
    """
    _require(0 < freedom < math.inf, "the degrees of freedom must be above zero")
    peak = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.sqrt(freedom * math.pi)

    def loss(errors: Any) -> tuple[float, Any]:
        spread = errors * errors / freedom
        return (freedom + 1) / 2 * np.log1p(spread).sum(), (1 + spread) ** -0.5

    return _location_scale(scale, resolution, peak, loss)


def _location_scale(
    scale: float | None, resolution: float | None, peak: float, loss: Callable[[Any], tuple[float, Any]]
) -> NoiseModel:
    """Returns the noise model of a distribution that is centred on the output.

    `peak` is its density at zero error, for a scale of 1. `loss` takes errors in units of the scale. It returns their
    cost in nats above that of zero errors, and their weights for iteratively reweighted least squares.
    """
    _require(scale is None or 0 < scale < math.inf, "the scale must be above zero")
    _require(resolution is None or 0 < resolution < math.inf, "the resolution must be above zero")
    _require(bool(scale or resolution), "a scale that is fitted needs the resolution of the measurements, such as 0.01")
    # At this width an exact hit has probability 1, so the distribution is never made narrower.
    least_width = peak * (resolution or 0.0)

    def model(observed: Any, output: Any) -> float:
        numbers, current_scale = output if scale is None else (output, scale)
        measured, predicted = np.asarray(observed, dtype=float), np.asarray(numbers, dtype=float)
        if predicted.ndim and predicted.shape != measured.shape:
            return math.inf
        residuals = (measured - predicted).ravel()
        width = math.hypot(current_scale, least_width)
        nats, weights = loss(residuals / width)
        if not nats < math.inf:  # Some measurements may be missing. They are looked for only now, to save time.
            residuals = residuals[~np.isnan(measured).ravel()]
            nats, weights = loss(residuals / width)
        nats += len(residuals) * math.log(width / least_width) if least_width else 0.0
        bits = ResidualBits(nats / math.log(2) if nats < math.inf else math.inf)
        bits.residuals, bits.weights = residuals, weights / width
        return bits

    return _unless_missing(model)


def each(model: NoiseModel) -> NoiseModel:
    """Sums `model` over the items of two sequences. An observation of another length than the output is impossible."""

    def summed(observed: Any, output: Any) -> Any:
        if isinstance(output, Word):
            symbols = total(model(symbol, symbol_at(output, i)) for i, symbol in enumerate(observed))
            return ite(length(output) == len(observed), symbols, math.inf)
        # The output is one of several sequences, the keys of `guards`. If their lengths differ, each is scored apart.
        if isinstance(output, Cases) and len(set(map(len, output.guards))) > 1:
            return tabulate(summed, (observed, output))
        observed, output = list(observed), list(output)
        return total(map(model, observed, output)) if len(observed) == len(output) else math.inf

    return _unless_missing(summed)


def _unless_missing(model: NoiseModel) -> NoiseModel:
    """Returns `model`, changed so that an observed None or NaN costs nothing."""

    def bits(observed: Any, output: Any) -> Any:
        if type(observed) is Cases and any(map(is_missing, observed.guards)):
            return tabulate(bits, (observed, output))
        return 0.0 if is_missing(observed) else model(observed, output)

    return bits


def _near(observed: float, output: Any, tolerance: float) -> Any:
    if isinstance(tolerance, float) or isinstance(observed, float):
        tolerance *= 1 + _TOLERANCE_SLACK
    return (output <= _number(observed) + tolerance) & (output >= observed - tolerance)


def _number(observed: Any) -> Any:
    _require(not isinstance(observed, tuple | list), "this model compares one number; wrap it in noise.each(...)")
    return observed


def _require(condition: bool, cause: str) -> None:
    if not condition:
        raise DomainError(f"upsynth_noise_model: {cause}")
