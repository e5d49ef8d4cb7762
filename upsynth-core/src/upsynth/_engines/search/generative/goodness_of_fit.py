"""Tests whether a program that makes random choices fits the data well enough for the search to stop soon.

The test is a G-test, in bits: how much shorter would the data be if each common value had its observed frequency, and
not the probability that the program gives it? An `Example` is a distinct observation, and its `weight` is its count.
Observations that have different known inputs are tested apart, and the results are added.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from upsynth._engines.search.generative.likelihood import by_input, total_count
from upsynth._engines.search.generative.tuning import TUNING
from upsynth._engines.search.running import ROUNDING, Example
from upsynth._language.programs import Node
from upsynth._objective.description_length import Objective
from upsynth._objective.distributions import MOST_WORK, Distribution, SummedNoise, summed_bits
from upsynth._objective.traces import StepCounter, TooMuchWorkError


class _Misfit(NamedTuple):
    missed: float
    """About how many observations the program never produces exactly."""
    lost_bits: float
    classes: int
    """The number of values that are common enough to be tested by themselves."""


def fits_well(objective: Objective, program: Node, examples: Sequence[Example]) -> bool:
    """Whether the program produces most of the data exactly, and passes the G-test."""
    assert isinstance(objective.noise, SummedNoise)
    enumerator, misfits = objective.enumerator(program), []
    groups = by_input(examples)[: TUNING.fine.inputs]
    for group in groups:
        try:
            outcomes = enumerator(group[0].build(()), 2**-TUNING.fit_bits, StepCounter(MOST_WORK))
            distribution = Distribution.of(outcomes)
        except (TooMuchWorkError, RecursionError):
            return False
        misfits.append(_misfit(objective.noise, distribution, group))
    missed, lost_bits, classes = map(sum, zip(*misfits, strict=True))
    produces_most = missed <= TUNING.most_missed * sum(map(total_count, groups))
    return bool(produces_most and lost_bits <= TUNING.misfit_bits + TUNING.misfit_bits_a_class * classes)


def _misfit(noise_model: SummedNoise, distribution: Distribution, group: Sequence[Example]) -> _Misfit:
    """Compares the program's distribution on one input with the commonest observations that have that input."""
    commonest = sorted(group, key=lambda example: -example.weight)[: TUNING.fine.observations]
    counts, size = np.array([example.weight for example in commonest]), total_count(group)
    noise = noise_model.table([example.value for example in commonest], distribution.outputs)
    is_exact = noise < np.array([example.ideal_bits for example in commonest]) + ROUNDING
    exact_probability = distribution.probabilities @ is_exact
    missed = counts[exact_probability == 0].sum() / counts.sum() * size
    # Noise explains a value that is not produced, but must not make up for outputs that are never observed.
    noisy_probability = np.exp2(-summed_bits(noise, distribution.probabilities))
    expected = size * np.maximum(exact_probability, noisy_probability)
    is_common = np.maximum(counts, expected) >= TUNING.common_count
    with np.errstate(divide="ignore"):
        lost_bits = float(counts[is_common] @ np.log2(counts[is_common] / expected[is_common]))
    if rare_count := size - counts[is_common].sum():  # The rare values make one more class.
        lost_bits += rare_count * math.log2(rare_count / max(1.0, size - expected[is_common].sum()))
    return _Misfit(missed, lost_bits, int(is_common.sum()))
