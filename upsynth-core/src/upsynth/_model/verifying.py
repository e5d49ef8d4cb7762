"""The checks that the calling process makes before it believes a worker's answer.

The answer is a description (a program and the hidden inputs), its bits, and perhaps a lower bound on the bits of any
description. The bits are checked by scoring it again. The bound is tested by looking for a description below it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from attrs import evolve

from upsynth._domain.blame import described
from upsynth._engines.refuting_budgets import REFUTING
from upsynth._model.model import Model
from upsynth._objective.bits import Solution, is_same_total
from upsynth._objective.counts import CountedValues

if TYPE_CHECKING:
    from upsynth._engines.refuting import Refutation


def score_mismatch(model: Model) -> str | None:
    """Scores the model's description here. Returns how that differs from the search's score, if it does."""
    values = CountedValues.of(model.observations)
    try:
        bits = model.objective.score(model.program, model.inputs, values).total
    except Exception as error:
        return f"raises {described(error)}"
    if is_same_total(bits, model.bits.total):
        return None
    return f"costs {bits:,.2f} bits, and not {model.bits.total:,.2f}"


def refutation(model: Model, seconds: float | None = None) -> Refutation | None:
    """Runs nearby programs and inputs to beat the model's lower bound. Returns None if it has none, or it stands."""
    if model.lower_bound is None:
        return None
    from upsynth._engines.refuting import refute  # Imported late, since it loads the whole search.

    values = CountedValues.of(model.observations)
    seconds = seconds or REFUTING.neighbours_seconds(model.seconds)
    return refute(
        model.objective, Solution(model.program, model.inputs, model.bits), values, model.lower_bound, seconds
    )


def unproven(model: Model, note: str) -> Model:
    """Returns the model without its proof or its bound on the posterior's coverage, and with a note."""
    return evolve(model, status="best-found", lower_bound=None, coverage=None, notes=(*model.notes, note))
