"""Induces an And-Or grammar from graphics programs, as in Wang and Fan (2020), section 3.3.

For faces, the result is And(head, Or(round mouth, straight mouth), Or(nothing, glasses)).

Lines of different programs that draw in about the same place and size fill one *slot*, and become the choices of an Or
node. Subroutines that fill one slot, and whose own lines fill the same slots, are merged in the same way, recursively.
Slots that every program fills are the children of an And node. A set of drawings is a bit mask, so the sum of disjoint
sets is their union.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from upsynth_library.language.printing import line_text
from upsynth_library.language.statements import PRIMITIVES, Library, Program, Statement
from upsynth_library.library.and_or.prefixes import Slots

MAX_DEPTH = 12
"""Below this many choices, what is left of each program is listed whole."""
MAX_LINES = 30_000
"""Where the programs have more lines than this, a random sample with about so many shapes the grammar."""


class And(NamedTuple):
    """All of the parts. With none, nothing is drawn."""

    parts: tuple[Tree, ...]


class Or(NamedTuple):
    """One of the choices, commonest first. `counts` says how many drawings made each, and `makers` which, as masks."""

    choices: tuple[Tree, ...]
    counts: tuple[int, ...]
    makers: tuple[int, ...] = ()


Tree = And | Or | Statement
"""A leaf is a line, in the drawing's own coordinates."""


class _Row(NamedTuple):
    """A program's lines by their slots, and the drawings that have it, as a mask."""

    lines: dict[int, Statement]
    makers: int


def induce_tree(programs: Sequence[Program], library: Library, fuzz: float, approximate: bool) -> Tree:
    """Returns the tree for one program of each drawing. Lines fill one slot if within `fuzz` of their size.

    If the programs are `approximate`, calls of one part that fill one slot at about one angle are a single choice.
    """
    if (lines := sum(len(program) or 1 for program in programs)) > MAX_LINES:
        programs = Random(0).sample(programs, math.ceil(len(programs) * MAX_LINES / lines))
    builder = _TreeBuilder(library, fuzz, approximate)
    rows, first_drawing = [], 0
    for program, count in Counter(programs).most_common():
        rows.append(_Row(builder.layout(program), makers=((1 << count) - 1) << first_drawing))
        first_drawing += count
    return builder.branch(rows, 0)


class _TreeBuilder:
    """Builds the tree from the top down. `_slots` numbers the slots, in the same way for every program."""

    def __init__(self, library: Library, fuzz: float, approximate: bool) -> None:
        self._same_angle = math.degrees(4 * fuzz) if approximate else None
        """Approximate calls are merged if their angles differ by at most this many degrees."""
        self._library, self._slots = library, Slots(library.shapes, fuzz)

    def layout(self, program: Iterable[Statement]) -> dict[int, Statement]:
        """Returns the lines by slot. A call that wraps another in the same slot, as glasses do a face, is inlined."""
        pending, lines = list(program)[::-1], []  # A stack, with the first line on top.
        while pending:
            body = self._library.inlined(line := pending.pop())
            if any(inner.draw not in PRIMITIVES and self._slots.match(line, inner) for inner in body):
                pending += body[::-1]
            else:
                lines.append(line)
        return self._slots.assign(lines)

    def branch(self, rows: list[_Row], depth: int) -> Tree:
        """Returns an And of the slots that all the rows fill, and of an Or for the rest of their lines.

        Rows share a choice of that Or if the commonest of their remaining slots is the same.
        """
        fill_counts = Counter(slot for row in rows for slot in row.lines)
        common = {slot: dict[Statement, list[_Row]]() for slot in rows[0].lines if fill_counts[slot] == len(rows)}
        groups: dict[int | None, list[_Row]] = {}
        for i, row in enumerate(rows):
            for slot, rows_by_line in common.items():
                rows_by_line.setdefault(row.lines[slot], []).append(row)
            rest = {slot: line for slot, line in row.lines.items() if slot not in common}
            commonest_slot = max(rest, key=lambda slot: (fill_counts[slot], -slot), default=None)
            group = i if rest and depth >= MAX_DEPTH else commonest_slot
            groups.setdefault(group, []).append(row._replace(lines=rest))
        parts = [self._slot(rows_by_line, depth) for rows_by_line in common.values()]
        if len(groups) > 1:
            parts.append(_or_node([(self.branch(group, depth + 1), _makers(group)) for group in groups.values()]))
        return _and_node(parts)

    def _slot(self, fillers: Mapping[Statement, list[_Row]], depth: int) -> Tree:
        """Returns an Or of the lines that fill one slot. `fillers` has the rows that have each line.

        Calls of different subroutines whose bodies fill the same slots become one choice, which branches on those.
        """
        layouts: dict[object, list[tuple[Statement, _Row]]] = {}
        fillers = self._merged_calls(fillers)
        for line, users in fillers.items():
            lines = self.layout(self._library.inlined(line)) if len(fillers) > 1 and depth < MAX_DEPTH else {}
            layouts.setdefault(frozenset(lines) or line, []).append((line, _Row(lines, _makers(users))))
        choices: list[tuple[Tree, int]] = []
        for same_layout in layouts.values():
            rows = [row for _, row in same_layout]
            if len({line.draw for line, _ in same_layout}) > 1:
                choices.append((self.branch(rows, depth + 1), _makers(rows)))
            else:
                choices += [(line, row.makers) for line, row in same_layout]
        return _or_node(choices)

    def _merged_calls(self, fillers: Mapping[Statement, list[_Row]]) -> Mapping[Statement, list[_Row]]:
        """Gives the rows of each approximate call to the first call of the same part at about the same angle."""
        if (limit := self._same_angle) is None:
            return fillers
        merged: dict[Statement, list[_Row]] = {}
        for line, rows in fillers.items():
            calls = () if line.draw in PRIMITIVES else (call for call in merged if call.draw == line.draw)
            first = next((call for call in calls if abs(math.remainder(call.rotate - line.rotate, 360)) <= limit), line)
            merged.setdefault(first, []).extend(rows)
        return merged


def _makers(rows: list[_Row]) -> int:
    return sum(row.makers for row in rows)


def _and_node(parts: list[Tree]) -> Tree:
    """Returns an And of the parts, with nested Ands flattened. A single part needs no node."""
    flat = tuple(child for part in parts for child in (part.parts if isinstance(part, And) else (part,)))
    return flat[0] if len(flat) == 1 else And(flat)


def _or_node(choices: list[tuple[Tree, int]]) -> Tree:
    """Returns an Or of the choices, each given with its mask of drawings. A single choice needs no node."""
    trees, makers = zip(*sorted(choices, key=lambda choice: -choice[1].bit_count()), strict=True)
    return trees[0] if len(trees) == 1 else Or(trees, tuple(mask.bit_count() for mask in makers), makers)


def derive(tree: Tree, choose: Callable[[Or], int] = lambda node: 0) -> Program:
    """Returns a program of the grammar: by default, that of the commonest choices."""
    if isinstance(tree, Or):
        return derive(tree.choices[choose(tree)], choose)
    return tuple(line for part in tree.parts for line in derive(part, choose)) if isinstance(tree, And) else (tree,)


def children(tree: Tree) -> list[tuple[str, Tree]]:
    """Returns a node's children, each with its percentage of the drawings if it is a choice."""
    if isinstance(tree, Or):
        whole = sum(tree.counts)
        shares = (f"{n / whole:.0%}" if n >= whole / 100 else "<1%" for n in tree.counts)
        return list(zip(shares, tree.choices, strict=True))
    return [("", part) for part in tree.parts] if isinstance(tree, And) else []


def tree_text(tree: Tree, paper: bool) -> str:
    """Returns the tree as an indented outline. `paper` chooses the notation of its leaves."""

    def lines(node: Tree, share: str, indent: str) -> Iterator[str]:
        name = line_text(node, paper) if isinstance(node, Statement) else type(node).__name__
        if share:
            name = f"{share} {'nothing' if node == And(()) else name}"
        yield indent + name
        for child_share, child in children(node):
            yield from lines(child, child_share, indent + "  ")

    return "\n".join(lines(tree, "", ""))
