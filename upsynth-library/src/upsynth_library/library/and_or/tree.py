"""Induces an And-Or grammar of parts from programs, as in Wang and Fan (2020), section 3.3.

A line's prefix is where it draws and how large. Lines of different programs with the same prefix fill one slot, and
become the choices of an Or node. Subroutines that fill one slot, and whose own lines fill the same slots, are merged in
the same way, recursively. Slots that every program fills are the children of an And node.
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
    """Returns the tree for one program of each drawing. Prefixes match if they differ by `fuzz` of their size.

    If the programs are `approximate`, calls of one part that fill one slot at about one angle are a single choice.
    """
    if (lines := sum(len(program) or 1 for program in programs)) > MAX_LINES:
        programs = Random(0).sample(programs, math.ceil(len(programs) * MAX_LINES / lines))
    builder, rows, done = _TreeBuilder(library, fuzz, approximate), [], 0
    for program, n in Counter(programs).most_common():
        rows.append(_Row(builder.layout(program), ((1 << n) - 1) << done))
        done += n
    return builder.branch(rows, 0)


class _TreeBuilder:
    def __init__(self, library: Library, fuzz: float, approximate: bool) -> None:
        self._same_angle = math.degrees(4 * fuzz) if approximate else None
        self._library, self._slots = library, Slots(library.shapes, fuzz)

    def layout(self, program: Iterable[Statement]) -> dict[int, Statement]:
        """Returns the lines by slot. A call that wraps another in the same slot, as glasses do a face, is inlined."""
        pending, lines = list(program)[::-1], []
        while pending:
            body = self._library.inlined(line := pending.pop())
            if any(inner.draw not in PRIMITIVES and self._slots.match(line, inner) for inner in body):
                pending += body[::-1]
            else:
                lines.append(line)
        return self._slots.assign(lines)

    def branch(self, rows: list[_Row], depth: int) -> Tree:
        """Returns an And of the slots that all the rows fill, and an Or that groups the rest by commonest slot."""
        filled = Counter(slot for row in rows for slot in row.lines)
        common = {slot: dict[Statement, list[_Row]]() for slot in rows[0].lines if filled[slot] == len(rows)}
        groups: dict[int | None, list[_Row]] = {}
        for i, row in enumerate(rows):
            for slot, fillers in common.items():
                fillers.setdefault(row.lines[slot], []).append(row)
            rest = {slot: line for slot, line in row.lines.items() if slot not in common}
            key = max(rest, key=lambda slot: (filled[slot], -slot), default=None)
            groups.setdefault(key if depth < MAX_DEPTH or not rest else i, []).append(row._replace(lines=rest))
        parts = [self._slot(fillers, depth) for fillers in common.values()]
        if len(groups) > 1:
            parts.append(_or_node([(self.branch(group, depth + 1), _makers(group)) for group in groups.values()]))
        return _and_node(parts)

    def _slot(self, fillers: Mapping[Statement, list[_Row]], depth: int) -> Tree:
        """Returns an Or of the lines that fill one slot, merging the subroutines that have the same layout."""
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
    flat = tuple(child for part in parts for child in (part.parts if isinstance(part, And) else (part,)))
    return flat[0] if len(flat) == 1 else And(flat)


def _or_node(choices: list[tuple[Tree, int]]) -> Tree:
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
    def lines(node: Tree, share: str, indent: str) -> Iterator[str]:
        name = line_text(node, paper) if isinstance(node, Statement) else type(node).__name__
        yield f"{indent}{share} {'nothing' if node == And(()) else name}" if share else indent + name
        for below, child in children(node):
            yield from lines(child, below, indent + "  ")

    return "\n".join(lines(tree, "", ""))
