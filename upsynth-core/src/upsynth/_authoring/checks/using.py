"""The checks on a learned model: that it survives saving, and that the optional hooks work on it."""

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
from upsynth._showing.report.page import report
from upsynth._showing.text import shown_input, summary

HEURISTIC_SLACK = 1.25
"""How many times the bits of the learned inputs those of `upsynth_infer` may be, where inputs are opaque."""


def check_saving(case: Case) -> str:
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
    hooks = [hook for hook in _USES if case.domain.has(hook)]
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
            _USES[hook](model, case)
    return f"no fault in {', '.join(hooks)}"


def _model(case: Case) -> Model:
    if isinstance(case.learned, NoProgramError):
        raise UndecidedError(f"there is no model to test: {case.learned}")
    return case.learned


def _own_search_found_nothing(case: Case) -> bool:
    """Whether the domain's own search was the only one, and ended in its own time with no description."""
    if not isinstance(case.learned, NoProgramError) or case.learned.timed_out:
        return False
    return not any(is_searchable(own.sketch, map(own.prior.space_for, case.values)) for own in case.objectives)


def _infer(model: Model, case: Case) -> None:
    explanations = explain(model, case.dataset)
    if missed := [explanation.name for explanation in explanations if explanation.bits is None]:
        raise DomainError(
            f"none of its inputs can give the observation {missed[0]!r}, though learning found one; return values of "
            "the prior's space, or None to leave it to the engine"
        )
    bits, learned = sum(explanation.bits or 0.0 for explanation in explanations), model.bits.inputs + model.bits.noise
    # An opaque input cannot be searched exactly, so the domain's search may do somewhat better than its inference.
    is_exact = is_searchable(model.objective.sketch, map(model.objective.prior.space_for, case.values))
    if bits > learned * (1 if is_exact else HEURISTIC_SLACK) + TOLERANCE:
        raise DomainError(
            f"its best inputs cost {bits:.2f} bits with the noise, and learning found some at {learned:.2f}; return "
            "every input that could be the best, or None to leave it to the engine"
        )


def _write(model: Model, case: Case) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_samples(model, sample(model, 1, seed=case.seed), folder)


_USES: dict[str, Callable[[Model, Case], object]] = {
    "upsynth_infer": _infer,
    "upsynth_show_input": lambda model, case: shown_input(model, case.values[0], model.inputs[0]),
    "upsynth_details": lambda model, case: json.dumps(summary(model), allow_nan=False),
    "upsynth_view": lambda model, case: report(model),
    "upsynth_sample": lambda model, case: sample(model, 1, seed=case.seed),
    "upsynth_write": _write,
}
