"""The constants of the search for a library."""

from __future__ import annotations

from attrs import frozen


@frozen
class Tuning:
    """The search's constants. `docs/benchmarks-library.md` has what each strategy is worth."""

    anchor_stop_chance: float = 0.3
    """The chance that the path to a seed's anchor ends at a node, so that all below it may become a parameter."""
    most_peers: int = 16
    """A seed is compared with a sample of at most this many trees. More take longer and find no better library."""
    most_uses_counted: int = 16
    """A tree that is used more often than this counts as this many uses, which keeps the bit sets short."""
    most_positions: int = 64
    """The most nodes of a seed that are compared one by one. A longer body is built up from shorter subroutines."""
    most_repeats: int = 4
    """A position may share a parameter with one of this many earlier positions that hold the same subtree."""

    arity_schedule: tuple[float, ...] = (1, float("inf"))
    """The greedy search runs once with each of these limits on a subroutine's parameters. Subroutines with many
    parameters save the most at once, but are hard to build on."""
    seeds_per_step: int = 8
    """Each step, in the greedy search and in a move, adds the best candidate of this many seeds."""
    patience: int = 64
    """The greedy search ends after this many fruitless seeds in a row, plus `patience_share` of the trees in use."""
    patience_share: float = 1 / 8

    work_scale: float = 2000
    """With `work_exponent`, sets the work of the local search. Twice as much saves under 1% more."""
    work_exponent: float = 0.9
    """The power of the number of trees in use. It is below 1 because a move is slower in a larger chart."""
    most_replacements: int = 3
    """A move drops one subroutine, and adds up to this many."""


TUNING = Tuning()
