"""What a suite found, as CSV and as Markdown."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import field, frozen

from upsynth import InputError, plain, read_text


class Row(NamedTuple):
    """One line of results.csv, without the column that names the suite."""

    task: str
    system: str
    metric: str
    value: float


COLUMNS = ["suite", *Row._fields]


@frozen
class Table:
    """A table of a suite's report. `note` says how the figures were measured."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


@frozen
class Findings:
    """A suite's figures. `plots` are PNG files by name."""

    rows: list[Row] = field(factory=list)
    tables: list[Table] = field(factory=list)
    plots: dict[str, bytes] = field(factory=dict)

    def __add__(self, other: Findings) -> Findings:
        return Findings(self.rows + other.rows, self.tables + other.tables, self.plots | other.plots)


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


def as_csv(kept: Iterable[Sequence[str]], suite: str, rows: Iterable[Row]) -> str:
    text = io.StringIO()
    lines = [[suite, *map(_spreadsheet_text, row[:3]), f"{row.value:.10g}"] for row in rows]
    csv.writer(text, lineterminator="\n").writerows([COLUMNS, *kept, *lines])
    return text.getvalue()


def _spreadsheet_text(cell: str) -> str:
    """Keeps a spreadsheet from reading a cell as a formula. Tasks are named after the user's files."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_markdown(suite: str, preamble: Iterable[str], findings: Findings) -> str:
    blocks = [f"# upsynth bench {_markdown_text(suite)}", "\n".join(f"- {_markdown_text(line)}" for line in preamble)]
    for table in (table for table in findings.tables if table.rows):
        lines = [table.columns, ["---"] * len(table.columns), *table.rows]
        grid = "\n".join(f"| {' | '.join(map(_markdown_text, line))} |" for line in lines)
        blocks += [f"## {table.title}", table.note, grid]
    blocks += [f"![{name}]({name}.png)" for name in findings.plots]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _markdown_text(cell: str) -> str:
    """Escapes text so that it cannot become markup, or break out of a table's cell."""
    return re.sub(r"[\\`*_|<]|\](?=\()", r"\\\g<0>", " ".join(plain(cell).split()))


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"
