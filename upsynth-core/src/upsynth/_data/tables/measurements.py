"""The parts of a table of numbers: its header, its body, and the titles and comments around them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from attrs import evolve, frozen

from upsynth._data.tables.cells import Row, Table
from upsynth._data.tables.numbers import Numbers, is_missing, is_number
from upsynth._data.wording import some
from upsynth._errors import InputError
from upsynth._objective.description_length import Settings

_COMMENT = re.compile(r"#(?!\d+$)|//|%|sep=|```")
_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average", re.IGNORECASE)
_COUNTER = re.compile(r"|#|unnamed: 0|index|row(names?| ?id)?|id|no\.?", re.IGNORECASE)


@frozen
class Measurements:
    """`used` are the columns that have a cell in the body, and `passed` the rows that are neither header nor body."""

    table: Table
    head: Row | None
    body: Sequence[Row]
    used: Sequence[int]
    passed: Sequence[Row]

    def heading(self, column: int) -> str:
        return self.head[column] if self.head else ""

    def may_count(self, column: int) -> bool:
        """Whether the heading is that of the rows' numbers, which pandas and R leave blank."""
        return bool(_COUNTER.fullmatch(self.heading(column)))

    def has_words(self, column: int) -> bool:
        """Whether the column has only words, as names and remarks are. $1.50 and <5 are none."""
        cells = (row[column] for row in self.body if not is_missing(row[column]))
        return all(is_heading([cell]) and not re.fullmatch(r"\W*\d[\d\W]*", cell) for cell in cells)

    def numbers(self, columns: Sequence[int], settings: Settings) -> Numbers:
        """The reader of these columns' cells."""
        self.table.check(self.body, columns)
        cells = (row[column] for row in self.body for column in columns)
        is_doubtful = self.table.separator == ";" and any(map(self._may_have_thousands, columns))
        return Numbers(cells, settings.get("decimal"), bool(self.table.separator), is_doubtful)

    def _may_have_thousands(self, column: int) -> bool:
        """As in 950 and 1.200, which a spreadsheet that parts cells by semicolons writes for whole numbers."""
        return {"." in row[column] for row in self.body if row[column]} == {True, False}

    def notes(self, how: str, lacking: Sequence[Row]) -> list[str]:
        header = f"the header on line {self.head.line} ({some(self.head.filled, 6)})" if self.head else "no header"
        notes = [f"read {how}, {self.table.source}, with {header}"]
        for why, rows in {"as a title or comment": self.passed, "for want of a value": lacking}.items():
            lines = [f"line {row.line} ({' '.join(row.filled)[:40]})" for row in rows]
            notes += [f"passed over {why}: {some(lines)}"] if rows else []
        return [f"{self.table.path.name}: {note}" for note in notes]


def measurements(table: Table, settings: Settings) -> Measurements:
    filled = [row for row in table.rows if any(row.cells)]
    rows = [row for row in (_uncommented(row, table) for row in filled) if any(row.cells)]
    if not rows:
        raise InputError("holds only comments" if filled else "is empty", table.path)
    head, start = (rows[0], 1) if table.has_header else _header(rows, settings.get("header", "auto"))
    heads = {row.line for row in rows if head and row.cells == head.cells}
    body = [row for row in rows[start:] if row.line not in heads]
    if not body:
        raise InputError("has no row of numbers", table.path)
    while len(body) > 1 and _is_footer(body[-1], body[-2]):
        body.pop()
    if head and table.separator and all(len(row.cells) == len(head.cells) + 1 and row.cells[-1] for row in body):
        names = [row[0] for row in body]
        if all(names) and len(set(names)) == len(names):
            head = evolve(head, cells=["", *head.cells])  # R's write.table does not head the rows' names.
    kept = heads | {row.line for row in body}
    used = sorted({column for row in body for column, cell in enumerate(row.cells) if cell})
    return Measurements(table, head, body, used, [row for row in filled if row.line not in kept])


def is_heading(cells: Sequence[str]) -> bool:
    """Whether the cells are words, and none is an attempt at a number."""
    return any(cells) and not any(re.match(r"[-+−]?([.,]?\d|(nan|inf)$)", cell, re.IGNORECASE) for cell in cells)


def without_comment(cells: Sequence[str]) -> Sequence[str]:
    if cells and _COMMENT.match(cells[0]):
        return []
    for column, cell in enumerate(cells if "#" in "".join(cells) else ()):
        if found := re.search(r"(^| )#( |$)|(?<=\d) +#(?!\d)", cell):
            return [*cells[:column], *filter(None, [cell[: found.start()].rstrip()])]
    return cells


def _uncommented(row: Row, table: Table) -> Row:
    heads_numbers = row[0] == "#" and table.separator != " " and len(row.filled) > 1
    if heads_numbers or (table.has_header and row.line == 1):
        return row
    cells = without_comment(row.cells)
    return row if cells is row.cells else evolve(row, cells=cells)


def _header(rows: Sequence[Row], header: str) -> tuple[Row | None, int]:
    """The last full row above the numbers, unless it only gives units; then the place of the first row of numbers."""
    if header == "no":
        return None, 0
    if header == "yes":
        width = min(len(rows[-1].filled), 2)
        return next((row, place) for place, row in enumerate(rows, 1) if len(row.filled) >= width)
    start = next((place for place, row in enumerate(rows) if not _is_text(row, rows[place + 1 : place + 2])), len(rows))
    width = len(rows[min(start, len(rows) - 1)].filled)
    full = [row for row in rows[:start] if len(row.filled) >= max(width - 1, min(width, 2))]
    return max(reversed(full), key=lambda row: any(cell[0] not in "([" for cell in row.filled), default=None), start


def _is_text(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row at the top is a title or a header."""
    numbers = sum(map(is_number, row.cells))
    if not numbers:
        return not any(map(is_missing, row.filled)) and any(map(str.isalpha, "".join(row.cells)))
    if not row[0] and row.filled == [str(i) for i in range(numbers)]:  # As pandas heads columns with no names.
        return any(each[0] for each in below)
    # A title may have a year in it, and then a blank line or another width sets it apart.
    is_apart = any(each.line > row.line + 1 or not any(map(is_number, each.cells)) for each in below)
    return is_apart and is_heading(row.filled[:1]) and numbers == 1 and " " in " ".join(row.filled[:-1])


def _is_footer(row: Row, above: Row) -> bool:
    first = row.filled[0]
    if _SUMMARY.fullmatch(first.removesuffix(":")):
        return first != above.filled[0]
    return (" " in first or first.endswith(":")) and is_heading(row.cells)
