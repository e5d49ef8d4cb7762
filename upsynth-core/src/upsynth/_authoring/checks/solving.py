"""The parts of `upsynth check` that solve a small case in two ways, and compare the results.

The engine `auto` and the slow, simple engine `reference` must agree on the optimum. And a sketch (a grammar with
bounds) may declare a floor, which promises that none of its descriptions is shorter: a solve without it must agree.
"""

from __future__ import annotations

import math

from upsynth._authoring.checks.case import Case, NotApplicableError, UndecidedError
from upsynth._domain.hookspecs import hookimpl
from upsynth._errors import DomainError, NoProgramError
from upsynth._model.model import Model
from upsynth._objective.bits import TOLERANCE


def check_engines(case: Case) -> str:
    """Checks that the engines `auto` and `reference` do not contradict each other about the optimum."""
    if any(objective.sketch.concrete_only for objective in case.objectives):
        raise NotApplicableError("the grammar is concrete only")
    if case.obstacles:
        raise NotApplicableError("the reference engine needs hooks that run on terms")  # A solver's symbolic values.
    results = {"auto": case.learned, "reference": case.solve("reference")}
    intervals = {engine: _interval(result) for engine, result in results.items()}
    summary = "; ".join(f"{engine} {_describe(*ends)}" for engine, ends in intervals.items())
    lows, highs = zip(*intervals.values(), strict=True)
    if max(lows) > min(highs) + 2 * TOLERANCE:
        raise DomainError(
            f"the engines disagree ({summary}); make upsynth_denotation, upsynth_noise_model and upsynth_input_prior "
            "pure, with the same meaning on terms and on plain values"
        )
    if lows != highs:
        raise UndecidedError(f"no contradiction, but not both proven in {case.seconds:g} s each ({summary})")
    if lows[0] == math.inf:
        return "both engines prove that no program explains the case"
    return f"both engines prove {lows[0]:.2f} bits on {len(case.values)} observations"


def check_floors(case: Case) -> str:
    """Checks that the best description, found with the floors ignored, is not below its sketch's floor."""
    if not any(sketch.floor for sketch in case.sketches):
        raise NotApplicableError("no sketch has a floor")
    found = case.solve("auto", _WithoutFloors)
    if isinstance(found, NoProgramError):
        raise UndecidedError(f"there is no model to test: {found}")
    floor = next(sketch.floor for sketch in case.sketches if sketch.name == found.sketch)
    if found.bits.total < floor - TOLERANCE:
        raise DomainError(
            f"upsynth_grammar: the sketch {found.sketch!r} has a description of {found.bits.total:.2f} bits, below its "
            f"floor of {floor:.2f}; lower the floor"
        )
    return "the best description is not below its sketch's floor"


class _WithoutFloors:
    """An override that changes nothing. Having any override makes the core ignore a domain's floors."""

    @hookimpl
    def upsynth_types(self) -> list[type]:
        return []


def _interval(result: Model | NoProgramError) -> tuple[float, float]:
    """Returns the interval in which an engine has shown the optimum to lie."""
    if isinstance(result, NoProgramError):
        return math.inf if result.proven else 0.0, math.inf
    return result.lower_bound or 0.0, result.bits.total


def _describe(low: float, high: float) -> str:
    if high == math.inf:
        return "proves that there is no program" if low == high else "found no program"
    return f"{'proves' if low == high else 'found'} {high:.2f} bits"
