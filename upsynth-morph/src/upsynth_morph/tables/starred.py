"""Leaves out the forms that a linguist has marked with an asterisk as not occurring, such as *goed.

It works on a table that has been read into a `Layout`, with one `Entry` for the forms on each line.
"""

from __future__ import annotations

import re

from attrs import evolve

from upsynth_morph.tables.entries import Entry, Layout
from upsynth_morph.wording import some

_STARRED = re.compile(r"(?:^|[/,;]| ~ )\s*\*[^/,;~]*[^/,;~ ]")
"""A starred form, alone in its cell or as one of several variants."""


def has_starred(cell: str) -> bool:
    return "*" in cell and bool(_STARRED.search(cell))


def without_starred(layout: Layout) -> Layout:
    """Removes the starred forms, and adds a note. If most rows start with one, they are reconstructions, and stay."""
    marked = [entry for entry in layout.entries if "*" in "".join(entry.texts) and any(map(has_starred, entry.texts))]
    if not marked or sum(entry.lemma.startswith("*") for entry in marked) > len(layout.entries) / 2:
        return layout
    cleaned = {entry.line: _cleaned(entry, layout.has_lemma) for entry in marked}
    listed = [f"{text} (line {entry.line})" for entry in marked for text in entry.texts if has_starred(text)]
    return evolve(
        layout,
        entries=[cleaned.get(entry.line, entry) for entry in layout.entries],
        notes=[*layout.notes, f"passed over, as starred forms do not occur: {some(listed)}"],
    )


def _cleaned(entry: Entry, has_lemma: bool) -> Entry:
    """Removes an entry's starred forms. If the table has no column of lemmas, the first form that is left names it."""
    texts = tuple(_STARRED.sub("", text).strip("/,;~ ") if has_starred(text) else text for text in entry.texts)
    return entry._replace(texts=texts, lemma=entry.lemma if has_lemma else next(filter(None, texts), entry.lemma))
