"""Stage 3: an And-Or grammar of parts (section 3.3).

Lines with the same prefix fill one slot, and are the choices of an Or node. The search goes on depth first into
subroutines that fill one slot and whose lines pair off in the same way. What has no counterpart stays an And.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from upsynth_library.library.prefixes import Slots
from upsynth_library.printing import line_text
from upsynth_library.statements import PRIMITIVES, Library, Program, Statement

DEEPEST = 12
"""Below this many choices, what is left of each program is listed whole."""
MOST_LINES = 30_000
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


def induce(programs: Sequence[Program], library: Library, fuzz: float) -> Tree:
    """`programs` has one for each drawing. Prefixes match if they differ by up to `fuzz` of their size."""
    if (lines := sum(len(each) or 1 for each in programs)) > MOST_LINES:
        programs = Random(0).sample(programs, math.ceil(len(programs) * MOST_LINES / lines))
    inducer, rows, done = _Inducer(library, fuzz), [], 0
    for program, n in Counter(programs).most_common():
        rows.append(_Row(inducer.layout(program), ((1 << n) - 1) << done))
        done += n
    return inducer.branch(rows, 0)


class _Inducer:
    def __init__(self, library: Library, fuzz: float) -> None:
        self._library, self._slots = library, Slots(library.shapes, fuzz)

    def layout(self, program: Iterable[Statement]) -> dict[int, Statement]:
        """A call that only adds to another in its own slot, as glasses do to a face, stands for its lines."""
        pending, lines = list(program)[::-1], []
        while pending:
            body = self._body(line := pending.pop())
            if any(each.draw not in PRIMITIVES and self._slots.alike(line, each) for each in body):
                pending += body[::-1]
            else:
                lines.append(line)
        return self._slots.assign(lines)

    def _body(self, line: Statement) -> list[Statement]:
        return [each.inside(line) for each in self._library.bodies.get(line.draw, ())]

    def branch(self, rows: list[_Row], depth: int) -> Tree:
        """The slots that all the rows fill, and then a choice among the rest, by the commonest slot of each."""
        filled = Counter(slot for row in rows for slot in row.lines)
        common = {slot: dict[Statement, list[_Row]]() for slot in rows[0].lines if filled[slot] == len(rows)}
        groups: dict[int | None, list[_Row]] = {}
        for i, row in enumerate(rows):
            for slot, fillers in common.items():
                fillers.setdefault(row.lines[slot], []).append(row)
            rest = {slot: line for slot, line in row.lines.items() if slot not in common}
            key = max(rest, key=lambda slot: (filled[slot], -slot), default=None)
            groups.setdefault(key if depth < DEEPEST or not rest else i, []).append(row._replace(lines=rest))
        parts = [self._slot(fillers, depth) for fillers in common.values()]
        if len(groups) > 1:
            parts.append(_either([(self.branch(group, depth + 1), _makers(group)) for group in groups.values()]))
        return _both(parts)

    def _slot(self, fillers: Mapping[Statement, list[_Row]], depth: int) -> Tree:
        layouts: dict[object, list[tuple[Statement, _Row]]] = {}
        for line, users in fillers.items():
            lines = self.layout(self._body(line)) if len(fillers) > 1 and depth < DEEPEST else {}
            layouts.setdefault(frozenset(lines) or line, []).append((line, _Row(lines, _makers(users))))
        choices: list[tuple[Tree, int]] = []
        for alike in layouts.values():
            rows = [row for _, row in alike]
            if len({line.draw for line, _ in alike}) > 1:
                choices.append((self.branch(rows, depth + 1), _makers(rows)))
            else:
                choices += [(line, row.makers) for line, row in alike]
        return _either(choices)


def _makers(rows: list[_Row]) -> int:
    return sum(row.makers for row in rows)


def _both(parts: list[Tree]) -> Tree:
    flat = tuple(each for part in parts for each in (part.parts if isinstance(part, And) else (part,)))
    return flat[0] if len(flat) == 1 else And(flat)


def _either(choices: list[tuple[Tree, int]]) -> Tree:
    trees, makers = zip(*sorted(choices, key=lambda choice: -choice[1].bit_count()), strict=True)
    return trees[0] if len(trees) == 1 else Or(trees, tuple(each.bit_count() for each in makers), makers)


def derive(tree: Tree, choose: Callable[[Or], int] = lambda node: 0) -> Program:
    """A program of the grammar: by default, that of the commonest choices."""
    if isinstance(tree, Or):
        return derive(tree.choices[choose(tree)], choose)
    return tuple(line for part in tree.parts for line in derive(part, choose)) if isinstance(tree, And) else (tree,)


def children(tree: Tree) -> list[tuple[str, Tree]]:
    """Each with its share of the drawings, if it is a choice."""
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
