"""Prints inflection classes as a grammar book does: a table of endings, by cell and by class."""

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


class _Column(NamedTuple):
    classes: Features
    """The classes that the program names."""
    theme: str
    """The end of the stem that suffixes replace in some cells, such as the a of ranka, rankos. It may be empty."""
    members: list[Member]
    endings: list[str]
    """By tag, the commonest that the members take, or "" if none of them has that tag."""


def class_table(printer: Printer, tags: Sequence[str], learned: Sequence[Member]) -> list[str]:
    """Returns no lines if all lexemes are of one class."""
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
    """Splits a class of the program's by theme. A theme that changes few cells is only a matter of spelling."""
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
    if not column.theme:
        return printer.class_name(column.classes)
    return f"{printer.class_name(column.classes)}, " * bool(column.classes) + f"stem in -{printer.text(column.theme)}"


def _parts(paradigm: Paradigm, tag: str) -> tuple[str, str, str]:
    """An underlying form's prefixes, what it has of the stem, and its suffixes."""
    prefixes, _, rest = paradigm.derive(tag).words[-1].rpartition(PREFIX)
    stem, _, suffixes = rest.partition(SUFFIX)
    return strip_boundaries(prefixes), stem, strip_boundaries(suffixes)


def _theme(paradigm: Paradigm, tags: Sequence[str]) -> str:
    whole, stems = paradigm.base.text, (_parts(paradigm, tag)[1] for tag in tags)
    return whole[min((len(stem) for stem in stems if whole.startswith(stem)), default=len(whole)) :]


def _ending(printer: Printer, tag: str, theme: str, members: Sequence[Member]) -> str:
    endings = Counter[str]()
    for paradigm in (paradigm for lexeme, paradigm in members if tag in lexeme.forms):
        root, (prefixes, stem, suffixes) = paradigm.base.text.removesuffix(theme), _parts(paradigm, tag)
        is_intact = paradigm.base.text.startswith(stem)
        suffixes = stem.removeprefix(root) + suffixes if is_intact else suffixes
        parts = [prefixes and f"{printer.text(prefixes)}-", "" if is_intact else "(new stem)"]
        endings[" ".join(filter(None, [*parts, suffixes and f"-{printer.text(suffixes)}"])) or "∅"] += 1
    return max(endings, key=endings.__getitem__, default="")
