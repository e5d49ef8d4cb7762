"""Formats the result of `classify` as text and as JSON.

The result has a program for each label, a sentence on how the labels differ, a leave-one-out accuracy, and a predicted
label for each query. A prediction's margin is the number of bits by which its label beats the next best.
"""

from __future__ import annotations

import math
from typing import Any

from upsynth._data.escaping import one_line, plain_row
from upsynth._model.classifying import Classification
from upsynth._model.predicting import Prediction

NO_DIFFERENCE = "No difference found between the classes, so the labels are guesses."
UNFINISHED = "The search for a difference did not finish in time, so any labels are guesses."


def findings(result: Classification) -> list[str]:
    """Returns two sentences: what tells the labels apart, and how accurately."""
    difference = result.difference or (NO_DIFFERENCE if result.finished else UNFINISHED)
    if result.accuracy is None:
        return [difference, "Leave-one-out accuracy: not measured."]
    tried = sum(map(len, result.held_out.values()))
    total = sum(len(model.observations) for model in result.models.values())
    sample = f", in a sample of the {total:,} examples" if tried < total else ""
    score = f"{round(result.accuracy * tried):,} of {tried:,} ({result.accuracy:.0%})"
    return [difference, f"Leave-one-out accuracy: {score}{sample}."]


def margin_text(prediction: Prediction) -> str:
    return "no other label fits" if prediction.margin == math.inf else f"margin {prediction.margin:,.2f} bits"


def show_classification(result: Classification) -> str:
    """Returns the text that `upsynth classify` prints: the programs, the findings, and a row for each query."""
    blocks = [f"{one_line(label)} ({model.status}):\n{model.text}" for label, model in result.models.items()]
    if result.rule:
        blocks.append(f"The rule that labels the queries:\n{result.rule}")
    rows = [
        plain_row([prediction.name, prediction.label or "(tie)", margin_text(prediction)])
        for prediction in result.predictions
    ]
    return "\n\n".join([*blocks, "\n".join(map(one_line, findings(result))), "\n".join(rows)])


def summarise_classification(result: Classification) -> dict[str, Any]:
    """Returns the JSON object that `--json` prints."""
    held_out = {label: list(map(_record, predictions)) for label, predictions in result.held_out.items()}
    return {
        "programs": {label: model.text for label, model in result.models.items()},
        "difference": result.difference,
        "rule": result.rule,
        "finished": result.finished,
        "leave_one_out": {"accuracy": result.accuracy, "predictions": held_out},
        "predictions": list(map(_record, result.predictions)),
        "notes": list(result.notes),
    }


def _record(prediction: Prediction) -> dict[str, Any]:
    margin = None if prediction.margin == math.inf else prediction.margin
    return {"name": prediction.name, "label": prediction.label, "bits": dict(prediction.bits), "margin": margin}
