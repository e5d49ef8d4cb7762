"""The figures of a benchmark run, and how they are written as CSV and as Markdown.

A suite (one benchmark) runs systems (upsynth and its rivals) on tasks. One run of one system on one task is a trial,
and returns scores such as `{"accuracy": 0.9}`. `Results` holds those scores, and the suite sums them up as `Findings`.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from attrs import field, frozen

from upsynth import InputError, plain, read_text

Scores = Mapping[str, Any]
"""What one trial measured, as JSON values by the names of the metrics."""


class Row(NamedTuple):
    """One line of results.csv, without the column that names the suite."""

    task: str
    system: str
    metric: str
    value: float


COLUMNS = ["suite", *Row._fields]


class Results:
    """The scores of finished trials. Iterating yields each task, system and their scores.

    `trials` has the scores of each trial, by task and system. Elsewhere, those of repeated trials are averaged.
    """

    def __init__(self, trials: Mapping[tuple[str, str], Sequence[Scores]]) -> None:
        self.trials = trials
        self.tasks = list(dict.fromkeys(task for task, _ in trials))
        self.systems = list(dict.fromkeys(system for _, system in trials))
        self._means = {key: _mean_scores(repeats) for key, repeats in trials.items()}

    def __iter__(self) -> Iterator[tuple[str, str, Scores]]:
        return ((task, system, scores) for (task, system), scores in self._means.items())

    def get(self, task: str, system: str) -> Scores:
        """Returns a system's scores on a task. They are empty if it has not finished that task."""
        return self._means.get((task, system), {})

    def of(self, system: str) -> dict[str, Scores]:
        """Returns a system's scores, by task."""
        return {task: scores for task, name, scores in self if name == system}

    def rows(self) -> Iterator[Row]:
        """Yields a row for each score that is a number or a truth value."""
        for task, system, scores in self:
            for metric, value in scores.items():
                if isinstance(value, int | float):
                    yield Row(task, system, metric, float(value))


def _mean_scores(trials: Sequence[Scores]) -> Scores:
    """Returns the mean of each metric that all the trials have. A single trial's scores need not be numbers."""
    if len(trials) == 1:
        return trials[0]
    shared_metrics = [metric for metric in trials[0] if all(metric in trial for trial in trials)]
    return {metric: fmean(trial[metric] for trial in trials) for metric in shared_metrics}


@frozen
class Table:
    """A table of a report. A line maps the columns' headings to its cells. `note` says how they were measured."""

    title: str
    lines: Sequence[Mapping[str, str]]
    note: str = ""


@frozen
class Findings:
    """A suite's summary of its results. `rows` are figures that it derived, and `plots` are PNG files by name."""

    tables: list[Table] = field(factory=list)
    rows: list[Row] = field(factory=list)
    plots: dict[str, bytes] = field(factory=dict)

    def __add__(self, other: Findings) -> Findings:
        return Findings(self.tables + other.tables, self.rows + other.rows, self.plots | other.plots)


@frozen
class Report:
    """The outcome of `bench`. `skipped` and `failed` give a reason for each system that did not run, or raised."""

    rows: Sequence[Row]
    markdown: str
    skipped: Mapping[str, str]
    failed: Mapping[str, str]


def other_suites(path: Path, suite: str) -> list[list[str]]:
    """Returns the lines of an earlier results.csv, if there is one, that belong to other suites than `suite`."""
    return [line for line in read_results(path) if line[0] != suite] if path.exists() else []


def read_results(path: Path) -> list[list[str]]:
    """Returns the lines of a results.csv, without its header."""
    try:
        lines = [line for line in csv.reader(io.StringIO(read_text(path), newline="")) if any(line)]
    except csv.Error as error:
        raise InputError(f"is not a table of results ({error}); move it, or choose another folder", path) from error
    if lines[:1] != [COLUMNS]:
        raise InputError("is not as `upsynth bench` wrote it; move it, or choose another folder", path)
    return lines[1:]


def as_csv(kept_lines: Iterable[Sequence[str]], suite: str, rows: Iterable[Row]) -> str:
    """Returns the text of results.csv: the lines that are kept from other suites, and then this suite's rows."""
    text = io.StringIO()
    lines = [[suite, *map(_spreadsheet_text, names), f"{value:.10g}"] for *names, value in rows]
    csv.writer(text, lineterminator="\n").writerows([COLUMNS, *kept_lines, *lines])
    return text.getvalue()


def _spreadsheet_text(cell: str) -> str:
    """Keeps a spreadsheet from reading a cell as a formula. Tasks are named after the user's files."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_markdown(title: str, preamble: Iterable[str], findings: Findings) -> str:
    """Returns a report: the preamble as a list, each table that has any lines, and links to the plots."""
    blocks = [f"# upsynth bench {_markdown_text(title)}", "\n".join(f"- {_markdown_text(line)}" for line in preamble)]
    for table in findings.tables:
        if table.lines:
            blocks += [f"## {table.title}", table.note, _markdown_grid(table.lines)]
    blocks += [f"![{name}]({name}.png)" for name in findings.plots]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _markdown_grid(lines: Sequence[Mapping[str, str]]) -> str:
    """Returns a Markdown table, with a blank cell wherever a line lacks a heading that another has."""
    headings = list(dict.fromkeys(heading for line in lines for heading in line))
    body = [[line.get(heading, "") for heading in headings] for line in lines]
    grid = [headings, ["---"] * len(headings), *body]
    return "\n".join(f"| {' | '.join(map(_markdown_text, cells))} |" for cells in grid)


def _markdown_text(cell: str) -> str:
    """Escapes text so that it cannot become markup, or break out of a table's cell."""
    return re.sub(r"[\\`*_|<]|\](?=\()", r"\\\g<0>", " ".join(plain(cell).split()))


def cell(value: float | None, number_format: str = "") -> str:
    """Returns a number as a table's cell, which is blank for None."""
    return "" if value is None else format(value, number_format)


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def mark_time_out(text: str, timed_out: bool | None) -> str:
    return f"{text} (timed out)" if timed_out else text
