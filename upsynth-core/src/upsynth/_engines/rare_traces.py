"""Looks for the traces that produce one observation, where they are too unlikely for enumeration to reach.

It is a local search. A trace is changed at random, and the change is kept unless the output moves away from the
observation. Any set of distinct traces gives a lower bound on the observation's probability.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein, Prefix

from upsynth._engines.search.closeness import distance, ideal_output
from upsynth._objective.choices import choosing_with
from upsynth._objective.description_length import Objective
from upsynth._objective.distributions import NEGLIGIBLE, Distribution, summed_bits
from upsynth._symbolic.constraints import Constrained

Trace = tuple[int, ...]
"""The index of the option that each choice took."""

PATIENCE, PATIENCE_A_CHOICE = 200, 30
"""The search stops after so many runs without a gain, and so many more for each choice of the best trace."""
MOST_CHOICES, MOST_RUN_CHOICES = 1_000_000, 20_000
"""The limits on the choices of all the runs together, and of one."""
NEGLIGIBLE_BITS = 10.0
"""The dropped traces are not searched if even all of them would be so many bits less likely than what was found."""


class _EndlessRunError(BaseException):
    """A run has made too many choices."""


def bits_with_rare_traces(
    objective: Objective, run: Callable[[Any], Constrained], hidden: Any, listed: Distribution, observed: Any
) -> float:
    """Returns the lesser of the observation's bits under the `listed` outputs and under the rare traces of `run`."""
    bits = float(objective.noise(observed, listed))
    ideal, ideal_bits = ideal_output(objective.noise, observed)
    if bits + NEGLIGIBLE_BITS < -math.log2(max(listed.missing, NEGLIGIBLE)):
        return bits
    if any(_noise_bits(objective, observed, output) <= ideal_bits < math.inf for output in listed.outputs):
        return bits

    def miss(output: Any) -> float:
        return _distance(ideal, output) if ideal_bits < math.inf else _noise_bits(objective, observed, output)

    found = _TraceSearch(run, hidden, miss).closest()
    joint = [[trace_bits + _noise_bits(objective, observed, output)] for trace_bits, output in found]
    return min(bits, float(summed_bits(np.array(joint).reshape(-1, 1), np.ones(len(joint)))[0]))


def _noise_bits(objective: Objective, observed: Any, output: Any) -> float:
    try:
        return float(objective.noise(observed, output))
    except Exception:  # An output on which the noise model raises is impossible.
        return math.inf


def _distance(ideal: Any, output: Any) -> float:
    """For sequences it is the edit distance, with more credit for a right beginning, since choices come in order."""
    if isinstance(ideal, str | list | tuple) and isinstance(output, str | list | tuple):
        items = [sequence if isinstance(sequence, str) else list(map(repr, sequence)) for sequence in (ideal, output)]
        return float(Levenshtein.distance(*items) + len(ideal) - Prefix.similarity(*items))
    return distance(ideal, output)


class _TraceSearch:
    def __init__(self, run: Callable[[Any], Constrained], hidden: Any, miss: Callable[[Any], float]) -> None:
        self._run, self._hidden, self._miss, self._rng = run, hidden, miss, Random(0)
        self._choices_made = 0

    def closest(self) -> list[tuple[float, Any]]:
        """Returns the bits and the output of each trace that came as close to the observation as any did."""
        current: Trace = ()
        least, closest, runs_left = math.inf, dict[Trace, tuple[float, Any]](), PATIENCE
        while runs_left and self._choices_made < MOST_CHOICES:
            runs_left -= 1
            trace, bits, result = self._followed(self._changed(current))
            if result is None or not result.condition or (miss := self._miss(result.value)) > least:
                continue
            if miss < least:
                least, closest, runs_left = miss, {}, PATIENCE + PATIENCE_A_CHOICE * len(trace)
            current, closest[trace] = trace, (bits, result.value)
        return list(closest.values())

    def _changed(self, trace: Trace) -> list[int | None]:
        """Returns the trace with a few choices replaced, deleted, inserted or repeated. None is a new choice."""
        rng = self._rng
        start = rng.randint(0, len(trace))
        end = min(len(trace), start + int(rng.expovariate(0.5)))
        fresh: list[int | None] = [None] * int(rng.expovariate(0.5))
        old: list[int | None] = list(trace[start:end])
        middles: list[list[int | None]] = [fresh, [None] * len(old), old + fresh, old * 2]
        middle = rng.choice(middles)
        return [*trace[:start], *middle, *trace[end:]]

    def _followed(self, plan: Sequence[int | None]) -> tuple[Trace, float, Constrained | None]:
        """Runs the program on the planned choices, and draws any that is missing or impossible."""
        made: list[int] = []
        bits = 0.0

        def chooser(probabilities: Sequence[float]) -> int:
            nonlocal bits
            if len(made) > MOST_RUN_CHOICES:
                raise _EndlessRunError
            choice = plan[len(made)] if len(made) < len(plan) else None
            if choice is None or choice >= len(probabilities) or not probabilities[choice]:
                (choice,) = self._rng.choices(range(len(probabilities)), [p**0.5 for p in probabilities])
            made.append(choice)
            bits -= math.log2(probabilities[choice])
            return choice

        try:
            with choosing_with(chooser):
                result: Constrained | None = self._run(self._hidden)
        except (_EndlessRunError, Exception):  # A run that raises is impossible.
            result = None
        self._choices_made += len(made) + 1
        return tuple(made), bits, result
