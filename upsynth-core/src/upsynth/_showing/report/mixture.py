"""Prepares the head of a mixture's HTML report: a table of its programs, and the observations that none explains.

A mixture sorts the observations among several programs, called components. The page goes on to show each in full.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from attrs import frozen

from upsynth._data.wording import counted
from upsynth._domain.widgets import MOST_ROWS, Section, Span
from upsynth._model.mixtures.mixture import Mixture
from upsynth._model.model import Model
from upsynth._objective.counts import total_count
from upsynth._showing.report.sections import value_cell
from upsynth._showing.text import ending, verdict

MOST_PROGRAMS_SHOWN = 200
"""Further programs are listed without their members."""


@frozen
class MixtureOverview:
    """`models` are the components that the page shows in full, by title, each with at most `most_rows` rows a table."""

    findings: Sequence[str]
    sections: Sequence[Section]
    models: Mapping[str, Model]
    most_rows: int


def mixture_overview(mixture: Mixture) -> MixtureOverview:
    models = {f"Program {index}": model for index, model in enumerate(mixture.components[:MOST_PROGRAMS_SHOWN])}
    rows = []
    for index, (model, size) in enumerate(zip(mixture.components, mixture.sizes, strict=True)):
        number = Span(str(index), link=str(index) if index < len(models) else "")  # Links to the program in full.
        rows.append(((number,), model.text, f"{size:,}", f"{model.bits.total:,.2f}"))
    sections = [Section("Programs", rows, ("Index", "Program", "Observations", "Bits"))]
    if mixture.unexplained:
        unexplained = ((seen.name, value_cell(mixture.domain, seen.value)) for seen in mixture.unexplained)
        sections.append(Section("Observations that no program explains", unexplained, ("Name", "Observed")))
    total = f"{mixture.bits.total:,.2f} bits for {counted(total_count(mixture.observations), 'observation')}"
    findings = [f"{total}; {verdict(mixture)}; {ending(mixture)}.", *mixture.notes]
    return MixtureOverview(findings, sections, models, MOST_ROWS // len(models))
