"""Splits a table of numbers into its header, its body, and the titles, comments and totals around them.

The input is a `Table`, which is rows of text cells, and the result is `Measurements`. The rows that are set aside are
kept, so that a note can tell the user about them.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from attrs import evolve, frozen

from upsynth._data.tables.cells import Row, Table
from upsynth._data.tables.headers import is_heading, split_header, without_units_rows
from upsynth._data.tables.numbers import NumberParser
from upsynth._data.wording import excerpt, list_briefly
from upsynth._errors import InputError
from upsynth._objective.description_length import Settings

_COMMENT_START = re.compile(r"#(?!\d+$)|//|%|sep=|```")
"""Starts a row that holds no data: a comment, Excel's `sep=;` or a Markdown fence. `#3` is a label, not a comment."""
_TRAILING_COMMENT = re.compile(r"(^| )#( |$)|(?<=\d) +#(?!\d)")
"""A `#` that stands alone as a word, or that follows a number and is not a label such as `#3`."""
_SUMMARY_LABEL = re.compile(r"(grand )?totals?|sum|mean|average", re.IGNORECASE)
_INDEX_HEADING = re.compile(r"|#|unnamed: 0|index|row(names?| ?id)?|id|no\.?", re.IGNORECASE)
_MOST_HEADINGS_IN_NOTE = 6


@frozen
class Measurements:
    """A table of numbers, split into its parts.

    `used_columns` are those that hold a value in some row of the body. `skipped_rows` are the titles, comments, units
    and totals.
    """

    table: Table
    header: Row | None
    body: Sequence[Row]
    used_columns: Sequence[int]
    skipped_rows: Sequence[Row]

    @property
    def path(self) -> Path:
        return self.table.path

    def heading(self, column: int) -> str:
        """Returns the column's heading, which is empty if the table has no header."""
        return self.header[column] if self.header else ""

    def has_index_heading(self, column: int) -> bool:
        """Returns whether the heading suits a column of row numbers. pandas and R leave such a heading blank."""
        return bool(_INDEX_HEADING.fullmatch(self.heading(column)))

    def number_parser(self, columns: Sequence[int], settings: Settings) -> NumberParser:
        """Returns the parser for the cells of these columns. Raises `InputError` if a workbook has a date there."""
        self.table.check(self.body, columns)
        return NumberParser(
            (row[column] for row in self.body for column in columns),
            settings.get("decimal"),
            is_text=bool(self.table.separator),
            may_have_thousands_points=self.table.separator == ";" and any(map(self._has_points_in_some_cells, columns)),
        )

    def _has_points_in_some_cells(self, column: int) -> bool:
        """Returns whether only some cells have a point, as when a German spreadsheet writes 950 and 1.200."""
        return {"." in row[column] for row in self.body if row[column]} == {True, False}

    def notes(self, how_read: str, incomplete_rows: Sequence[Row]) -> list[str]:
        """Returns notes that tell the user how the table was read, and which of its lines were not used."""
        header = "no header"
        if self.header:
            headings = list_briefly(self.header.filled, _MOST_HEADINGS_IN_NOTE)
            header = f"the header on line {self.header.line} ({headings})"
        notes = [f"read {how_read}, {self.table.source}, with {header}"]

        below_header = range(self.header.line if self.header else self.body[0].line, self.body[0].line)
        unused = {
            "as a title or comment": [row for row in self.skipped_rows if row.line not in below_header],
            "as units or a comment": [row for row in self.skipped_rows if row.line in below_header],
            "for want of a value": incomplete_rows,
        }
        for reason, rows in unused.items():
            if lines := [f"line {row.line} ({excerpt(' '.join(row.filled))})" for row in rows]:
                notes.append(f"passed over {reason}: {list_briefly(lines)}")
        return [f"{self.path.name}: {note}" for note in notes]


def find_measurements(table: Table, settings: Settings, wanted: Collection[str] = ()) -> Measurements:
    """Splits a table into its parts. Raises `InputError` if it has no row of numbers.

    `wanted` holds the names of the columns that the caller will look for. They help to tell the header from a title.
    """
    filled_rows = [row for row in table.rows if any(row.cells)]
    rows, comments = _split_comments(filled_rows, table)
    if not rows:
        raise InputError("holds only comments" if filled_rows else "is empty", table.path)
    if table.has_header:
        header: Row | None = rows[0]
        below = without_units_rows(rows[1:])
    else:
        header, below = split_header(rows, comments, table.separator, settings.get("header", "auto"), wanted)

    # Files that were joined end to end repeat their header and their units.
    above = rows[: len(rows) - len(below)]
    header_block = {tuple(row.cells) for row in above if header and row.line >= header.line}
    body = [row for row in below if tuple(row.cells) not in header_block]
    if not body:
        raise InputError("has no row of numbers", table.path)
    while len(body) > 1 and _is_footer(body[-1], body[-2]):
        body.pop()

    body_lines = {row.line for row in body}
    skipped = [row for row in filled_rows if row.line not in body_lines]
    if header:
        skipped = [row for row in skipped if row.line != header.line and row.cells != header.cells]
        if table.separator and _has_unheaded_row_names(header, body):
            header = evolve(header, cells=["", *header.cells])
    used_columns = sorted({column for row in body for column, cell in enumerate(row.cells) if cell})
    return Measurements(table, header, body, used_columns, skipped)


def without_comment(cells: Sequence[str]) -> Sequence[str]:
    """Returns a row's cells up to its comment, or `cells` itself if the row has no comment."""
    if cells and _COMMENT_START.match(cells[0]):
        return []
    if "#" in "".join(cells):  # Most rows have none, and this test is quick.
        for column, cell in enumerate(cells):
            if comment := _TRAILING_COMMENT.search(cell):
                before = cell[: comment.start()].rstrip()
                return [*cells[:column], before] if before else list(cells[:column])
    return cells


def _split_comments(filled_rows: Sequence[Row], table: Table) -> tuple[list[Row], list[Row]]:
    """Returns the rows that hold more than a comment, without their comments; and the rows that hold only one."""
    rows, comments = [], []
    for row in filled_rows:
        # In `#,x,y` the mark heads a column of row numbers.
        has_index_heading = row[0] == "#" and table.separator != " " and len(row.filled) > 1
        is_header = has_index_heading or (table.has_header and row.line == 1)
        cells = row.cells if is_header else without_comment(row.cells)
        if cells is row.cells:
            rows.append(row)
        elif any(cells):
            rows.append(evolve(row, cells=cells))
        else:
            comments.append(row)
    return rows, comments


def _has_unheaded_row_names(header: Row, body: Sequence[Row]) -> bool:
    """Returns whether each row starts with a name that the header has no cell for, as R's `write.table` writes."""
    if not all(len(row.cells) == len(header.cells) + 1 and row.cells[-1] for row in body):
        return False
    names = [row[0] for row in body]
    return all(names) and len(set(names)) == len(names)


def _is_footer(row: Row, above: Row) -> bool:
    """Returns whether the last row is a total or a line of text, such as the source of the data."""
    first = row.filled[0]
    if _SUMMARY_LABEL.fullmatch(first.removesuffix(":")):
        return first != above.filled[0]  # Otherwise the word is the name of a group.
    return (" " in first or first.endswith(":")) and is_heading(row.cells)
