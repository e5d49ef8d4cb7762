"""Enumerates the ways to wrap a program in a few more rules, which may use it more than once.

No single change leads from `x` to `f(g(x), h(k(x)))`, and the programs on the way need not fit any better, so local
search stalls at `x`. This is bottom-up enumeration with observational equivalence, in which `x` is the only leaf. Each
*wrapping* is run on one or two observations, with the hidden inputs of `x`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice, product
from typing import Any, NamedTuple

from upsynth._engines.behaviour import digest
from upsynth._engines.search.enumeration.tuning import TUNING
from upsynth._engines.search.inputs import excess_bits
from upsynth._engines.search.population import Member
from upsynth._engines.search.running import Example, Runner
from upsynth._engines.search.trees import Tree, TreeGrammar, hashable, replaced
from upsynth._language.grammar import Part
from upsynth._language.holes import Hole


class _Wrapper(NamedTuple):
    """A production that nests its own non-terminal. Each part has its hole's values, or None if it takes a subtree."""

    number: int
    parts: list[list[Any] | None]


def promising_wrappings(runner: Runner, examples: Sequence[Example], member: Member, leader: Member) -> Iterator[Tree]:
    """Yields the wrappings of the member's program that halve the leader's noise on the observation that it fits worst.

    Two wrappings count as equivalent if they agree there, and on the observation that the leader fits best.
    """
    trees = runner.trees
    if not (site := next((site for site in trees.sites(member.tree) if _wrappers(trees, site.part)), None)):
        return
    excess = excess_bits(leader.fits, examples)
    best_first = sorted(range(len(examples)), key=excess.__getitem__)
    best, worst = best_first[0], best_first[-1]
    promising_cost = leader.fits[worst].cost - excess[worst] / 2
    kept_by_size: list[list[Tree]] = [[] for _ in range(TUNING.most_wrapping_rules + 1)]
    behaviours: set[tuple[bytes, bytes]] = set()
    wrappings = islice(_built_from(kept_by_size, _wrappers(trees, site.part)), TUNING.most_wrappings)
    for size, subtree in chain([(0, site.value)], wrappings):
        runner.check_time()
        # One program that has to be stopped takes as long as the whole enumeration.
        if runner.endless or runner.programs >= runner.program_limit:
            return
        runner.programs += 1
        runner.load(tree := replaced(member.tree, site.path, subtree))
        is_promising = runner.cost(examples[worst], member.fits[worst].values) < promising_cost
        if not is_promising and size == TUNING.most_wrapping_rules:
            continue
        first_output = digest(runner.output)
        runner.cost(examples[best], member.fits[best].values, score=False)
        if (behaviour := (first_output, digest(runner.output))) not in behaviours:
            behaviours.add(behaviour)
            kept_by_size[size].append(subtree)
            if is_promising:
                yield tree


def _wrappers(trees: TreeGrammar, symbol: Part) -> list[_Wrapper]:
    """Returns the productions whose parts are only their own non-terminal, and holes with few values."""
    wrappers = []
    for number in trees.productions_of[symbol] if isinstance(symbol, str) else ():
        parts = trees.productions[number].parts
        holes = [part for part in parts if isinstance(part, Hole)]
        only_nests = 0 < parts.count(symbol) == len(parts) - len(holes) <= TUNING.most_wrapping_rules
        if only_nests and math.prod(hole.count() for hole in holes) <= TUNING.most_wrapper_fillings:
            options = [list(map(hashable, part.values())) if isinstance(part, Hole) else None for part in parts]
            wrappers.append(_Wrapper(number, options))
    return wrappers


def _built_from(kept_by_size: list[list[Tree]], wrappers: Sequence[_Wrapper]) -> Iterator[tuple[int, Tree]]:
    """Yields each wrapper around kept subtrees, with its size in new rules. The caller keeps more as it goes.

    Within a size, the most balanced trees come first, since mutation is least likely to reach those.
    """
    for size in range(1, len(kept_by_size)):
        shapes = [
            (wrapper, child_sizes)
            for wrapper in wrappers
            for child_sizes in product(range(size), repeat=wrapper.parts.count(None))
            if sum(child_sizes) == size - 1
        ]
        for wrapper, child_sizes in sorted(shapes, key=lambda shape: max(shape[1])):
            subtrees = (kept_by_size[child_size] for child_size in child_sizes)
            options = [next(subtrees) if values is None else values for values in wrapper.parts]
            yield from ((size, (wrapper.number, *parts)) for parts in product(*options))
