"""The checks that learn a model."""

from __future__ import annotations

import math
import tempfile
from pathlib import Path

from upsynth._checking.case import Case, NotApplicableError, UndecidedError, blaming
from upsynth._data import TOLERANCE
from upsynth._errors import DomainError, NoProgramError
from upsynth._model import Model
from upsynth._saving import load, save


def check_engines(case: Case) -> str:
    if any(sketch.concrete_only for sketch in case.sketches):
        raise NotApplicableError("the grammar is concrete only")
    results = {"auto": case.learned, "reference": case.solve("reference")}
    ranges = {engine: _range(result) for engine, result in results.items()}
    said = "; ".join(f"{engine} {_describe(*ends)}" for engine, ends in ranges.items())
    lows, highs = zip(*ranges.values(), strict=True)
    if max(lows) > min(highs) + 2 * TOLERANCE:
        raise DomainError(
            f"the engines disagree ({said}); make upsynth_denotation, upsynth_noise_model and upsynth_input_prior pure, "
            "with the same meaning on terms and on plain values"
        )
    if lows != highs:
        raise UndecidedError(f"no contradiction, but not both proven in {case.seconds:g} s each ({said})")
    if lows[0] == math.inf:
        return "both engines prove that no program explains the case"
    return f"both engines prove {lows[0]:.2f} bits on {len(case.values)} observations"


def _range(result: Model | NoProgramError) -> tuple[float, float]:
    """Where an engine has shown the optimum to lie."""
    if isinstance(result, NoProgramError):
        return math.inf if result.proven else 0.0, math.inf
    return result.lower_bound or 0.0, result.bits.total


def _describe(low: float, high: float) -> str:
    if high == math.inf:
        return "proves that there is no program" if low == high else "found no program"
    return f"{'proves' if low == high else 'found'} {high:.2f} bits"


def check_saving(case: Case) -> str:
    model = case.learned
    if isinstance(model, NoProgramError):
        raise UndecidedError(f"there is no model to save: {model}")
    with blaming("upsynth_show"):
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
