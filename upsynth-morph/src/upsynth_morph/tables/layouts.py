"""What a table's cells mean: a line for each form, or a wide table with a row a lexeme."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from attrs import evolve

from upsynth import InputError, Row, Settings, Table
from upsynth_morph.lexicon import Lexicon
from upsynth_morph.tables.entries import Entry, Layout, forms_in, header_note, is_comment, mark_in, used_columns
from upsynth_morph.tables.headers import find_captions, find_header, stacked
from upsynth_morph.tables.long_tables import LongColumns, find_columns, long_layout, rejoin_tags
from upsynth_morph.tables.remarks import check_forms, named_remarks, plain_remarks
from upsynth_morph.tables.starred import without_starred
from upsynth_morph.tags import features
from upsynth_morph.wording import some

MOST_TAGS = 5_000

SEPARATORS = " |:/="
"""If most lines of a one-column table contain one of these, it probably separates forms."""


def lay_out(tables: Sequence[Table], settings: Settings, model: Lexicon | None) -> list[Layout]:
    """Finds each table's layout. Tags with the same features all get the model's spelling, or else their first."""
    found, known = [_lay_out(table, settings, model) for table in tables], model.columns if model else ()
    cell = features if _case_counts(found, known) else _folded
    usual, spelling, layouts = {cell(tag): tag for tag in reversed(known)}, {tag: tag for tag in known}, []
    for table, layout in zip(tables, found, strict=True):
        renamed = {}
        for tags in dict.fromkeys(entry.tags for entry in layout.entries):
            spelling |= {tag: usual.setdefault(cell(tag), tag) for tag in tags if tag not in spelling}
            names = tuple(spelling[tag] for tag in tags)
            if names != tags and len(set(names)) == len(names):  # The columns of one table stay apart.
                renamed[tags] = names
            if len(spelling) > MOST_TAGS and not model:
                raise InputError(f"has more than the limit of {MOST_TAGS:,} different tags", table.path)
        entries = [
            entry._replace(tags=renamed[entry.tags]) if entry.tags in renamed else entry for entry in layout.entries
        ]
        layouts.append(evolve(layout, entries=entries))
    return layouts


def _folded(tag: str) -> frozenset[str]:
    return features(tag.upper())


def _case_counts(layouts: Sequence[Layout], known: Sequence[str]) -> bool:
    """Whether tags such as 3S and 3s are two cells: the model has both, or a lemma has different forms in them."""

    def are_alike(tags: Collection[str]) -> bool:
        return len(set(map(_folded, tags))) < len(set(map(features, tags)))

    entries = [entry for layout in layouts for entry in layout.entries]
    if are_alike(known) or not are_alike({tag for tags in {entry.tags for entry in entries} for tag in tags}):
        return are_alike(known)
    cells = defaultdict[object, dict[str, str]](dict)
    for entry in entries:
        for tag, text in zip(entry.tags, entry.texts, strict=True):
            cells[entry.lemma, _folded(tag)] |= {text: tag} if text else {}
    return any(are_alike(tag_of_text.values()) for tag_of_text in cells.values())


def _lay_out(table: Table, settings: Settings, model: Lexicon | None) -> Layout:
    """Finds one table's layout. Every row that is not blank either gives an entry or is named in a note."""
    filled = [row for row in table.rows if any(row.cells)]
    rows = [row for row in filled if not is_comment(row)]
    if not rows:
        raise InputError("holds only comments" if filled else "is empty", table.path)
    if table.separator == ";" and settings["layout"] != "wide":
        rows = rejoin_tags(rows)
    known, header = frozenset(model.columns if model else ()), "yes" if table.has_header else settings["header"]
    columns = None if settings["layout"] == "wide" else find_columns(table, rows, settings, known)
    if columns or settings["layout"] == "triples":
        if not columns and len(used_columns(rows)) > 3:
            advice = "choose among them with --set lemma=... --set form=... --set tags=..."
            raise InputError(f"has more columns than lemma, form and tags; {advice}", table.path)
        layout = long_layout(table, rows, columns or LongColumns(0, 1, (2,)), header, known)
    else:
        layout = _wide(table, rows, header, settings["ignore"], model)
    layout = without_starred(layout)
    used = {row.line for row in (*layout.body, *layout.heads)}
    formed = {entry.line for entry in layout.entries if model or any(entry.texts)}
    passed = {
        "as a title or comment": [row for row in filled if row.line not in used],
        "for want of a form": [row for row in layout.body if row.line not in formed],
    }
    notes = [*layout.notes, *(f"passed over {why}: {_lines(rows)}" for why, rows in passed.items() if rows)]
    return evolve(layout, notes=[f"{table.path.name}: {note}" for note in notes])


def _lines(rows: Sequence[Row]) -> str:
    return some([f"line {row.line} ({' '.join(row.filled)[:40]})" for row in rows])


def _wide(table: Table, rows: Sequence[Row], header: str, ignore: str, model: Lexicon | None) -> Layout:
    known = (model.headings or model.columns) if model else ()
    place = 0 if table.has_header else find_header(rows, header, {name.casefold() for name in known})
    head, heads, body = None, [], list(rows)
    if place is not None:
        both = stacked(rows[place - 1], rows[place]) if place else None
        head, heads = both or rows[place], list(rows[place - bool(both) : place + 1])
        again = [row.filled for row in heads]
        body = [row for row in rows[place:] if row.filled not in again]
    captions = {row.line for row in find_captions(body) if not any(mark_in(row, i) for i in range(len(row.typed)))}
    body = [row for row in body if row.line not in captions]
    used = used_columns(body)
    if model is None and len(used) == 1 and head is None and header == "auto":
        parted = sum(any(mark in row[used[0]] for mark in SEPARATORS) for row in body)
        if 2 * parted > len(body):
            advice = "put tabs, commas or semicolons between the forms or, if each line is one, add --set header=no"
            advice += "; for running text, add --set layout=words"
            raise InputError(f"has one column; {advice}", table.path)
    headings = _headings(head, max(used, default=0) + 1, known, table.path)
    for row in body if used and used[-1] >= len(headings) else ():
        if any(row.cells[len(headings) :]):
            limit = "the model's table" if head is None else f"the header on line {head.line}"
            raise InputError(f"has more cells than the {len(headings)} of {limit}", table.path, row.line)
    remarks = _remarks(headings, body, ignore, model, table.path)
    columns = tuple(column for column in (range(len(headings)) if model else used) if column not in remarks)
    table.check([*heads, *body], set(columns))
    if ignore == "auto" and not model:
        check_forms(columns, remarks, body, table.path)
    tags, entries = tuple(headings[column] for column in columns), []
    for row in body:
        if any(texts := forms_in(row, columns)):
            entries.append(Entry((tags, texts), next(filter(None, texts)), tags, texts, columns, table.path, row.line))
    notes = [f"read as a wide table, {table.source}, with {header_note(head)}"]
    if names := [headings[i] for i in used if i in remarks]:
        notes.append(f"passed over, as not forms: {some(names)}")
    return Layout("wide", False, headings, heads, body, entries, notes)


def _remarks(headings: Sequence[str], body: Sequence[Row], ignore: str, model: Lexicon | None, path: Path) -> set[int]:
    if model:
        plain, forms, heads = plain_remarks(headings, body), set(model.columns), set(model.headings)
        return {i for i, name in enumerate(headings) if name not in forms and (i in plain or name in heads)}
    return plain_remarks(headings, body) if ignore == "auto" else named_remarks(ignore, headings, path)


def _headings(head: Row | None, width: int, known: Sequence[str], path: Path) -> tuple[str, ...]:
    """The columns' names. Those of the model's table are matched by name or, where either has none, by place."""
    by_name, by_features = {n.casefold(): n for n in known}, {features(n.casefold()): n for n in known}

    def usual(cell: str) -> str | None:
        return by_name.get(cell.casefold()) or by_features.get(features(cell.casefold()))

    is_named = head and any(map(usual, head.filled))
    if known and not is_named and (head is None or all(name.startswith("column ") for name in known)):
        return tuple(known)
    cells = [""] * width if head is None else head.cells[: used_columns([head])[-1] + 1]
    seen, names = Counter[str](), dict[str, None]()
    for place, cell in enumerate(cells, 1):
        first = name = usual(cell) or cell or f"column {place}"
        while name in names:
            seen[first] += 1
            name = f"{first} ({seen[first] + 1})"
        names[name] = None
    if head and known and not set(names) & set(known):
        cause = f"names none of the model's columns ({some(known)}); if it is not a header, add --set header=no"
        raise InputError(cause, path, head.line)
    return tuple(names)
