"""Finds the header of a table of numbers, and the columns that a name refers to.

Above the numbers there may be titles, comments, a header and a row of units. The header itself may be a comment, such
as `# tree girth age`, which `numpy.savetxt` writes. Every row or comment there that has about one cell for each column
is a candidate, and the one that has the most of the names that the caller wants is taken.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Sequence

from attrs import evolve

from upsynth._data.tables.cells import Row
from upsynth._data.tables.numbers import is_missing, is_number

_MOST_CANDIDATES = 20
"""The header is looked for among this many rows, and this many comments, above the numbers."""

_COMMENT_MARK = re.compile(r"^(#+|//+|%+)\s*((columns|fields|header)\s*:\s*)?", re.IGNORECASE)
_NAME_AND_UNIT = re.compile(r'"[^"]*"|[^\s(\[]+(?:\s*[(\[][^)\]]*[)\]])?|\S+')
"""One heading among several that are separated by spaces, such as `time (s)`."""
_PROSE_WORDS = frozenset("against and are at by for from in is no of on over the to versus vs vs. with".split())  # noqa: SIM905
"""A comment with one of these words is a sentence, and not a list of headings."""
_UNIT_AFTER_NAME = re.compile(r"(?<=\S)(\s*[(\[].*[)\]]| / \S+)$")
"""The end of a heading such as `time (s)`, `time [s]` or `time / s`."""
_NUMBER_START = re.compile(r"[-+−]?([.,]?\d|(nan|inf)$)", re.IGNORECASE)
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/^%°℃‰²³·].*|[pnuµμmcdhkMG]?(s|m|g|l|L|M|mol|K|V|A|W|J|N|Pa|Hz|eV|Ω|bar|cal)"
    r"|(?i:units?|sec|min|h|hrs?|d|yrs?|in|ft|lbs?|deg ?[CF]?|rad|ppm|rpm|dB|a\.?u\.?|counts|percent|kelvin|celsius"
    r"|(milli|centi|kilo)?(seconds|minutes|hours|days|weeks|years|metres|meters|grams|volts|degrees))"
)
"""Anything in brackets or with a sign such as `/` or `%`, an SI symbol with its prefix, or a common unit's name."""


def is_heading(cells: Sequence[str]) -> bool:
    """Returns whether the cells hold text, and none of them starts like a number."""
    return any(cells) and not any(map(_NUMBER_START.match, cells))


def is_units_row(row: Row) -> bool:
    """Returns whether a row has no number, and most of its cells are units such as `s`, `mg/L` or `(kg)`."""
    unit_count = sum(1 for cell in row.filled if _UNIT.fullmatch(cell))
    return unit_count > len(row.filled) / 2 and not any(map(is_number, row.cells))


def find_columns(name: str, header: Row | None) -> list[int]:
    """Returns the columns whose heading matches `name` most closely.

    An exact match comes first. Failing that, a unit after the heading is ignored, and only then the letter case. So
    `T` prefers `T (K)` to `t`.
    """
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    headings = header.cells if header else ()
    bare_headings = [_UNIT_AFTER_NAME.sub("", _COMMENT_MARK.sub("", heading)) for heading in headings]
    bare_name = _COMMENT_MARK.sub("", name) or name  # A first heading such as `% left` loses its mark as a comment.
    for normalise in (str, str.casefold):
        for wanted, spellings in ((name, headings), (bare_name, bare_headings)):
            if columns := [i for i, heading in enumerate(spellings) if normalise(heading) == normalise(wanted)]:
                return columns
    return []


def split_header(
    rows: Sequence[Row], comments: Sequence[Row], separator: str, mode: str, wanted: Collection[str]
) -> tuple[Row | None, Sequence[Row]]:
    """Returns a table's header, or None, and the rows from the first row of numbers on.

    `rows` are those that are neither blank nor comments, and `wanted` holds the names of the columns that the
    caller will look for. `mode` is the user's setting `header`: "yes", "no" or "auto".
    """
    if mode == "no":
        return None, rows
    start = next((i for i, row in enumerate(rows) if not _is_text_row(row, rows[i + 1 : i + 2])), len(rows))
    body = rows[start:]
    commented = _commented_headers(comments, body, separator)
    if mode == "yes" and not any(_count_matches(row, wanted) for row in commented):
        least_cells = min(len(rows[-1].filled), 2)  # The header may hold numbers. It is the first row that is no title.
        place = next(i for i, row in enumerate(rows) if len(row.filled) >= least_cells)
        return rows[place], without_units_rows(rows[place + 1 :])

    width = len(body[0].filled) if body else 0
    least_cells = max(width - 1, min(width, 2))  # pandas and R leave the heading of the row names blank.
    written = [row for row in rows[:start][-_MOST_CANDIDATES:] if len(row.filled) >= least_cells]
    written = [_realigned(row, _last_filled_column(body), separator) for row in written]
    comment_lines = {row.line for row in commented}

    def preference(row: Row) -> tuple[int, bool, bool, int]:
        """Prefers the wanted names, then headings to units, then a row to a comment, then the nearest to the data."""
        return _count_matches(row, wanted), not is_units_row(row), row.line not in comment_lines, row.line

    return max([*commented, *written], key=preference, default=None), body


def without_units_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """Returns the rows below a header, without the rows of units at their top."""
    return rows[next((i for i, row in enumerate(rows) if not is_units_row(row)), len(rows)) :]


def _count_matches(row: Row, wanted: Collection[str]) -> int:
    return sum(1 for name in wanted if find_columns(name, row))


def _is_text_row(row: Row, next_rows: Sequence[Row]) -> bool:
    """Returns whether a row at the top is a title, a header or units. `next_rows` holds the row below, if any."""
    number_count = sum(map(is_number, row.cells))
    if not number_count:
        is_mostly_missing = sum(map(is_missing, row.filled)) >= len(row.filled) / 2
        return is_units_row(row) or (not is_mostly_missing and any(map(str.isalpha, "".join(row.cells))))
    if not row[0] and row.filled == [str(i) for i in range(number_count)]:  # pandas numbers unnamed columns from 0.
        return any(below[0] for below in next_rows)
    # A title may hold a year. A blank line or another row of text then separates it from the numbers.
    is_set_apart = any(below.line > row.line + 1 or not any(map(is_number, below.cells)) for below in next_rows)
    has_several_words = " " in " ".join(row.filled[:-1])
    return is_set_apart and has_several_words and number_count == 1 and is_heading(row.filled[:1])


def _last_filled_column(rows: Sequence[Row]) -> int:
    """Returns the last column that holds a value in some row, counting from 1."""
    columns = range(max((len(row.cells) for row in rows), default=0), 0, -1)
    return next((column for column in columns if any(row[column - 1] for row in rows)), 0)


def _realigned(row: Row, width: int, separator: str) -> Row:
    """Returns a possible header with one cell for each of `width` columns, if it was split into too many."""
    if row[0] == "#" and len(row.filled) == width + 1:  # The mark starts a comment, and heads no row numbers.
        return evolve(row, cells=row.cells[1:])
    if separator == " " and len(row.filled) > width:
        names = _NAME_AND_UNIT.findall(" ".join(row.filled))
        return evolve(row, cells=names) if len(names) == width else row
    return row


def _commented_headers(comments: Sequence[Row], body: Sequence[Row], separator: str) -> list[Row]:
    """Returns, as header rows, the comments above `body` that hold exactly one name for each of its columns."""
    above = [row for row in comments if body and row.line < body[0].line and _COMMENT_MARK.match(row[0])]
    widths = {_last_filled_column(body), max(len(row.cells) for row in body)} if above else set()
    headers = []
    for row in above[-_MOST_CANDIDATES:]:
        for names in _ways_to_split(row, separator):
            is_key_and_value = any(re.search("=|:( |$)", name) for name in names)  # As in `# rate = 5`.
            if len(names) in widths and is_heading(names) and not is_key_and_value:
                headers.append(evolve(row, cells=names))
                break
    return headers


def _ways_to_split(comment: Row, separator: str) -> list[list[str]]:
    """Returns the lists of names that a comment may hold. They need not be separated as the table's cells are."""
    cells = [_COMMENT_MARK.sub("", comment[0]), *comment.filled[1:]]
    text = (separator if separator in (" ", ",", ";") else "\t").join(filter(None, cells))
    names = [name.strip('" ') for name in re.split("[\t,;|]", text)]
    words = [re.sub(r"^\d+:", "", word).strip('"') for word in _NAME_AND_UNIT.findall(text)]  # `1:time` is `time`.
    may_be_spaced = len(names) == 1 and _PROSE_WORDS.isdisjoint(map(str.lower, words))
    return [names, words] if may_be_spaced else [names]
