"""Tests whether a random program fits the data well enough for the search to stop soon."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from upsynth._engines.search.generative.likelihood import by_input
from upsynth._engines.search.generative.tuning import TUNING
from upsynth._engines.search.running import ROUNDING, Example
from upsynth._language.programs import Node
from upsynth._objective.description_length import Objective
from upsynth._objective.distributions import MOST_WORK, Distribution, SummedNoise, summed_bits
from upsynth._objective.traces import StepCounter, TooMuchWorkError


def fits_well(objective: Objective, program: Node, examples: Sequence[Example]) -> bool:
    """Whether the program produces most of the data exactly, and passes a G-test of the counts that it predicts."""
    assert isinstance(objective.noise, SummedNoise)
    enumerator, missed, lost_bits, classes = objective.enumerator(program), 0.0, 0.0, 0
    groups = by_input(examples)[: TUNING.fine.inputs]
    for group in groups:
        try:
            distribution = Distribution.of(enumerator(group[0].build(()), 2**-TUNING.fit_bits, StepCounter(MOST_WORK)))
        except (TooMuchWorkError, RecursionError):
            return False
        ranked = sorted(group, key=lambda example: -example.weight)[: TUNING.fine.observations]
        counts, size = np.array([example.weight for example in ranked]), sum(example.weight for example in group)
        noise = objective.noise.table([example.value for example in ranked], distribution.outputs)
        is_exact = noise < np.array([example.ideal_bits for example in ranked]) + ROUNDING
        exact = distribution.probabilities @ is_exact
        missed += counts[exact == 0].sum() / counts.sum() * size
        # Noise explains a value that is not produced, but must not make up for outputs that are never observed.
        expected = size * np.maximum(exact, np.exp2(-summed_bits(noise, distribution.probabilities)))
        common = np.maximum(counts, expected) >= TUNING.common_count
        with np.errstate(divide="ignore"):
            lost_bits += float(counts[common] @ np.log2(counts[common] / expected[common]))
        if rest := size - counts[common].sum():
            lost_bits += rest * math.log2(rest / max(1.0, size - expected[common].sum()))
        classes += int(common.sum())
    produces_most = missed <= TUNING.most_missed * sum(example.weight for group in groups for example in group)
    return produces_most and lost_bits <= TUNING.misfit_bits + TUNING.misfit_bits_a_class * classes
