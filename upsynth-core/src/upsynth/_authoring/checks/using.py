"""The parts of `upsynth check` that use a learned model: it must survive saving, and the optional hooks must work.

`case.learned` is the model of a few observations, or the error if none was found. Inside `blaming(hook)`, any exception
becomes a DomainError that names that hook of the domain.
"""

from __future__ import annotations

import json
import math
import tempfile
from collections.abc import Callable
from pathlib import Path

from upsynth._authoring.checks.case import Case, NotApplicableError, UndecidedError
from upsynth._domain.blame import blaming
from upsynth._engines.search.trees import is_searchable
from upsynth._errors import DomainError, NoProgramError
from upsynth._model.model import Model
from upsynth._model.saving import load, save
from upsynth._model.using import explain, sample, write_samples
from upsynth._objective.bits import TOLERANCE
from upsynth._objective.counts import CountedValues
from upsynth._objective.description_length import Objective
from upsynth._showing.report.page import report
from upsynth._showing.text import shown_input, summary

HEURISTIC_SLACK = 1.25
"""Where inputs cannot be searched exactly, those of `upsynth_infer` may cost this many times the learned ones' bits."""


def check_saving(case: Case) -> str:
    """Raises DomainError if the model scores or prints differently after it has been saved and opened."""
    model = _model(case)
    with blaming("upsynth_show" if case.domain.has("upsynth_show") else "upsynth_grammar, in a rule's show"):
        shown = str(model)
    with tempfile.TemporaryDirectory() as folder, blaming("upsynth_types"):
        save(model, path := Path(folder, "model.json"))
        again = load(path, case.domain)
        bits = again.objective.score(again.program, again.inputs, CountedValues.of(again.observations)).total
        if not math.isclose(bits, model.bits.total, abs_tol=TOLERANCE) or str(again) != shown:
            raise DomainError(
                f"upsynth_types: a model of {model.bits.total:.2f} bits scores {bits:.2f} or prints differently once "
                "saved and opened; list each class that it holds, and keep the hooks free of other state"
            )
    return "a model scores and prints the same after saving"


def check_optional(case: Case) -> str:
    """Calls each optional hook that the domain has, in the way that a user's command would."""
    hooks = [hook for hook in _TEST_OF_HOOK if case.domain.has(hook)]
    if not hooks:
        raise NotApplicableError("the domain has no hook that works on a model")
    if "upsynth_infer" in hooks and _own_search_found_nothing(case):
        raise DomainError(
            "upsynth_infer or upsynth_propose: no proposal explains the case with the inputs that were given for it, "
            "and no other search can take their place; make sure that those inputs give the observations"
        )
    model = _model(case)
    for hook in hooks:
        with blaming(hook):
            _TEST_OF_HOOK[hook](model, case)
    return f"no fault in {', '.join(hooks)}"


def _model(case: Case) -> Model:
    if isinstance(case.learned, NoProgramError):
        raise UndecidedError(f"there is no model to test: {case.learned}")
    return case.learned


def _own_search_found_nothing(case: Case) -> bool:
    """Whether the domain's own search was the only one, and ended in its own time with no description."""
    if not isinstance(case.learned, NoProgramError) or case.learned.timed_out:
        return False
    return not any(_is_searchable(objective, case) for objective in case.objectives)


def _is_searchable(objective: Objective, case: Case) -> bool:
    """Whether the core can search these programs and inputs itself. It cannot if they have `Opaque` holes."""
    return is_searchable(objective.sketch, map(objective.prior.space_for, case.values))


def _check_inferred_inputs(model: Model, case: Case) -> None:
    """Raises DomainError unless the hook `upsynth_infer` finds hidden inputs about as good as the learned ones."""
    explanations = explain(model, case.dataset)
    if missed := [explanation.name for explanation in explanations if explanation.bits is None]:
        raise DomainError(
            f"none of its inputs can give the observation {missed[0]!r}, though learning found one; return values of "
            "the prior's space, or None to leave it to the engine"
        )
    bits = sum(explanation.bits or 0.0 for explanation in explanations)
    learned = model.bits.inputs + model.bits.noise
    slack = 1 if _is_searchable(model.objective, case) else HEURISTIC_SLACK
    if bits > slack * learned + TOLERANCE:
        raise DomainError(
            f"its best inputs cost {bits:.2f} bits with the noise, and learning found some at {learned:.2f}; return "
            "every input that could be the best, or None to leave it to the engine"
        )


def _write_a_sample(model: Model, case: Case) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_samples(model, sample(model, 1, seed=case.seed), folder)


_TEST_OF_HOOK: dict[str, Callable[[Model, Case], object]] = {
    "upsynth_infer": _check_inferred_inputs,
    "upsynth_show_input": lambda model, case: shown_input(model, case.values[0], model.inputs[0]),
    "upsynth_details": lambda model, case: json.dumps(summary(model), allow_nan=False),
    "upsynth_view": lambda model, case: report(model),
    "upsynth_sample": lambda model, case: sample(model, 1, seed=case.seed),
    "upsynth_write": _write_a_sample,
}
