"""Data with a known description, and how long each search takes to match it."""

from __future__ import annotations

from contextlib import suppress
from random import Random
from typing import Any

from attrs import frozen

import upsynth
from upsynth_baselines.suites.search.domains import FAMILIES, Family

OBSERVATIONS = 16
SLACK = 0.01
"""In bits: a description this close to the planted one matches it."""


@frozen(eq=False)
class Planted:
    """`bits` is the length of the planted program and inputs, which bounds the optimum."""

    family: Family
    objective: upsynth.Objective
    values: list[Any]
    bits: float


def plant(name: str, number: int, seed: int, observations: int = OBSERVATIONS) -> Planted:
    family, rng = FAMILIES[name](), Random(f"{name} {number} {seed}")
    objective, program = upsynth.load_domain(family).objective({}, None, family.sketch), family.planted[number]
    inputs = [family.hide(rng) for _ in range(observations)]
    values = [family.observe(rng, hidden, objective.run(program, hidden)) for hidden in inputs]
    return Planted(family, objective, values, objective.score(program, inputs, values).total)


def seconds_to_match(case: Planted, **effort: Any) -> float | None:
    """By upsynth, which is stopped once it has; None if it never does."""
    reached: list[float] = []

    def watch(progress: upsynth.Progress) -> None:
        if progress.best is not None and progress.best < case.bits + SLACK and not reached:
            reached.append(progress.seconds)
            raise _MatchedError

    with suppress(_MatchedError, upsynth.NoProgramError):
        upsynth.learn(case.family, upsynth.Dataset.of(case.values), progress=watch, **effort)
    return reached[0] if reached else None


class _MatchedError(Exception):
    pass
