"""The distribution of a random program's outputs, and the bits of an observation under it.

A *trace* is the sequence of choices that one run makes. The bits are -log2 of the sum, over the traces, of P(trace)
times P(observation given that trace's output). There may be infinitely many, so traces less likely than a threshold are
dropped, which can only make the bits too high. The threshold is lowered by iterative deepening.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from upsynth._language.equality import indistinguishable
from upsynth._objective.traces import Replay, StepCounter, TooMuchWorkError
from upsynth._symbolic.constraints import Constrained

T = TypeVar("T")
Floats = NDArray[np.float64]
Outcomes = Sequence[tuple[Any, float]]
"""Pairs of an output and its probability."""
Enumerator = Callable[[Any, float, StepCounter], Outcomes]
"""A program's outcomes, given its input, the least probability of a trace that must be kept, and a limit on work."""

THRESHOLDS = tuple(2.0**-bits for bits in (8, 10, 12, 14, 16, 20, 24, 32, 48, 64))
"""When a program is scored, the least probability of a trace is lowered through these while that stays cheap."""
ENOUGH_WORK, MOST_MISSING = 2500, 0.5
"""The threshold is not lowered once an enumeration takes so many steps, unless more than this is still missing."""
MOST_WORK = 50_000
"""An enumeration that takes more steps is given up, and the previous one stands."""
NEGLIGIBLE = 1e-15
"""Probabilities that sum to within this of 1 are all that floating point can show."""
MOST_KNOWN_INPUTS = 256
"""A program's distributions are kept for so many inputs, which bounds their memory."""
SHOWN_OUTPUTS = 100
"""Distributions print, and are compared, by about so many of their likeliest outputs."""


@frozen(eq=False, repr=False)
class Distribution:
    """A random program's outputs on one input, likeliest first."""

    outputs: Sequence[Any]
    probabilities: Floats

    @classmethod
    def of(cls, outcomes: Outcomes) -> Distribution:
        ranked = sorted(outcomes, key=lambda outcome: outcome[1], reverse=True)
        return cls([output for output, _ in ranked], np.array([probability for _, probability in ranked]))

    @property
    def missing(self) -> float:
        """The probability of the traces that were dropped, or that raised."""
        return max(0.0, 1 - math.fsum(self.probabilities))

    def __repr__(self) -> str:
        """Equal for programs that behave alike, whatever the order of their choices."""
        shown = [
            (float(f"{probability:.4g}"), repr(output))
            for output, probability in zip(self.outputs, self.probabilities, strict=True)
            if probability >= self.probabilities[min(SHOWN_OUTPUTS, len(self.outputs)) - 1] * (1 - 1e-6)
        ]
        shown.sort(key=lambda pair: (-pair[0], pair[1]))
        return "{" + ", ".join(f"{output}: {probability}" for probability, output in shown) + "}"


def replayed(run: Callable[[Any], Constrained], hidden: Any, replay: Replay) -> Outcomes:
    """Returns the outcomes of any program, by running the whole of it once for each trace."""
    merged: dict[Any, tuple[Any, float]] = {}
    for number, (result, probability) in enumerate(replay.outcomes(lambda: run(hidden))):
        if result.condition:
            key = _merging_key(result.value, number)
            if key in merged and not indistinguishable(merged[key][0], result.value):
                key = number
            merged[key] = result.value, probability + (merged[key][1] if key in merged else 0.0)
    return list(merged.values())


def _merging_key(output: Any, fallback: int) -> Any:
    """Returns a key that equal outputs share, or `fallback` if the output cannot be hashed."""
    key = type(output), tuple(output) if type(output) is list else output
    try:
        hash(key)
    except TypeError:
        return fallback
    return key


def deepened(enumerate_outcomes: Enumerator, hidden: Any) -> Distribution:
    """Returns a program's distribution on one input, at the lowest of the `THRESHOLDS` that is affordable."""
    distribution = Distribution.of([])
    with suppress(TooMuchWorkError, RecursionError):
        for least in THRESHOLDS:
            work = StepCounter(MOST_WORK)
            distribution = Distribution.of(enumerate_outcomes(hidden, least, work))
            acceptable_missing = MOST_MISSING if work.done > ENOUGH_WORK else NEGLIGIBLE
            if distribution.missing < acceptable_missing:
                break
    return distribution


def has_few_traces(run: Callable[[Any], Constrained], hidden: Any) -> bool:
    """Whether every trace of a run on this input is listed, with none dropped, in `ENOUGH_WORK` steps."""
    replay = Replay(THRESHOLDS[-1], StepCounter(ENOUGH_WORK))
    try:
        replay.outcomes(lambda: run(hidden))
    except TooMuchWorkError:
        return False
    return not replay.has_dropped


def once_for_each_input(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """Returns the function with a cache, which needs no input to be hashable."""
    known: dict[str, tuple[Any, T]] = {}

    def cached(hidden: Any) -> T:
        if (key := repr(hidden)) not in known or not indistinguishable(known[key][0], hidden):
            if len(known) > MOST_KNOWN_INPUTS:
                known.clear()
            known[key] = hidden, function(hidden)
        return known[key][1]

    return cached


def summed_bits(bits: Floats, probabilities: Floats) -> Floats:
    """Returns each observation's bits, summed over the outputs by the log-sum-exp method.

    `bits` has a row for each output and a column for each observation.
    """
    least = bits.min(axis=0, initial=np.finfo(float).max)
    with np.errstate(divide="ignore"):
        summed: Floats = least - np.log2(probabilities @ np.exp2(least - bits))
    return summed


def bulk_bits(noise: Callable[[Any, Any], Any], observed: Sequence[Any], outputs: Sequence[Any]) -> Floats | None:
    """Returns a row of bits for each output and a column for each observed value, if the model can do that at once."""
    bulk = getattr(noise, "upsynth_bulk", None)
    return bulk(observed, outputs) if bulk else None


@frozen(eq=False)
class SummedNoise:
    """Wraps a noise model so that it also takes a `Distribution` as the output, and sums over it.

    `drawn` is the prior's cost for inputs that a run makes up. It depends on the output, so it goes inside the sum.
    """

    noise: Callable[[Any, Any], Any]
    drawn: Callable[[Any, Any], Any] | None

    def __call__(self, observed: Any, output: Any) -> Any:
        if type(output) is not Distribution:
            return self.noise(observed, output) + (self.drawn(observed, output) if self.drawn else 0.0)
        return max(0.0, float(summed_bits(self.table([observed], output.outputs), output.probabilities)[0]))

    def table(self, observed: Sequence[Any], outputs: Sequence[Any]) -> Floats:
        """Returns a row of bits for each output, with a column for each observed value."""
        if outputs and (bits := self.upsynth_bulk(observed, outputs)) is not None:
            return bits
        columns = [list(self._bits_of_each(value, outputs)) for value in observed]
        return np.array(columns).reshape(len(observed), len(outputs)).T

    def upsynth_bulk(self, observed: Sequence[Any], outputs: Sequence[Any]) -> Floats | None:
        return None if self.drawn else bulk_bits(self.noise, observed, outputs)

    def _bits_of_each(self, observed: Any, outputs: Iterable[Any]) -> Iterable[float]:
        for output in outputs:
            try:
                bits = float(self(observed, output))
            except Exception:  # An output on which the noise model raises is impossible.
                bits = math.inf
            yield math.inf if math.isnan(bits) else bits


def likeliest_output(noise: Callable[[Any, Any], Any], observed: Any, output: Any) -> Any:
    """Returns the output of a `Distribution` that most probably lies behind the observation; any other as it is."""
    if not (isinstance(noise, SummedNoise) and type(output) is Distribution and output.outputs):
        return output
    joint_bits = noise.table([observed], output.outputs)[:, 0] - np.log2(output.probabilities)
    return output.outputs[int(joint_bits.argmin())]
