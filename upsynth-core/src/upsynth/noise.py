"""Common noise models. Each maker returns a function from an observed value and the program's output to bits."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from upsynth._errors import DomainError
from upsynth._objective.description_length import NoiseModel
from upsynth._symbolic.cases import tabulate
from upsynth._symbolic.numbers import total
from upsynth._symbolic.operators import equal, ite
from upsynth._symbolic.terms import Cases, Word
from upsynth._symbolic.words import length, symbol_at

__all__ = ["absolute_error", "each", "exact", "exceptions", "within"]


def exact() -> NoiseModel:
    """The output must equal the observation."""
    return lambda observed, output: ite(equal(output, observed), 0.0, math.inf)


def within(tolerance: float, bits: float = 0.0) -> NoiseModel:
    """A number at most `tolerance` from the output costs `bits`, and any other is impossible."""
    _require(0 <= tolerance < math.inf, "the tolerance must be zero or more")
    return lambda observed, output: ite(_near(observed, output, tolerance), float(bits), math.inf)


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

    return model


def absolute_error(scale: float, bits: float = 0.0) -> NoiseModel:
    """Laplace noise whose mean absolute error is `scale`. A number with no error costs `bits`."""
    _require(0 < scale < math.inf, "the scale must be above zero")
    return lambda observed, output: bits + abs(_number(observed) - output) / (scale * math.log(2))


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

    return summed


def _near(observed: float, output: Any, tolerance: float) -> Any:
    return (output <= _number(observed) + tolerance) & (output >= observed - tolerance)


def _number(observed: Any) -> Any:
    _require(not isinstance(observed, tuple | list), "this model compares one number; wrap it in noise.each(...)")
    return observed


def _require(condition: bool, cause: str) -> None:
    if not condition:
        raise DomainError(f"upsynth_noise_model: {cause}")
