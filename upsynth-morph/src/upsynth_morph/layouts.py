"""What a table's cells mean: triples of lemma, form and tags, or a wide table with a row a lexeme."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

from attrs import evolve, frozen

from upsynth import InputError, Settings
from upsynth_morph.headers import count_titles, find_header, likeness
from upsynth_morph.lexicon import Lexicon
from upsynth_morph.tables import Row, Table
from upsynth_morph.wording import some

_TAG = re.compile(r"[A-Z0-9][A-Z0-9._+-]*")
_ROLES = ("lemma|lexeme|lemmas", "(inflected |word ?)?forms?|inflection", "tags?|features?|feats|msd")
_REMARKS = re.compile(r"(english )?(gloss(es)?|meaning|translation)|notes?|comments?|source|id|no\.?|#|freq(uency)?")
_SAMPLE = 200


@frozen
class Cell:
    """A place for a form. Cells of one `lexeme` belong together, and `text` is empty if the form is not given."""

    lexeme: Hashable
    lemma: str
    tag: str
    text: str
    path: Path
    line: int
    column: int


@frozen
class Layout:
    kind: str
    headings: tuple[str, ...]
    cells: Sequence[Cell]
    notes: Sequence[str]


def lay_out(table: Table, settings: Settings, model: Lexicon | None) -> Layout:
    rows = [row for row in table.rows if any(row.cells)]
    comments = [row for row in rows if len(row.filled) == 1 and row.filled[0].startswith(("#", "sep="))]
    lines = {row.line for row in comments}
    rows = [row for row in rows if row.line not in lines]
    if not rows:
        raise InputError("is empty", table.path)
    if table.separator == ";" and settings["layout"] != "wide":
        rows = _rejoin_tags(rows)
    columns = None if settings["layout"] == "wide" else _triple_columns(rows)
    if columns or settings["layout"] == "triples":
        layout, titles = _triples(table, rows, columns or (0, 1, 2), settings["header"])
    else:
        layout, titles = _wide(table, rows, settings["header"], model)
    passed = [f"line {row.line} ({' '.join(row.filled)[:40]})" for row in (*titles, *comments)]
    notes = [*layout.notes, *([f"passed over as a title or comment: {some(passed)}"] if passed else [])]
    return evolve(layout, notes=[f"{table.path.name}: {note}" for note in notes])


def _rejoin_tags(rows: list[Row]) -> list[Row]:
    """Mends lines such as `walk;walked;V;PST`, whose tags were not quoted."""
    split = [
        len(row.filled[2:]) > 1 and all(map(_TAG.fullmatch, row.filled[2:])) and not row[0].isupper() for row in rows
    ]
    if sum(split) <= len(rows) / 2:
        return rows
    return [evolve(row, cells=[row[0], row[1], ";".join(filter(None, row.cells[2:]))]) for row in rows]


def _is_tags(text: str) -> bool:
    return ";" in text or bool(_TAG.fullmatch(text))


def _named_columns(row: Row) -> tuple[int, ...] | None:
    """Where a header such as `lemma, form, tags` puts the three."""
    found = [[i for i, cell in enumerate(row.cells) if re.fullmatch(role, cell.casefold())] for role in _ROLES]
    return tuple(places[0] for places in found) if all(found) else None


def _triple_columns(rows: Sequence[Row]) -> tuple[int, ...] | None:
    """The columns of the lemma, the form and the tags, if the table is triples."""
    if named := next(filter(None, map(_named_columns, rows[:20])), None):
        return named
    sample = [row for row in rows[:_SAMPLE] if len(row.filled) > 1]
    used = _used_columns(sample)
    for tags in used[1:]:
        bundles = sum(";" in row[tags] and row[tags] != row[tags].lower() for row in sample)
        single = sum(_is_tags(row[tags]) and likeness([row.filled[0], row[tags]]) < 0.5 for row in sample if row[tags])
        is_third = tags == used[-1] == used[0] + 2 and not all(row[tags].isdigit() for row in sample[1:] or sample)
        if max(bundles, single * is_third) >= max(len(sample) / 2, 1):
            return used[0], used[0] + (2 if tags == used[0] + 1 else 1), tags
    return None


def _used_columns(rows: Iterable[Row]) -> list[int]:
    return sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})


def _triples(table: Table, rows: Sequence[Row], columns: Sequence[int], header: str) -> tuple[Layout, Sequence[Row]]:
    lemma, form, tags = columns
    first = next((i for i, row in enumerate(rows) if row[tags] or (row[form] and len(rows) == 1)), 0)
    odd_one = not _is_tags(rows[first][tags]) and any(";" in row[tags] or row[tags].isupper() for row in rows[first:])
    headed = header == "yes" or (header == "auto" and bool(odd_one or _named_columns(rows[first])))
    if not headed:
        first = next((i for i, row in enumerate(rows) if len(row.filled) > 1), 0)
    body = [row for row in rows[first:] if not headed or row.filled != rows[first].filled]
    cells = []
    for row in body:
        if not row[lemma] or not row[tags]:
            missing = "tags" if row[lemma] else "lemma"
            raise InputError(f"has no {missing}; a line holds a lemma, a form and tags", table.path, row.line)
        tag = ";".join(filter(None, map(str.strip, row[tags].split(";"))))
        cells.append(Cell(row[lemma], row[lemma], tag, row[form], table.path, row.line, form))
    notes = [f"read as triples of lemma, form and tags, {table.source}{', under a header' * headed}"]
    if others := [column for column in _used_columns(body) if column not in columns]:
        odd = [row for row in body if row[others[0]]]
        if len(odd) < len(body) / 2 and not (headed and rows[first][others[0]]):
            raise InputError(f"has {len(odd[0].filled)} cells, where other lines have 3", table.path, odd[0].line)
        notes.append(f"passed over column {some([str(column + 1) for column in others])}")
    return Layout("triples", (), cells, notes), rows[:first]


def _wide(table: Table, rows: Sequence[Row], header: str, model: Lexicon | None) -> tuple[Layout, Sequence[Row]]:
    known = (model.headings or model.columns) if model else ()
    place = find_header(rows, header, {name.casefold() for name in known})
    top = count_titles(rows) if place is None else place
    head = None if place is None else rows[place]
    body = [row for row in rows[top:] if head is None or row.filled != head.filled]
    used = _used_columns(body)
    if model is None and len(used) == 1 and head is None:
        raise InputError("has one column; put tabs, commas or semicolons between the forms", table.path)
    headings = _headings(head, max(used, default=0) + 1, known, table.path)
    for row in body:
        if any(row.cells[len(headings) :]):
            limit = "the model's table" if head is None else f"the header on line {head.line}"
            raise InputError(f"has more cells than the {len(headings)} of {limit}", table.path, row.line)
    numbers = {column for column in used if all(row[column].isdigit() for row in body if row[column])}
    remarks = {i: name for i, name in enumerate(headings) if i in numbers or _REMARKS.fullmatch(name.casefold())}
    columns = {i: name for i, name in enumerate(headings) if i not in remarks and (model or i in used)}
    cells = []
    for row in body:
        if given := {name: row[i] for i, name in columns.items() if row[i]}:
            key, lemma = frozenset(given.items()), next(iter(given.values()))
            wanted = [(i, name) for i, name in columns.items() if row[i] or model]
            cells += [Cell(key, lemma, name, row[i], table.path, row.line, i) for i, name in wanted]
    said = "no header" if head is None else f"the header on line {head.line} ({some(head.filled, 6)})"
    notes = [f"read as a wide table, {table.source}, with {said}"]
    notes += [f"passed over, as not forms: {some(list(remarks.values()))}"] if remarks else []
    return Layout("wide", headings, cells, notes), rows[:top]


def _headings(head: Row | None, width: int, known: Sequence[str], path: Path) -> tuple[str, ...]:
    """The columns' names. Those of the model's table are matched by name or, where either has none, by place."""
    if known and (head is None or all(name.startswith("column ") for name in known)):
        return tuple(known)
    cells = [""] * width if head is None else head.cells[: _used_columns([head])[-1] + 1]
    spelling, seen, names = {name.casefold(): name for name in known}, Counter[str](), []
    for place, cell in enumerate(cells, 1):
        seen[cell] += 1
        name = f"column {place}" if not cell else cell if seen[cell] == 1 else f"{cell} ({seen[cell]})"
        names.append(spelling.get(name.casefold(), name))
    if head and known and not set(names) & set(known):
        cause = f"names none of the model's columns ({some(known)}); if it is not a header, add --set header=no"
        raise InputError(cause, path, head.line)
    return tuple(names)
