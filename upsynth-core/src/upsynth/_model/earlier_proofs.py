"""Puts a proof that release 0.1 or 0.2 saved to the tests that a new proof must pass.

A proof is a lower bound on the total bits. Those releases could claim a wrong one if a domain's hooks meant something
else on terms (symbolic values, for a solver) than on plain values. So when such a model is opened, the hooks are tested
on terms again, and a short search on plain values tries to find a description below the bound.
"""

from __future__ import annotations

from upsynth._domain.blame import obstacle
from upsynth._engines import refuting_search, routes
from upsynth._engines.refuting_budgets import REFUTING
from upsynth._engines.tracker import Tracker
from upsynth._engines.watchdog import OverrunError, hook_seconds, hook_watchdog
from upsynth._errors import TermError
from upsynth._language.equality import places_of
from upsynth._model.model import Model
from upsynth._model.verifying import refutation
from upsynth._objective.counts import CountedValues

MOST_BITS = 1e12
"""Those releases clipped every cost to this, so they could not compare descriptions that were longer."""


def objection(model: Model) -> str | None:
    """Returns why the model's bound can no longer be trusted, or None if it can."""
    values = CountedValues.of(model.observations)
    if model.bits.total >= MOST_BITS:
        return "the release that saved it could not compare costs so large"
    if _has_equal_values_that_differ(values):
        return "the release that saved it took observations that are equal, but differ, for one"
    for sketch in model.domain.sketches(model.settings, model.context):
        objective = model.domain.objective(model.settings, model.context, sketch)
        tracker = Tracker(objective, values, REFUTING.earlier_proof_seconds)
        tracker.prove(model.lower_bound or 0.0)
        # A sketch is one set of bounds on the grammar. One whose floor is above the model's total was never solved.
        was_solved_on_terms = model.route != "search" and not sketch.concrete_only and sketch.floor < model.bits.total
        try:
            if was_solved_on_terms:
                with hook_watchdog(hook_seconds(model.domain)):
                    routes.require_faithful(objective, values[0])
        except (Exception, OverrunError) as error:
            return f"it was proven on terms, which these hooks no longer get, because {obstacle(error)}"
        try:
            refuting_search.search_below_bound(tracker, model.seed, REFUTING.earlier_proof_seconds)
        except TermError:  # The tracker raises this when it is given a description below its bound.
            return f"the general search finds a description of {tracker.target:,.2f} bits"
    refuted = refutation(model, REFUTING.earlier_proof_seconds)
    return refuted.reason if refuted else None


def _has_equal_values_that_differ(values: CountedValues) -> bool:
    """Returns whether the data has values such as 1 and 1.0, which those releases merged but a hook can tell apart."""
    try:
        return len(set(places_of(values))) > len(set(values))
    except TypeError:  # Unhashable values were never merged.
        return False
