"""The constants of the search for the subroutines that compress a set of trees.

The search picks a subtree of the programs at random, the *seed*, and compares it with a sample of similar subtrees, its
*peers*. What they have in common is a candidate subroutine. A greedy phase adds candidates, and local search then
replaces them one at a time. `docs/benchmarks-ablations.md` says what each strategy is worth.
"""

from __future__ import annotations

import math

from attrs import frozen


@frozen
class Tuning:
    """Constants for finding candidates, then for the greedy phase, and then for local search."""

    anchor_stop_chance: float = 0.3
    """Peers must agree with the seed along one random downward path. This is the chance that it ends at a node."""
    max_peers: int = 16
    """A seed is compared with a sample of at most this many trees. More take longer and find no better library."""
    max_uses_counted: int = 16
    """A tree that is used more often than this counts as this many uses, which keeps the bit sets short."""
    max_positions: int = 64
    """The most nodes of a seed that are compared one by one. A longer body is built up from shorter subroutines."""
    max_repeats: int = 4
    """A node of the seed may share a parameter with one of this many earlier nodes that hold the same subtree."""

    arity_schedule: tuple[float, ...] = (1, math.inf)
    """The greedy phase runs once with each of these limits on a subroutine's parameters. Subroutines with many
    parameters save the most at once, but are hard to build on."""
    seeds_per_step: int = 8
    """Each step, in the greedy phase and in local search, adds the best candidate of this many seeds."""
    patience: int = 64
    """The greedy phase ends after this many seeds in a row have saved nothing, plus the next number."""
    patience_share: float = 1 / 8
    """The further seeds that it tries for each distinct subtree of the rewritten programs."""

    work_scale: float = 2000
    """The work of local search is proportional to this. Twice as much saves under 1% more."""
    work_exponent: float = 0.9
    """It also grows as this power of the number of distinct subtrees. Below 1, as a move is slower among more trees."""
    max_replacements: int = 3
    """A move of local search drops one subroutine, and adds up to this many."""


TUNING = Tuning()
