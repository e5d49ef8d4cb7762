"""The checks on a learned model: that it survives saving, and that the optional hooks work on it."""

from __future__ import annotations

import json
import math
import tempfile
from collections.abc import Callable
from pathlib import Path

from upsynth._authoring.checks.case import Case, NotApplicableError, UndecidedError
from upsynth._domain.blame import blaming
from upsynth._errors import DomainError, NoProgramError
from upsynth._model.model import Model
from upsynth._model.saving import load, save
from upsynth._model.using import explain, sample, write_samples
from upsynth._objective.bits import TOLERANCE
from upsynth._showing.report.page import report
from upsynth._showing.text import shown_input, summary


def check_saving(case: Case) -> str:
    model = _model(case)
    with blaming("upsynth_show" if case.domain.has("upsynth_show") else "upsynth_grammar, in a rule's show"):
        shown = str(model)
    with tempfile.TemporaryDirectory() as folder, blaming("upsynth_types"):
        save(model, path := Path(folder, "model.json"))
        again = load(path, case.domain)
        bits = again.objective.score(again.program, again.inputs, [each.value for each in again.observations]).total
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
    model = _model(case)
    for hook in hooks:
        with blaming(hook):
            _USES[hook](model, case)
    return f"no fault in {', '.join(hooks)}"


def _model(case: Case) -> Model:
    if isinstance(case.learned, NoProgramError):
        raise UndecidedError(f"there is no model to test: {case.learned}")
    return case.learned


def _infer(model: Model, case: Case) -> None:
    bits = sum(math.inf if each.bits is None else each.bits for each in explain(model, case.dataset))
    learned = model.bits.inputs + model.bits.noise
    # Where programs are only proposed, so are inputs.
    if bits > learned + TOLERANCE and not model.objective.sketch.concrete_only and model.route != "search":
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
