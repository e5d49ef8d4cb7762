"""What a table's cells mean: triples of lemma, form and tags, or a wide table with a row a lexeme."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence, Set
from pathlib import Path

from attrs import evolve, frozen

from upsynth import InputError, Settings
from upsynth_morph.headers import find_captions, find_header, likeness, stacked
from upsynth_morph.lexicon import Lexicon
from upsynth_morph.remarks import check_forms, named_remarks, plain_remarks
from upsynth_morph.tables import Row, Table
from upsynth_morph.wording import some

_TAG = re.compile(r"[A-Z0-9][A-Z0-9._+-]*")
_ROLES = ("lemma|lexeme|lemmas", "(inflected |word ?)?forms?|inflection", "tags?|features?|feats|msd")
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
    """`body` has the rows that are data, also those that give no form."""

    kind: str
    headings: tuple[str, ...]
    body: Sequence[Row]
    cells: Sequence[Cell]
    notes: Sequence[str]


def lay_out(table: Table, settings: Settings, model: Lexicon | None) -> Layout:
    """Every row that is not blank gives a cell, or is named in a note."""
    filled = [row for row in table.rows if any(row.cells)]
    rows = [row for row in filled if not _is_comment(row)]
    if not rows:
        raise InputError("holds only comments" if filled else "is empty", table.path)
    if table.separator == ";" and settings["layout"] != "wide":
        rows = _rejoin_tags(rows)
    known = frozenset(model.columns if model else ())
    columns = None if settings["layout"] == "wide" else _triple_columns(rows, known, table.path)
    if columns or settings["layout"] == "triples":
        layout, heads = _triples(table, rows, columns or (0, 1, 2), settings["header"], known)
    else:
        layout, heads = _wide(table, rows, settings, model)
    used = {row.line for row in (*layout.body, *heads)}
    formed = {cell.line for cell in layout.cells if cell.text or model}
    passed = {
        "as a title or comment": [row for row in filled if row.line not in used],
        "for want of a form": [row for row in layout.body if row.line not in formed],
    }
    notes = [*layout.notes, *(f"passed over {why}: {_lines(rows)}" for why, rows in passed.items() if rows)]
    return evolve(layout, notes=[f"{table.path.name}: {note}" for note in notes])


def _lines(rows: Sequence[Row]) -> str:
    return some([f"line {row.line} ({' '.join(row.filled)[:40]})" for row in rows])


def _is_comment(row: Row) -> bool:
    return row[0].startswith(("# ", "// ", "sep=", "```")) or (len(row.filled) == 1 and row.filled[0].startswith("#"))


def _header_note(head: Row | None) -> str:
    return "no header" if head is None else f"the header on line {head.line} ({some(head.filled, 6)})"


def _rejoin_tags(rows: list[Row]) -> list[Row]:
    """Mends lines such as `walk;walked;V;PST`, whose tags were not quoted."""
    tags = [list(filter(None, row.cells[2:])) for row in rows if not row[0].isupper()]
    split = [len(each) > 1 for each in tags if each and all(map(_TAG.fullmatch, each)) and not each[0].isdigit()]
    if len(split) <= len(rows) / 2 or not any(split):
        return rows
    return [evolve(row, cells=[row[0], row[1], ";".join(filter(None, row.cells[2:]))]) for row in rows]


def _is_tags(text: str, known: Set[str]) -> bool:
    """`known` are a model's columns, which may be named anyhow."""
    return ";" in text or text in known or bool(_TAG.fullmatch(text))


def _is_bundle(text: str) -> bool:
    return ";" in text and not text.islower() and " " not in _bundle(text)


def _named_columns(row: Row) -> tuple[int, ...] | None:
    """Where a header such as `lemma, form, tags` puts the three."""
    found = [[i for i, cell in enumerate(row.cells) if re.fullmatch(role, cell.casefold())] for role in _ROLES]
    return tuple(places[0] for places in found) if all(found) else None


def _triple_columns(rows: Sequence[Row], known: Set[str], path: Path) -> tuple[int, ...] | None:
    """The columns of the lemma, the form and the tags, if the table is triples."""
    if named := next(filter(None, map(_named_columns, rows[:20])), None):
        return named
    sample = [row for row in rows[:_SAMPLE] if len(row.filled) > 1]
    if any(sum(_is_bundle(cell) or cell in known for cell in set(row.filled)) > 1 for row in sample[:1]):
        return None  # Tags side by side head a wide table.
    used = _used_columns(sample)
    if len(used) > 3 and all(row[used[0]].isdigit() for row in sample[1:] or sample):  # The rows' numbers.
        del used[0]
    for place, tags in enumerate(used):
        bundles = sum(_is_bundle(row[tags]) or row[tags] in known for row in sample)
        single = sum(_is_tags(row[tags], known) and likeness([row.filled[0], row[tags]]) < 0.5 for row in sample)
        is_third = tags == used[-1] == used[0] + 2 and not all(row[tags].isdigit() for row in sample[1:] or sample)
        if max(bundles, single * is_third) < max(len(sample) / 2, 1) or (place == 0 and bundles < 2):
            continue
        if place not in (1, 2):
            advice = "add a header that says which columns are the lemma, form and tags"
            raise InputError(f"has tags in column {tags + 1}, not third; {advice}", path)
        # With no forms given, theirs is the column before the tags or, if there is none, the one after.
        return used[0], used[1] if place == 2 else tags - 1 if tags > used[0] + 1 else tags + 1, tags
    return None


def _bundle(text: str) -> str:
    return ";".join(filter(None, map(str.strip, text.split(";"))))


def _used_columns(rows: Iterable[Row]) -> list[int]:
    return sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})


def _triples(
    table: Table, rows: Sequence[Row], columns: Sequence[int], header: str, known: Set[str]
) -> tuple[Layout, Sequence[Row]]:
    """The layout, and the header's row."""
    lemma, form, tags = columns
    named = next((i for i, row in enumerate(rows[:20]) if _named_columns(row)), None)
    first = next((i for i, row in enumerate(rows) if row[tags]), 0) if named is None else named
    odd_one = not _is_tags(rows[first][tags], known) and any(
        ";" in row[tags] or row[tags].isupper() for row in rows[first:]
    )
    is_data = any(row[lemma] == rows[first][lemma] for row in rows[first + 1 :] if row.filled != rows[first].filled)
    head = (
        rows[first]
        if header == "yes" or (header == "auto" and (named is not None or (odd_one and not is_data)))
        else None
    )
    if head is None:  # A line whose tags were forgotten is not a title.
        first = next((i for i, row in enumerate(rows[:first]) if likeness(row.filled) > 0.25), first)
    body = [row for row in rows[first:] if head is None or row.filled != head.filled]
    cells = []
    for row in body:
        if not row[lemma] or not _bundle(row[tags]):
            missing = "tags" if row[lemma] else "lemma"
            raise InputError(f"has no {missing}; a line holds a lemma, a form and tags", table.path, row.line)
        cells.append(Cell(row[lemma], row[lemma], _bundle(row[tags]), row[form], table.path, row.line, form))
    notes = [f"read as triples of lemma, form and tags, {table.source}, with {_header_note(head)}"]
    others = [column for column in _used_columns(body) if column not in columns]
    for column in others:
        odd = [row for row in body if row[column]]
        if len(odd) < len(body) / 2 and not (head and head[column]):
            raise InputError(f"has a cell too many ({odd[0][column][:40]})", table.path, odd[0].line)
    notes += [f"passed over column {some([str(column + 1) for column in others])}"] if others else []
    return Layout("triples", (), body, cells, notes), [head] if head else []


def _wide(table: Table, rows: Sequence[Row], settings: Settings, model: Lexicon | None) -> tuple[Layout, Sequence[Row]]:
    """The layout, and the header's rows."""
    known = (model.headings or model.columns) if model else ()
    place = find_header(rows, settings["header"], {name.casefold() for name in known})
    head, heads, body = None, [], list(rows)
    if place is not None:
        both = stacked(rows[place - 1], rows[place]) if place else None
        head, heads = both or rows[place], list(rows[place - bool(both) : place + 1])
        body = [row for row in rows[place:] if all(row.filled != each.filled for each in heads)]
    captions = {row.line for row in find_captions(body)}
    body = [row for row in body if row.line not in captions]
    used = _used_columns(body)
    if model is None and len(used) == 1 and head is None:
        raise InputError("has one column; put tabs, commas or semicolons between the forms", table.path)
    headings = _headings(head, max(used, default=0) + 1, known, table.path)
    for row in body:
        if any(row.cells[len(headings) :]):
            limit = "the model's table" if head is None else f"the header on line {head.line}"
            raise InputError(f"has more cells than the {len(headings)} of {limit}", table.path, row.line)
    remarks = _remarks(headings, body, settings["ignore"], model, table.path)
    columns = {i: headings[i] for i in (range(len(headings)) if model else used) if i not in remarks}
    cells = []
    for row in body:
        if given := {name: row[i] for i, name in columns.items() if row[i]}:
            key, lemma = frozenset(given.items()), next(iter(given.values()))
            wanted = [(i, name) for i, name in columns.items() if row[i] or model]
            cells += [Cell(key, lemma, name, row[i], table.path, row.line, i) for i, name in wanted]
    notes = [f"read as a wide table, {table.source}, with {_header_note(head)}"]
    if names := [headings[i] for i in used if i in remarks]:
        notes.append(f"passed over, as not forms: {some(names)}")
    return Layout("wide", headings, body, cells, notes), heads


def _remarks(headings: Sequence[str], body: Sequence[Row], ignore: str, model: Lexicon | None, path: Path) -> set[int]:
    if model:
        plain = plain_remarks(headings, body)
        return {
            i for i, name in enumerate(headings) if name not in model.columns and (i in plain or name in model.headings)
        }
    if ignore != "auto":
        return named_remarks(ignore, headings, path)
    remarks = plain_remarks(headings, body)
    check_forms([column for column in _used_columns(body) if column not in remarks], remarks, body, path)
    return remarks


def _headings(head: Row | None, width: int, known: Sequence[str], path: Path) -> tuple[str, ...]:
    """The columns' names. Those of the model's table are matched by name or, where either has none, by place."""
    is_named = head and {cell.casefold() for cell in head.filled} & {name.casefold() for name in known}
    if known and not is_named and (head is None or all(name.startswith("column ") for name in known)):
        return tuple(known)
    cells = [""] * width if head is None else head.cells[: _used_columns([head])[-1] + 1]
    spelling, seen, names = {name.casefold(): name for name in known}, Counter[str](), dict[str, None]()
    for place, cell in enumerate(cells, 1):
        first = name = spelling.get(cell.casefold(), cell) or f"column {place}"
        while name in names:
            seen[first] += 1
            name = f"{first} ({seen[first] + 1})"
        names[name] = None
    if head and known and not set(names) & set(known):
        cause = f"names none of the model's columns ({some(known)}); if it is not a header, add --set header=no"
        raise InputError(cause, path, head.line)
    return tuple(names)
