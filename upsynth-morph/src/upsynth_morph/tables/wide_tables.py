"""Reads a wide table of word forms, which has a row for each word and a column for each inflection.

For example, the row `walk, walked, go on foot` may stand under the header `base, past, gloss`. The headings become the
forms' tags, and columns of remarks, such as that gloss, are left out. `model` describes the training table of a learned
model for which new data is read, and is None when training data is read.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from upsynth import InputError, Row, Table
from upsynth_morph.lexicon import Lexicon
from upsynth_morph.tables.entries import Entry, Layout, forms_in, header_note, null_word, used_columns
from upsynth_morph.tables.headers import find_captions, find_header, stacked
from upsynth_morph.tables.remarks import check_forms, named_remarks, obvious_remarks
from upsynth_morph.tags import features
from upsynth_morph.wording import some

SEPARATORS = " |:/="
"""If most lines of a one-column table contain one of these, it probably separates forms."""


def wide_layout(table: Table, rows: Sequence[Row], header: str, ignore: str, model: Lexicon | None) -> Layout:
    """Reads the rows. `header` and `ignore` are the user's settings, which may be "auto"."""
    known = (model.headings or model.columns) if model else ()
    index = 0 if table.has_header else find_header(rows, header, {name.casefold() for name in known})
    head, head_rows, body = _split_at_header(rows, index)
    captions = {row.line for row in find_captions(body) if not any(null_word(row, i) for i in range(len(row.typed)))}
    body = [row for row in body if row.line not in captions]
    used = used_columns(body)
    if model is None and len(used) == 1 and head is None and header == "auto":
        _check_single_column([row[used[0]] for row in body], table.path)
    headings = _headings(head, max(used, default=0) + 1, known, table.path)
    if used and used[-1] >= len(headings):
        too_long = next(row for row in body if any(row.cells[len(headings) :]))
        limit = "the model's table" if head is None else f"the header on line {head.line}"
        raise InputError(f"has more cells than the {len(headings)} of {limit}", table.path, too_long.line)

    remarks = _remark_columns(headings, body, ignore, model, table.path)
    candidates = range(len(headings)) if model else used  # In new data, an empty column asks to be filled.
    columns = tuple(column for column in candidates if column not in remarks)
    table.check([*head_rows, *body], set(columns))
    if ignore == "auto" and not model:
        check_forms(columns, remarks, body, table.path)
    tags, entries = tuple(headings[column] for column in columns), []
    for row in body:
        if any(texts := forms_in(row, columns)):
            entries.append(Entry((tags, texts), next(filter(None, texts)), tags, texts, columns, table.path, row.line))
    notes = [f"read as a wide table, {table.source}, with {header_note(head)}"]
    if names := [headings[column] for column in used if column in remarks]:
        notes.append(f"passed over, as not forms: {some(names)}")
    return Layout("wide", entries, notes, headings, head_rows, body)


def _split_at_header(rows: Sequence[Row], index: int | None) -> tuple[Row | None, Sequence[Row], Sequence[Row]]:
    """Returns the header as one row, the one or two rows that it came from, and the other rows below it."""
    if index is None:
        return None, [], rows
    joined = stacked(rows[index - 1], rows[index]) if index else None
    head_rows = [rows[index - 1], rows[index]] if joined else [rows[index]]
    head_cells = [row.filled for row in head_rows]
    return joined or rows[index], head_rows, [row for row in rows[index:] if row.filled not in head_cells]


def _check_single_column(cells: Sequence[str], path: Path) -> None:
    """Raises `InputError` if most cells seem to hold several forms, with a separator that the reader does not know."""
    if sum(any(mark in cell for mark in SEPARATORS) for cell in cells) > len(cells) / 2:
        advice = "put tabs, commas or semicolons between the forms or, if each line is one, add --set header=no"
        raise InputError(f"has one column; {advice}; for running text, add --set layout=words", path)


def _remark_columns(
    headings: Sequence[str], body: Sequence[Row], ignore: str, model: Lexicon | None, path: Path
) -> set[int]:
    """Returns the columns that hold no forms. One that the model's table also had is treated as it was there."""
    if not model:
        return obvious_remarks(headings, body) if ignore == "auto" else named_remarks(ignore, headings, path)
    obvious, tags, known = obvious_remarks(headings, body), set(model.columns), set(model.headings)
    return {column for column, name in enumerate(headings) if name not in tags and (column in obvious or name in known)}


def _headings(head: Row | None, width: int, known: Sequence[str], path: Path) -> tuple[str, ...]:
    """Returns a distinct name for each column.

    `known` are the headings of the model's table. Columns are matched to them by name or, if either table has no
    header, by position.
    """
    by_name = {name.casefold(): name for name in known}
    by_features = {features(name.casefold()): name for name in known}

    def known_name(cell: str) -> str | None:
        return by_name.get(cell.casefold()) or by_features.get(features(cell.casefold()))

    model_had_no_header = all(name.startswith("column ") for name in known)
    if known and (head is None or (model_had_no_header and not any(map(known_name, head.filled)))):
        return tuple(known)
    cells = [""] * width if head is None else head.cells[: used_columns([head])[-1] + 1]
    repeats, names = Counter[str](), dict[str, None]()
    for number, cell in enumerate(cells, 1):
        name = unnumbered = known_name(cell) or cell or f"column {number}"
        while name in names:
            repeats[unnumbered] += 1
            name = f"{unnumbered} ({repeats[unnumbered] + 1})"
        names[name] = None
    if head and known and names.keys().isdisjoint(known):
        cause = f"names none of the model's columns ({some(known)}); if it is not a header, add --set header=no"
        raise InputError(cause, path, head.line)
    return tuple(names)
