"""The stock noise models on values as users give them."""

import math

import numpy as np
import pytest

from upsynth import noise


@pytest.mark.parametrize("model", [noise.gaussian(0.1), noise.student(0.1), noise.edits(0.1, 3), noise.prefix(0.1, 3)])
def test_a_missing_observation_costs_nothing_beside_a_sequence(model):
    assert model(None, [1.0, 2.0]) == model(math.nan, [1.0, 2.0]) == 0


def test_a_whole_tolerance_allows_for_rounding():
    assert noise.within(1)(1.1, 0.1) == 0
    assert noise.within(1)(3, 1) == math.inf


@pytest.mark.parametrize("model", [noise.edits(0.1, 3), noise.prefix(0.1, 3)])
def test_an_array_is_compared_like_a_list(model):
    for output in [1, 2, 3], [1, 5]:
        assert model((1, 2, 3), np.array(output)) == model([1, 2, 3], output)
