"""The request and the limits for an enumeration of the programs that come close to the best.

The user asks for the `top` few *alternatives*, each of which is a group of programs with the same outputs. A program's
*total* is its own bits plus the data's. This is apart from `enumeration` so that the calling process can make a request
without importing the search.
"""

from __future__ import annotations

from attrs import frozen


@frozen
class EnumerationLimits:
    """How far the enumeration goes. Work is measured in runs of the hooks, and never by the clock."""

    least_runs: int = 600_000
    """The work allowed for a few alternatives. It is what the general search allows for a proof."""
    runs_per_alternative: int = 1000
    most_runs: int = 5_000_000
    """A request for more alternatives is allowed more work, up to about half a minute for simple hooks."""
    partial_share: float = 0.1
    """An enumeration that cannot be complete proves nothing, so it gets only this share of the work."""
    negligible_bits: float = 14.0
    """What is left out for being too long should together be this many bits less likely than the best program."""
    batch: int = 500
    """So many programs are sent in one message."""


LIMITS = EnumerationLimits()


@frozen(kw_only=True)
class Request:
    """Asks for the programs of one sketch that may belong among the `top` alternatives, or be equivalent to one."""

    top: int
    best_total: float
    best_length: float
    """The bits of the best program alone."""
    last_total: float
    """The total of the last of the `top` alternatives so far, or infinity if fewer are known."""
    runs: float
    """The work allowed, in runs of a program on one input."""
    with_longer: bool = True
    """Whether to go past `last_total`, to the programs that only add to an alternative's weight."""


def allowed_runs(top: int) -> int:
    """Returns the work that all of a search's enumerations may take together."""
    return min(LIMITS.most_runs, max(LIMITS.least_runs, LIMITS.runs_per_alternative * top))
