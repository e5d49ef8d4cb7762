"""The head of a mixture's report: its programs at a glance, and the observations that none explains."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from textwrap import shorten

from attrs import frozen

from upsynth._data.codec import readable
from upsynth._data.datasets import Observation
from upsynth._domain.widgets import MOST_ROWS, Cell, Section, Span
from upsynth._model.mixtures.mixture import Mixture
from upsynth._model.model import Model
from upsynth._objective.counts import total_count
from upsynth._showing.report.classification import LONGEST_VALUE
from upsynth._showing.text import as_text, ending, verdict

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
    rows = [
        (
            (Span(str(index), link=str(index) if index < len(models) else ""),),
            model.text,
            f"{mixture.sizes[index]:,}",
            f"{model.bits.total:,.2f}",
        )
        for index, model in enumerate(mixture.components)
    ]
    sections = [Section("Programs", rows, ("Index", "Program", "Observations", "Bits"))]
    if mixture.unexplained:
        unexplained = ((observation.name, _cell(mixture, observation)) for observation in mixture.unexplained)
        sections.append(Section("Observations that no program explains", unexplained, ("Name", "Observed")))
    total = f"{mixture.bits.total:,.2f} bits for {total_count(mixture.observations):,} observations"
    findings = [f"{total}; {verdict(mixture)}; {ending(mixture)}.", *mixture.notes]
    return MixtureOverview(findings, sections, models, MOST_ROWS // len(models))


def _cell(mixture: Mixture, observation: Observation) -> Cell:
    cell: Cell | None = mixture.domain.call("upsynth_view_value", value=observation.value)
    return shorten(as_text(readable(observation.value)), LONGEST_VALUE) if cell is None else cell
