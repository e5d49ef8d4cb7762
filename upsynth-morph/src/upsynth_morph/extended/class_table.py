"""Prints inflection classes as a grammar book does: a table of endings, by cell and by class."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from upsynth_morph.extended.denotation import Paradigm
from upsynth_morph.extended.printing import Printer, aligned
from upsynth_morph.extended.rules.affixes import Features, strip_boundaries
from upsynth_morph.extended.segments.alphabet import PREFIX, SUFFIX
from upsynth_morph.lexicon import Lexeme

MOST_CELLS, MOST_CLASSES = 40, 8
"""A larger table would not fit on a page. With more classes, the commonest are shown."""
MOST_MEMBERS = 25
"""A class's endings are read from this many of its lexemes."""


def class_table(printer: Printer, tags: Sequence[str], learned: Sequence[tuple[Lexeme, Paradigm]]) -> list[str]:
    """Returns no lines if all lexemes are of one class. An ending is the commonest that the class's lexemes take."""
    members = defaultdict[Features, list[tuple[Lexeme, Paradigm]]](list)
    for lexeme, paradigm in learned:
        members[paradigm.base.classes].append((lexeme, paradigm))
    if len(members) < 2 or len(tags) > MOST_CELLS:
        return []
    classes = sorted(members, key=lambda names: -len(members[names]))[:MOST_CLASSES]
    columns = [
        [
            printer.class_name(names),
            members[names][0][0].lemma,
            *(_ending(printer, tag, members[names][:MOST_MEMBERS]) for tag in tags),
        ]
        for names in classes
    ]
    if len({tuple(column[2:]) for column in columns}) < 2:
        return []
    return [
        "endings by class, before the sound rules",
        *aligned(list(zip(["", "as in", *tags], *columns, strict=True))),
    ]


def _ending(printer: Printer, tag: str, members: Sequence[tuple[Lexeme, Paradigm]]) -> str:
    endings = Counter[str]()
    for paradigm in (paradigm for lexeme, paradigm in members if tag in lexeme.forms):
        before, _, rest = paradigm.derive(tag).words[-1].rpartition(PREFIX)
        stem, _, after = rest.partition(SUFFIX)
        prefix, suffix = (strip_boundaries(part) and printer.text(strip_boundaries(part)) for part in (before, after))
        parts = [f"{prefix}-" * bool(prefix), "(new stem)" * (stem != paradigm.base.text), f"-{suffix}" * bool(suffix)]
        endings[" ".join(filter(None, parts)) or "∅"] += 1
    return max(endings, key=endings.__getitem__, default="")
