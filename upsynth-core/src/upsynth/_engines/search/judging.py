"""How much of the data a program leaves unexplained, which says whether to search on."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from upsynth._engines.search.closeness import is_patterned, offs
from upsynth._engines.search.inputs import Fit
from upsynth._engines.search.population import Member
from upsynth._engines.search.running import Case, Runner
from upsynth._engines.search.trees import is_searchable
from upsynth._objective.bits import Solution
from upsynth._objective.description_length import Objective, ResidualBits

UNKNOWN_NOISE = 0.42
"""The `unexplained` share of a program whose noise model fits its own scale, and so expects noise."""
MEMORISED = 0.48
"""The least share where inputs differ in length, since a poor program can hide its noise in them."""
PATTERNED = 0.6
"""The least share of one whose errors follow a pattern."""


def unexplained(runner: Runner, member: Member, cases: Sequence[Case]) -> float:
    """The share of the member's bits that are noise which a perfect fit would not have."""
    if not member.possible:
        return 1.0
    excess, residuals, expected = 0.0, [], False
    runner.load(member.tree, new=False)
    for case, fit in zip(cases, member.fits, strict=True):
        runner.cost(case, fit.values)
        excess += case.weight * (runner.noise - case.ideal_bits)
        if type(runner.noise) is ResidualBits:
            residuals.append(runner.noise.residuals.tolist())
            expected |= not case.has_ideal
        elif any(type(leaf) is float for leaf in case.ideal_leaves):
            residuals.append(offs(case.ideal, runner.output, len(case.ideal_leaves)))
    share = UNKNOWN_NOISE if expected else excess / (member.total or 1.0)
    share = share if cases[0].flat else max(share, MEMORISED)
    return max(share, PATTERNED) if is_patterned(residuals) else share


def unexplained_by(objective: Objective, solution: Solution, values: Sequence[Any]) -> float:
    """The same for a description from any route. It is 1 where the search could not tell."""
    if objective.sketch.concrete_only or not is_searchable(objective.sketch, map(objective.prior.space_for, values)):
        return 1.0
    runner, cases, bits = Runner(objective, math.inf), [Case(objective, value) for value in values], solution.bits
    fits = [Fit(case.values_of(hidden), 0.0, True) for case, hidden in zip(cases, solution.inputs, strict=True)]
    runner.load(tree := runner.trees.tree(solution.program))
    return unexplained(runner, Member(tree, bits.program, fits, bits.total - bits.program), cases)
