"""The tables of a report that no domain draws."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attrs import evolve

from upsynth._data.codec import readable
from upsynth._data.datasets import Observation
from upsynth._domain.widgets import MOST_ROWS, Cell, Section
from upsynth._model.model import Model
from upsynth._objective.distributions import likeliest_output
from upsynth._showing.text import as_text, shown_input

MOST_CELLS = 100_000


def capped(section: Section, most_rows: int = MOST_ROWS) -> Section:
    """The section's first rows, or a gallery's first cells, with a note if there are more."""
    rows = section.rows if section.columns else [(cell,) for row in section.rows for cell in row]
    most = min(most_rows, max(MOST_CELLS // (len(section.columns) or 1), 1))
    if len(rows) <= most:
        return section
    of_all = "" if len(section.rows) == MOST_ROWS + 1 else f" of {len(rows):,}"
    note = f"Only the first {most:,}{of_all} {'rows' if section.columns else 'items'} are shown."
    return evolve(section, rows=rows[:most], note=f"{section.note} {note}".strip())


def sections_of(model: Model) -> Sequence[Section]:
    sections: Sequence[Section] = model.domain.call("upsynth_view", model=model) or [_plain_table(model)]
    return sections


def _plain_table(model: Model) -> Section:
    objective = model.objective
    run = objective.runner(model.program)

    def row(observation: Observation, hidden: Any) -> tuple[Cell, ...]:
        value, output = observation.value, run(hidden)
        reconstructed = likeliest_output(objective.noise, value, output.value)
        shown = readable(value), readable(reconstructed), shown_input(model, value, hidden)
        bits = objective.input_bits(value, hidden), objective.noise_bits(value, output)
        return observation.name, *map(as_text, shown), *(f"{part:.2f}" for part in bits)

    rows = map(row, model.observations, model.inputs)
    return Section("Observations", rows, ("Name", "Observed", "Reconstructed", "Input", "Input bits", "Noise bits"))
