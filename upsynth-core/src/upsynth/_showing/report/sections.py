"""Builds the tables of an HTML report, where the domain supplies none, and cuts long ones short.

A `Section` is a titled table or, if it has no columns, a gallery. The default one shows each observation beside its
reconstruction, which is the program's output on that observation's hidden input.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from textwrap import shorten
from typing import Any

from attrs import evolve

from upsynth._data.codec import readable
from upsynth._data.datasets import Observation
from upsynth._domain.domain import Domain
from upsynth._domain.widgets import MOST_ROWS, Cell, Section
from upsynth._model.model import Model
from upsynth._objective.distributions import likeliest_output
from upsynth._showing.text import as_text, shown_input

MOST_CELLS = 100_000
"""A table with many columns shows fewer rows, so that a browser can still open the page."""
MOST_VALUE_CHARACTERS = 300


def capped(section: Section, most_rows: int = MOST_ROWS) -> Section:
    """Returns the section's first rows, or a gallery's first cells, with a note if there are more."""
    rows = section.rows if section.columns else [(cell,) for row in section.rows for cell in row]
    width = len(section.columns) or 1
    most = min(most_rows, max(MOST_CELLS // width, 1))
    if len(rows) <= most:
        return section
    is_total_unknown = len(section.rows) == MOST_ROWS + 1  # A section takes no more than this from a generator.
    of_all = "" if is_total_unknown else f" of {len(rows):,}"
    note = f"Only the first {most:,}{of_all} {'rows' if section.columns else 'items'} are shown."
    return evolve(section, rows=rows[:most], note=f"{section.note} {note}".strip())


def value_cell(domain: Domain, value: Any, view: Callable[[Any], Cell] | None = None) -> Cell:
    """Returns an observed value as `view` draws it, or else as the domain does, or else as text."""
    cell: Cell | None = view(value) if view else domain.call("upsynth_view_value", value=value)
    return shorten(as_text(readable(value)), MOST_VALUE_CHARACTERS) if cell is None else cell


def sections_of(model: Model) -> Sequence[Section]:
    """Returns the domain's own sections about a model, or else the table of its observations."""
    sections: Sequence[Section] = model.domain.call("upsynth_view", model=model) or [_observations_table(model)]
    return sections


def _observations_table(model: Model) -> Section:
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
