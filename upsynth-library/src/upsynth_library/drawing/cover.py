"""Chooses the cheapest lines of a program that together draw a whole drawing: weighted set cover.

A set of the drawing's strokes is a bit *mask*, and a `Match` is a line with the mask of the strokes that it draws. The
solver drops dominated masks, takes those that are the only way to draw some stroke, and otherwise branches on the most
efficient mask. It turns greedy once a small number of branches is used up.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

from upsynth import Pricing
from upsynth_library.geometry.bitsets import members
from upsynth_library.geometry.strokes import Drawing
from upsynth_library.language.matches import Match
from upsynth_library.language.statements import Statement

DEFAULT_BRANCHES = 8
"""The number of covers that are compared. Cover is recomputed very often, so it must be small."""


class Prices(dict[Match, float]):
    """A cache of each match's price: that of writing its line or, if it is less, of leaving its strokes undrawn.

    `omissions` is the price of leaving out each stroke. It is empty if every stroke must be drawn, as by default.
    """

    def __init__(self, line_price: Callable[[Statement], float], omissions: Sequence[float] = ()) -> None:
        self._line_price, self._omissions = line_price, omissions

    def __missing__(self, match: Match) -> float:
        self[match] = price = min(self._line_price(match.statement), self._omission(match))
        return price

    def _omission(self, match: Match) -> float:
        return sum(self._omissions[i] for i in members(match.mask)) if self._omissions else math.inf

    def total(self, matches: Iterable[Match]) -> float:
        return math.fsum(map(self.__getitem__, matches))

    def is_worth_drawing(self, match: Match) -> bool:
        """Returns whether writing the line costs no more than leaving its strokes undrawn."""
        return not self._omissions or self._line_price(match.statement) <= self._omission(match)


def omission_prices(pricing: Pricing, drawing: Drawing) -> list[float]:
    """Returns what the noise model charges for leaving out each stroke, or nothing if it forbids a blank output."""
    if pricing.noise(drawing, {}) >= Pricing.FORBIDDEN:
        return []
    return [pricing.noise(drawing, {}, over=pricing.noise(drawing, {stroke: True})) for stroke in drawing]


def cover(wanted: int, matches: Iterable[Match], prices: Mapping[Match, float]) -> list[Match]:
    """Returns cheap matches that together draw the strokes `wanted`. Among equals, the earlier one wins."""
    by_mask: dict[int, Match] = {}
    for match in matches:
        if (rival := by_mask.setdefault(match.mask, match)) is not match and prices[match] < prices[rival]:
            by_mask[match.mask] = match
    return [by_mask[mask] for mask in set_cover(wanted, {mask: prices[match] for mask, match in by_mask.items()})]


def set_cover(wanted: int, costs: Mapping[int, float], branches: int = DEFAULT_BRANCHES) -> list[int]:
    """Returns masks whose union holds `wanted`. They are the cheapest unless that takes over `branches` guesses."""
    return _solve(wanted, list(costs), costs, branches)


def _solve(wanted: int, masks: list[int], costs: Mapping[int, float], branches: int) -> list[int]:
    """Returns a cover of `wanted` by some of `masks`. Each side of a branch gets half of the `branches`."""

    def total(solution: list[int]) -> float:
        return sum(map(costs.__getitem__, solution))

    chosen: list[int] = []
    while wanted:
        masks = _undominated(wanted, masks, costs)
        covered_once = covered_twice = 0
        for mask in masks:
            covered_twice |= covered_once & mask
            covered_once |= mask
        forced = [mask for mask in masks if mask & wanted & ~covered_twice]
        if not forced and branches > 1:
            with_best = [masks[0], *_solve(wanted & ~masks[0], masks, costs, branches // 2)]
            # Any cover takes two masks, unless one holds all that is wanted.
            lower_bound = min(costs[mask] * (2 if wanted & ~mask else 1) for mask in masks)
            if total(with_best) <= lower_bound:
                return chosen + with_best
            without_best = _solve(wanted, masks[1:], costs, branches // 2)
            return chosen + min(with_best, without_best, key=total)
        for mask in forced or masks[:1]:
            chosen.append(mask)
            wanted &= ~mask
    return chosen


def _undominated(wanted: int, masks: list[int], costs: Mapping[int, float]) -> list[int]:
    """Returns the masks that are not dominated, those with the most wanted members for their cost first.

    A mask is dominated if another has all its wanted members, and costs no more.
    """
    kept: list[int] = []
    seen = 0
    for mask in sorted(masks, key=lambda mask: -(mask & wanted).bit_count() / costs[mask]):
        if not (useful := mask & wanted):
            break
        cost = costs[mask]
        rivals = () if useful & ~seen else kept  # A mask with a member that no earlier one has cannot be dominated.
        for other in rivals:
            if not useful & ~other and costs[other] <= cost:
                break
        else:
            kept.append(mask)
            seen |= useful
    return kept
