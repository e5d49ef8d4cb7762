"""Prepares the head of a classification's HTML report: the examples side by side, the findings, and the queries.

A query is an observation that was given a label. If the domain draws its values as pictures, the queries are shown in a
gallery for each label. Otherwise they are rows of a table, with their bits under each label's program.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from attrs import evolve, frozen

from upsynth._domain.widgets import Cell, Picture, Section, Span
from upsynth._model.classifying import Classification
from upsynth._model.predicting import Prediction
from upsynth._showing.predictions import findings, margin_text
from upsynth._showing.report.figure import side_by_side
from upsynth._showing.report.sections import value_cell

MOST_EXAMPLES_SHOWN = 12
"""The figure has at most this many examples of each label."""
MOST_QUERIES_SHOWN = 200
"""Later queries are listed without their values."""


@frozen
class Overview:
    """What the page's template shows above the labels' models. `table` has the queries that are in no gallery."""

    findings: Sequence[str]
    rule: str | None
    figure: Picture | None
    galleries: Sequence[Section]
    table: Section | None


def overview(result: Classification) -> Overview:
    difference, accuracy = findings(result)
    figure = _figure(result, caption=difference)
    sentences = [accuracy, *result.notes] if figure else [difference, accuracy, *result.notes]

    queries, labels = result.queries.observations, list(result.models)
    names = _short_names([query.name for query in queries])
    pictures: dict[str | None, list[tuple[Cell]]] = {label: [] for label in (*labels, None)}
    rows = []
    for number, (name, query, prediction) in enumerate(zip(names, queries, result.predictions, strict=True)):
        cell = _cell(result, query.value) if number < MOST_QUERIES_SHOWN else ""
        if isinstance(cell, Picture):
            pictures[prediction.label].append((evolve(cell, caption=f"{name}\n{margin_text(prediction)}"),))
        else:
            rows.append((name, cell, *_prediction_cells(prediction, labels)))
    titles = {label: "No label" if label is None else f"Labelled {label}" for label in pictures}
    galleries = [Section(titles[label], shown) for label, shown in pictures.items() if shown]
    columns = ("Query", "Observed", "Label", "Margin", *(f"Bits as {label}" for label in labels))
    return Overview(sentences, result.rule, figure, galleries, Section("Predictions", rows, columns) if rows else None)


def _prediction_cells(prediction: Prediction, labels: list[str]) -> list[Cell]:
    """Returns a query's label, in that label's colour, its margin, and its bits under each label."""
    label = prediction.label
    span = Span("tie", marked=True) if label is None else Span(label, colour=labels.index(label))
    bits = ("impossible" if cost is None else f"{cost:,.2f}" for cost in map(prediction.bits.get, labels))
    return [(span,), margin_text(prediction), *bits]


def _cell(result: Classification, value: Any) -> Cell:
    return value_cell(next(iter(result.models.values())).domain, value, result.view)


def _figure(result: Classification, caption: str) -> Picture | None:
    """Returns the first examples of each label as one picture, or None if the domain does not draw them."""
    panels = {}
    for label, model in result.models.items():
        cells = [_cell(result, example.value) for example in model.observations[:MOST_EXAMPLES_SHOWN]]
        pictures = [cell for cell in cells if isinstance(cell, Picture)]
        if len(pictures) < len(cells):
            return None
        total = len(model.observations)
        title = f"{label} (first {len(cells)} of {total:,})" if len(cells) < total else label
        panels[title] = pictures
    return side_by_side(panels, caption)


def _short_names(names: Sequence[str]) -> list[str]:
    """Returns the names without the folders that they all start with."""
    shared = os.path.commonprefix(list(names)).rfind(os.sep) + 1  # noqa: RUF071
    return [name[shared:] for name in names]
