"""The head of a classification's report: the examples side by side, the rule, and the queries."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any

from attrs import evolve, frozen

from upsynth._data.codec import readable
from upsynth._domain.widgets import Cell, Picture, Section, Span
from upsynth._model.classifying import Classification
from upsynth._showing.predictions import findings, margin_text
from upsynth._showing.report.figure import side_by_side
from upsynth._showing.text import as_text

MOST_EXAMPLES_SHOWN = 12
"""Of each label, in the figure."""
MOST_QUERIES_SHOWN = 200
LONGEST_VALUE = 300
"""In characters."""
TIE = "No label"


@frozen
class Overview:
    """There is a `figure`, and a gallery of queries for each label, if the domain draws its values as pictures.

    `table` has the queries that are in no gallery.
    """

    findings: Sequence[str]
    rule: str | None
    figure: Picture | None
    galleries: Sequence[Section]
    table: Section | None


def overview(result: Classification) -> Overview:
    difference, *others = findings(result)
    figure = _figure(result, difference)
    names = _short_names([query.name for query in result.queries.observations])
    cells = [_cell(result, query.value) for query in result.queries.observations[:MOST_QUERIES_SHOWN]]
    galleries: Mapping[str | None, list[tuple[Cell]]] = {label: [] for label in (*result.models, None)}
    rows = []
    for number, (name, prediction) in enumerate(zip(names, result.predictions, strict=True)):
        cell = cells[number] if number < len(cells) else ""
        if isinstance(cell, Picture):
            galleries[prediction.label].append((evolve(cell, caption=f"{name}\n{margin_text(prediction)}"),))
            continue
        label = Span("tie", marked=True)
        if prediction.label is not None:
            label = Span(prediction.label, list(result.models).index(prediction.label))
        bits = ("impossible" if cost is None else f"{cost:,.2f}" for cost in map(prediction.bits.get, result.models))
        rows.append((name, cell, (label,), margin_text(prediction), *bits))
    columns = ("Query", "Observed", "Label", "Margin", *(f"Bits as {label}" for label in result.models))
    return Overview(
        [*([] if figure else [difference]), *others, *result.notes],
        result.rule,
        figure,
        [Section(TIE if label is None else f"Labelled {label}", shown) for label, shown in galleries.items() if shown],
        Section("Predictions", rows, columns) if rows else None,
    )


def _cell(result: Classification, value: Any) -> Cell:
    """Returns a value as the domain's classifier shows it, or else as the domain does, or else as text."""
    domain = next(iter(result.models.values())).domain
    cell: Cell | None = result.view(value) if result.view else domain.call("upsynth_view_value", value=value)
    return shorten(as_text(readable(value)), LONGEST_VALUE) if cell is None else cell


def _figure(result: Classification, caption: str) -> Picture | None:
    panels = {}
    for label, model in result.models.items():
        cells = [_cell(result, example.value) for example in model.observations[:MOST_EXAMPLES_SHOWN]]
        pictures = [cell for cell in cells if isinstance(cell, Picture)]
        if len(pictures) < len(cells):
            return None
        total = len(model.observations)
        panels[label + f" (first {len(cells)} of {total:,})" * (len(cells) < total)] = pictures
    return side_by_side(panels, caption)


def _short_names(names: Sequence[str]) -> list[str]:
    """Returns the names without the folders that they all start with."""
    shared = os.path.commonprefix(list(names)).rfind(os.sep) + 1  # noqa: RUF071
    return [name[shared:] for name in names]
