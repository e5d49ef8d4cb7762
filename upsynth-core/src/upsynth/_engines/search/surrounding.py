"""Every way to put a few rules around a program, smallest first.

No single change leads from `x` to `f(g(h(x)), k(x))`, and none of the programs between need fit any better.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice, product
from typing import Any

from upsynth._engines.behaviour import digest
from upsynth._engines.search.population import Member
from upsynth._engines.search.running import Case, Runner
from upsynth._engines.search.trees import Tree, Trees, frozen, replaced
from upsynth._language.grammar import Part
from upsynth._language.holes import Hole

MOST_RULES, MOST_TRIED = 4, 20_000
MOST_FILLINGS = 4
"""A rule is left out if its holes can be filled in more ways, or if it has a part of another kind."""


def surroundings(runner: Runner, cases: Sequence[Case], member: Member, leader: Member) -> Iterator[Tree]:
    """Those that halve the leader's noise on the observation that it fits worst, with the member's inputs.

    Two count as one if they agree there and on the observation that it fits best.
    """
    trees = runner.trees
    sites = (each for each in trees.sites(member.tree) if isinstance(each.part, str) and _rules(trees, each.part))
    if not (site := next(sites, None)):
        return
    best, *_, worst = sorted([*range(len(cases))] * 2, key=lambda i: leader.fits[i].cost - cases[i].floor)
    mark = (leader.fits[worst].cost + cases[worst].floor) / 2
    bank: list[list[Tree]] = [[] for _ in range(MOST_RULES + 1)]
    outputs: set[tuple[bytes, bytes]] = set()
    for size, subtree in chain([(0, site.value)], islice(_grown(_rules(trees, site.part), bank), MOST_TRIED)):
        runner.check_time()
        if runner.endless:  # Each program that has to be stopped costs as much as the whole listing.
            return
        runner.load(tree := replaced(member.tree, site.path, subtree))
        promising, first = runner.cost(cases[worst], member.fits[worst].values) < mark, runner.output
        if not promising and size == MOST_RULES:
            continue
        runner.cost(cases[best], member.fits[best].values, score=False)
        if (output := (digest(first), digest(runner.output))) not in outputs:
            outputs.add(output)
            bank[size].append(subtree)
            if promising:
                yield tree


def _rules(trees: Trees, symbol: Part) -> list[tuple[int, list[list[Any] | None]]]:
    """Those that nest the non-terminal. Each has the values for its holes, and None where a subtree goes."""
    found = []
    for number, (own, _, bits, parts) in enumerate(trees.productions):
        holes = [part for part in parts if isinstance(part, Hole)]
        plain = own == symbol and bits < math.inf and 0 < parts.count(symbol) == len(parts) - len(holes)
        if plain and math.prod(hole.count() for hole in holes) <= MOST_FILLINGS:
            found.append((number, [list(map(frozen, x.values())) if isinstance(x, Hole) else None for x in parts]))
    return found


def _grown(rules: Sequence[tuple[int, list[list[Any] | None]]], bank: list[list[Tree]]) -> Iterator[tuple[int, Tree]]:
    """From the subtrees in the `bank`, by their number of rules. Even splits come first: changes seldom reach them."""
    for size in range(1, len(bank)):
        shapes = [
            (number, parts, sizes)
            for number, parts in rules
            if parts.count(None) <= MOST_RULES
            for sizes in product(range(size), repeat=parts.count(None))
            if sum(sizes) == size - 1
        ]
        for number, parts, sizes in sorted(shapes, key=lambda shape: max(shape[2])):
            below = iter(sizes)
            options = [bank[next(below)] if each is None else each for each in parts]
            yield from ((size, (number, *each)) for each in product(*options))
