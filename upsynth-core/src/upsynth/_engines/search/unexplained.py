"""Estimates how much of the data a program leaves unexplained. The search goes on for longer when that is much."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from upsynth._engines.search.closeness import are_autocorrelated, numeric_errors
from upsynth._engines.search.inputs import Fit
from upsynth._engines.search.population import Member
from upsynth._engines.search.running import Example, Runner
from upsynth._engines.search.trees import is_searchable
from upsynth._objective.bits import Solution
from upsynth._objective.description_length import Objective, ResidualBits

FITTED_SCALE_SHARE = 0.42
"""The share reported where the noise model fits its own scale, so that the bits do not show how good a fit is."""
VARYING_INPUT_SHARE = 0.48
"""The least share where inputs differ in cost, since a poor program can hide its errors in longer inputs."""
AUTOCORRELATED_SHARE = 0.6
"""The least share for a program whose errors follow a pattern."""


def unexplained_share(runner: Runner, member: Member, examples: Sequence[Example]) -> float:
    """The share of the member's bits that are noise which a perfect fit would not have."""
    if not member.possible:
        return 1.0
    excess, residuals, fits_scale = 0.0, [], False
    runner.load(member.tree, is_new=False)
    for example, fit in zip(examples, member.fits, strict=True):
        runner.cost(example, fit.values)
        excess += example.weight * (runner.noise - example.ideal_bits)
        if type(runner.noise) is ResidualBits:
            residuals.append(runner.noise.residuals.tolist())
            fits_scale |= not example.has_ideal
        elif any(type(leaf) is float for leaf in example.ideal_leaves):
            residuals.append(numeric_errors(example.ideal, runner.output, len(example.ideal_leaves)))
    share = FITTED_SCALE_SHARE if fits_scale else excess / (member.total or 1.0)
    if not examples[0].has_flat_prior:
        share = max(share, VARYING_INPUT_SHARE)
    return max(share, AUTOCORRELATED_SHARE) if are_autocorrelated(residuals) else share


def unexplained_by(objective: Objective, solution: Solution, values: Sequence[Any]) -> float:
    """`unexplained_share` for a description from any route. It is 1 where the general search cannot run the sketch."""
    if not is_searchable(objective.sketch, map(objective.prior.space_for, values)):
        return 1.0
    runner, bits = Runner(objective, math.inf), solution.bits
    examples = [Example(objective, value) for value in values]
    inputs = zip(examples, solution.inputs, strict=True)
    fits = [Fit(example.values_of(hidden), 0.0, True) for example, hidden in inputs]
    runner.load(tree := runner.trees.tree(solution.program))
    return unexplained_share(runner, Member(tree, bits.program, fits, bits.total - bits.program), examples)
