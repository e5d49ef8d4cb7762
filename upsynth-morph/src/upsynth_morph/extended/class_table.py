"""Prints inflection classes as a grammar book does: a table of endings, by tag (row) and class (column).

A column is a class that the learned rules name, or the part of one whose stems have the same *theme*. A theme is the
end of a stem that suffixes replace in some forms, such as the a of Lithuanian ranka, rankos. The endings are read off
the underlying forms that the rules derive for the class's members.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from upsynth_morph.extended.denotation import Paradigm
from upsynth_morph.extended.printing import Printer, aligned
from upsynth_morph.extended.rules.affixes import Features, strip_boundaries
from upsynth_morph.extended.segments.alphabet import PREFIX, SUFFIX
from upsynth_morph.lexicon import Lexeme

MOST_CELLS, MOST_CLASSES = 40, 8
"""A larger table would not fit on a page. With more classes, the commonest are shown."""
MOST_MEMBERS = 200
"""The endings are read from this many lexemes of each class that the program names."""

Member = tuple[Lexeme, Paradigm]
"""A word of the training table, and the forms that the rules derive from its stem."""


class _Column(NamedTuple):
    classes: Features
    """The classes that the program names."""
    theme: str
    members: list[Member]
    endings: list[str]
    """By tag, the commonest that the members take, or "" if none of them has that tag."""


def class_table(printer: Printer, tags: Sequence[str], learned: Sequence[Member]) -> list[str]:
    """Returns the lines of the table, or none if it would be too long or if all its columns would be the same."""
    if len(tags) > MOST_CELLS:
        return []
    members = defaultdict[Features, list[Member]](list)
    for lexeme, paradigm in learned:
        members[paradigm.base.classes].append((lexeme, paradigm))
    largest = sorted(members, key=lambda classes: -len(members[classes]))
    columns = [
        column for classes in largest for column in _by_theme(printer, tags, classes, members[classes][:MOST_MEMBERS])
    ][:MOST_CLASSES]
    if len({tuple(column.endings) for column in columns}) < 2:
        return []
    texts = [[_heading(printer, column), column.members[0][0].lemma, *column.endings] for column in columns]
    rows = zip(["", "as in", *tags], *texts, strict=True)
    return ["endings by class, before the sound rules", *aligned(list(rows))]


def _by_theme(printer: Printer, tags: Sequence[str], classes: Features, members: Sequence[Member]) -> Iterator[_Column]:
    """Yields a column for each theme of a class. It skips a theme that changes few cells, as a matter of spelling."""
    groups, shown = defaultdict[str, list[Member]](list), list[_Column]()
    for lexeme, paradigm in members:
        groups[_theme(paradigm, tags)].append((lexeme, paradigm))
    for theme, group in sorted(groups.items(), key=lambda item: -len(item[1])):
        column = _Column(classes, theme, group, [_ending(printer, tag, theme, group) for tag in tags])
        if not shown or (len(group) > 1 and all(_differ_in_most_cells(column, other) for other in shown)):
            shown.append(column)
            yield column


def _differ_in_most_cells(first: _Column, second: _Column) -> bool:
    differ = [own != other for own, other in zip(first.endings, second.endings, strict=True) if own and other]
    return sum(differ) > max(1, len(differ) / 2)


def _heading(printer: Printer, column: _Column) -> str:
    name = printer.class_name(column.classes)
    if not column.theme:
        return name
    theme = f"stem in -{printer.text(column.theme)}"
    return f"{name}, {theme}" if column.classes else theme


def _parts(paradigm: Paradigm, tag: str) -> tuple[str, str, str]:
    """Cuts a form, as it is before the sound rules, into its prefixes, what remains of its stem, and its suffixes."""
    prefixes, _, rest = paradigm.derive(tag).words[-1].rpartition(PREFIX)
    stem, _, suffixes = rest.partition(SUFFIX)
    return strip_boundaries(prefixes), stem, strip_boundaries(suffixes)


def _theme(paradigm: Paradigm, tags: Sequence[str]) -> str:
    """Returns the longest end of the stem that some form drops."""
    whole, stems = paradigm.base.text, (_parts(paradigm, tag)[1] for tag in tags)
    kept = min((len(stem) for stem in stems if whole.startswith(stem)), default=len(whole))
    return whole[kept:]


def _ending(printer: Printer, tag: str, theme: str, members: Sequence[Member]) -> str:
    """Returns the affixes that most members have for a tag. A theme that stays counts as part of the suffix."""
    endings = Counter[str]()
    for paradigm in (paradigm for lexeme, paradigm in members if tag in lexeme.forms):
        prefixes, stem, suffixes = _parts(paradigm, tag)
        parts = [f"{printer.text(prefixes)}-"] if prefixes else []
        if paradigm.base.text.startswith(stem):
            suffixes = stem.removeprefix(paradigm.base.text.removesuffix(theme)) + suffixes
        else:
            parts.append("(new stem)")
        if suffixes:
            parts.append(f"-{printer.text(suffixes)}")
        endings[" ".join(parts) or "∅"] += 1
    return max(endings, key=endings.__getitem__, default="")
