"""Decides whether each table of word forms is long or wide, reads it accordingly, and unifies the tables' tags.

A *long* table has a line for each form, such as `walk, walked, V;PST`. A *wide* table has a row for each word, and a
column for each tag. A tag such as V;PST names an inflection, and consists of features (V and PST). `model` describes
the training table of a learned model for which new data is read, and is None when training data is read.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from attrs import evolve

from upsynth import InputError, Row, Settings, Table
from upsynth_morph.lexicon import Lexicon
from upsynth_morph.tables.entries import Layout, is_comment, listed_lines, used_columns
from upsynth_morph.tables.long_columns import ROLES, LongColumns, find_columns, rejoin_tags
from upsynth_morph.tables.long_tables import long_layout
from upsynth_morph.tables.starred import without_starred
from upsynth_morph.tables.wide_tables import wide_layout
from upsynth_morph.tags import features

MOST_TAGS = 5_000


def lay_out(tables: Sequence[Table], settings: Settings, model: Lexicon | None) -> list[Layout]:
    """Returns each table's layout. Tags with the same features all get the model's spelling, or else their first."""
    layouts, known = [_lay_out(table, settings, model) for table in tables], model.columns if model else ()
    key = features if _case_matters(layouts, known) else _features_ignoring_case
    first_with_key, spelling = {key(tag): tag for tag in reversed(known)}, {tag: tag for tag in known}
    unified = []
    for table, layout in zip(tables, layouts, strict=True):
        renamed = {}
        for tags in dict.fromkeys(entry.tags for entry in layout.entries):
            spelling |= {tag: first_with_key.setdefault(key(tag), tag) for tag in tags if tag not in spelling}
            names = tuple(spelling[tag] for tag in tags)
            if names != tags and len(set(names)) == len(names):  # The columns of one table stay apart.
                renamed[tags] = names
            if len(spelling) > MOST_TAGS and not model:
                raise InputError(f"has more than the limit of {MOST_TAGS:,} different tags", table.path)
        entries = [
            entry._replace(tags=renamed[entry.tags]) if entry.tags in renamed else entry for entry in layout.entries
        ]
        unified.append(evolve(layout, entries=entries))
    return unified


def _features_ignoring_case(tag: str) -> frozenset[str]:
    return features(tag.upper())


def _some_differ_only_in_case(tags: Collection[str]) -> bool:
    return len(set(map(_features_ignoring_case, tags))) < len(set(map(features, tags)))


def _case_matters(layouts: Sequence[Layout], known: Sequence[str]) -> bool:
    """Returns whether tags such as 3S and 3s differ: the model has both, or some lemma has a different form in each."""
    if _some_differ_only_in_case(known):
        return True
    entries = [entry for layout in layouts for entry in layout.entries]
    if not _some_differ_only_in_case(set().union(*{entry.tags for entry in entries})):
        return False
    tag_of_text = defaultdict[object, dict[str, str]](dict)
    for entry in entries:
        for tag, text in zip(entry.tags, entry.texts, strict=True):
            if text:
                tag_of_text[entry.lemma, _features_ignoring_case(tag)][text] = tag
    return any(_some_differ_only_in_case(cell.values()) for cell in tag_of_text.values())


def _lay_out(table: Table, settings: Settings, model: Lexicon | None) -> Layout:
    """Returns one table's layout. Every row that is not blank either gives an entry or is named in a note."""
    filled = [row for row in table.rows if any(row.cells)]
    rows = [row for row in filled if not is_comment(row)]
    if not rows:
        raise InputError("holds only comments" if filled else "is empty", table.path)
    layout = without_starred(_long_or_wide(table, rows, settings, model))
    lines_used = {row.line for row in (*layout.body, *layout.heads)}
    lines_with_forms = {entry.line for entry in layout.entries if model or any(entry.texts)}
    notes = list(layout.notes)
    if titles := [row for row in filled if row.line not in lines_used]:
        notes.append(f"passed over as a title or comment: {listed_lines(titles)}")
    if formless := [row for row in layout.body if row.line not in lines_with_forms]:
        notes.append(f"passed over for want of a form: {listed_lines(formless)}")
    return evolve(layout, notes=[f"{table.path.name}: {note}" for note in notes])


def _long_or_wide(table: Table, rows: list[Row], settings: Settings, model: Lexicon | None) -> Layout:
    """Reads the table as long if the user says so, or if columns of lemmas, forms and tags can be found."""
    known, header = frozenset(model.columns if model else ()), "yes" if table.has_header else settings["header"]
    if settings["layout"] != "wide":
        rows = rejoin_tags(rows) if table.separator == ";" else rows
        if columns := find_columns(table, rows, settings, known):
            return long_layout(table, rows, columns, header, known)
    if settings["layout"] != "triples":
        return wide_layout(table, rows, header, settings["ignore"], model)
    if len(used_columns(rows)) > len(ROLES):
        advice = "choose among them with --set lemma=... --set form=... --set tags=..."
        raise InputError(f"has more columns than lemma, form and tags; {advice}", table.path)
    return long_layout(table, rows, LongColumns(lemma=0, form=1, tags=(2,)), header, known)
