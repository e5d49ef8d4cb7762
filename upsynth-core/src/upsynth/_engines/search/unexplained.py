"""Estimates the share of a description's bits that are noise, beyond the noise that a perfect fit would have.

A share near 0 means that the program explains the data, and a share near 1 that it does not. The search goes on for
longer when the share is high. Where the bits cannot show how good a fit is, a fixed, middling share stands in.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from upsynth._engines.search.closeness import numeric_errors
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
    """Returns the unexplained share for a program that has a hidden input for each of the examples."""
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
    return max(share, AUTOCORRELATED_SHARE) if _are_autocorrelated(residuals) else share


def _are_autocorrelated(residuals: Sequence[Sequence[float]]) -> bool:
    """Whether neighbouring errors have a correlation above one standard error, as under a nearly right formula."""
    pairs = [pair for series in residuals for pair in pairwise(series)]
    covariance, variance = sum(first * second for first, second in pairs), sum(first * first for first, _ in pairs)
    return len(pairs) > 1 and covariance * math.sqrt(len(pairs)) > variance


def unexplained_by(objective: Objective, solution: Solution, values: Sequence[Any]) -> float:
    """Returns the unexplained share for a description from any engine, or 1 if the general search cannot run it."""
    if not is_searchable(objective.sketch, map(objective.prior.space_for, values)):
        return 1.0
    runner, bits = Runner(objective, math.inf), solution.bits
    examples = [Example(objective, value) for value in values]
    inputs = zip(examples, solution.inputs, strict=True)
    fits = [Fit(example.values_of(hidden), 0.0, True) for example, hidden in inputs]
    runner.load(tree := runner.trees.tree(solution.program))
    return unexplained_share(runner, Member(tree, bits.program, fits, bits.total - bits.program), examples)
