"""Looks for the runs of a random program that produce one observation, where they are too unlikely to be enumerated.

A *trace* is the sequence of random choices that one run makes. This is a local search over traces, like the Metropolis
algorithm: a trace is changed at random, and the change is likelier to be kept the closer the output comes to the
observation. The probabilities of any distinct traces add up to a lower bound on the observation's probability.
"""

from __future__ import annotations

import math
import sys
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
Plan = dict[tuple[int, int], list[int | None]]
"""For each place in the code that makes choices, those that it is to make, in order. None is drawn afresh. A change at
one place then leaves the others' choices aligned (Wingate and others, 2011)."""

PATIENCE, PATIENCE_PER_CHOICE = 200, 30
"""The search stops after so many runs without a gain, and so many more for each choice of the best trace."""
MOST_CHOICES, MOST_RUN_CHOICES = 1_000_000, 20_000
"""The limits on the choices of all the runs together, and of one."""
BITS_WEIGHT = 0.15
"""Each bit of a trace counts as so many edits, so that choices which do not matter stay few."""
TEMPERATURE = 0.7
"""A change that adds so many edits is kept with probability 1 / e."""
NEGLIGIBLE_BITS = 10.0
"""The dropped traces are not searched if even all of them would be so many bits less likely than what was found."""


class _EndlessRunError(BaseException):
    """A run has made too many choices."""


def bits_with_rare_traces(
    objective: Objective, run: Callable[[Any], Constrained], hidden: Any, listed: Distribution, observed: Any
) -> float:
    """Returns the lesser of the observation's bits under the `listed` outputs and under the traces that it finds.

    `listed` is the distribution from enumerating the likeliest traces of `run` on the input `hidden`.
    """
    bits = float(objective.noise(observed, listed))
    ideal, ideal_bits = ideal_output(objective.noise, observed)  # The output that fits best, if one is known.
    unlisted_bits = -math.log2(max(listed.missing, NEGLIGIBLE))
    if bits + NEGLIGIBLE_BITS < unlisted_bits:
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
    """The local search. `miss` gives the distance from an output to the observation."""

    def __init__(self, run: Callable[[Any], Constrained], hidden: Any, miss: Callable[[Any], float]) -> None:
        self._run, self._hidden, self._miss, self._rng = run, hidden, miss, Random(0)
        self._choices_made = 0

    def closest(self) -> list[tuple[float, Any]]:
        """Returns the bits and the output of each trace that came as close to the observation as any did."""
        current: Plan = {}
        closest: dict[Trace, tuple[float, Any]] = {}
        current_score = least_miss = math.inf
        runs_left = PATIENCE
        while runs_left and self._choices_made < MOST_CHOICES:
            runs_left -= 1
            run = _PlannedRun(self._changed(current), self._rng)
            result = run.result(self._run, self._hidden)
            self._choices_made += len(run.trace) + 1
            if result is None or not result.condition:
                continue
            if (miss := self._miss(result.value)) < least_miss:
                least_miss, closest = miss, {}
                runs_left = PATIENCE + PATIENCE_PER_CHOICE * len(run.trace)
            if miss == least_miss:
                closest[tuple(run.trace)] = run.bits, result.value
            if (score := miss + BITS_WEIGHT * run.bits) < current_score + TEMPERATURE * self._rng.expovariate(1.0):
                current, current_score = run.made, score
        return list(closest.values())

    def _changed(self, plan: Plan) -> Plan:
        """Returns the plan with a few choices of one call site replaced, deleted, inserted or repeated."""
        if not plan:
            return plan
        rng = self._rng
        site, choices = rng.choice(list(plan.items()))
        start = rng.randint(0, len(choices))
        # Both lengths are about one choice on average, and are drawn from distributions with long tails.
        length = int(rng.expovariate(1.0)) + (1 if rng.random() < 0.5 else 0)
        before, old, after = choices[:start], choices[start : start + length], choices[start + length :]
        fresh: list[int | None] = [None] * int(rng.expovariate(0.7))
        redrawn: list[int | None] = [None] * len(old)
        return plan | {site: before + rng.choice([fresh, redrawn, old + fresh, old * 2]) + after}


class _PlannedRun:
    """One run that follows a plan, and draws any choice that the plan lacks or that is impossible."""

    def __init__(self, plan: Plan, rng: Random) -> None:
        self._plan, self._rng = plan, rng
        self.made: Plan = {}
        self.trace: list[int] = []
        self.bits = 0.0

    def result(self, run: Callable[[Any], Constrained], hidden: Any) -> Constrained | None:
        try:
            with choosing_with(self._choose):
                return run(hidden)
        except (_EndlessRunError, Exception):  # A run that raises is impossible.
            return None

    def _choose(self, probabilities: Sequence[float]) -> int:
        """Stands in for a random choice. Returns the index of an option, and records it under the call's site."""
        if len(self.trace) > MOST_RUN_CHOICES:
            raise _EndlessRunError
        caller = sys._getframe(2)  # The frame above `flip` or `choose`.
        site = id(caller.f_code), caller.f_lasti
        planned, made = self._plan.get(site, ()), self.made.setdefault(site, [])
        choice = planned[len(made)] if len(made) < len(planned) else None
        if choice is None or choice >= len(probabilities) or not probabilities[choice]:
            # The square roots make unlikely options easier to find.
            (choice,) = self._rng.choices(range(len(probabilities)), list(map(math.sqrt, probabilities)))
        made.append(choice)
        self.trace.append(choice)
        self.bits -= math.log2(probabilities[choice])
        return choice
