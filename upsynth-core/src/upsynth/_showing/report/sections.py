"""The tables of a report that no domain draws."""

from __future__ import annotations

from collections.abc import Sequence

from upsynth._data.codec import readable
from upsynth._domain.widgets import Cell, Section, Span
from upsynth._model.classifying import Classification
from upsynth._model.model import Model
from upsynth._showing.text import as_text, shown_input


def sections_of(model: Model) -> Sequence[Section]:
    sections: Sequence[Section] = model.domain.call("upsynth_view", model=model) or [_plain_table(model)]
    return sections


def _plain_table(model: Model) -> Section:
    objective = model.objective
    run = objective.runner(model.program)
    rows = []
    for observation, hidden in zip(model.observations, model.inputs, strict=True):
        value, output = observation.value, run(hidden)
        shown = readable(value), readable(output.value), shown_input(model, value, hidden)
        bits = objective.input_bits(value, hidden), objective.noise_bits(value, output)
        rows.append((observation.name, *map(as_text, shown), *(f"{each:.2f}" for each in bits)))
    return Section("Observations", rows, ("Name", "Observed", "Reconstructed", "Input", "Input bits", "Noise bits"))


def predictions_section(result: Classification) -> Section:
    rows: list[tuple[Cell, ...]] = []
    for each in result.predictions:
        label = (
            Span("tie", marked=True) if each.label is None else Span(each.label, list(result.models).index(each.label))
        )
        costs = ("impossible" if each.bits[name] is None else f"{each.bits[name]:,.2f}" for name in result.models)
        rows.append((each.name, (label,), *costs))
    return Section("Predictions", rows, ("Query", "Label", *(f"Bits as {label}" for label in result.models)))
