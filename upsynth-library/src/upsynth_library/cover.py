"""The cheapest lines that draw everything: weighted set cover, on masks. Lines may draw a stroke twice."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from upsynth_library.canvas import Piece


def cover(wanted: int, pieces: Iterable[Piece], prices: Mapping[Piece, float]) -> list[Piece]:
    """Among equals, earlier pieces win. Together they must suffice."""
    by_mask: dict[int, Piece] = {}
    for piece in pieces:
        if (rival := by_mask.setdefault(piece.mask, piece)) is not piece and prices[piece] < prices[rival]:
            by_mask[piece.mask] = piece
    return [by_mask[mask] for mask in cheapest(wanted, {mask: prices[piece] for mask, piece in by_mask.items()})]


def cheapest(wanted: int, costs: Mapping[int, float], branches: int = 8) -> list[int]:
    """Exact unless it needs over `branches` guesses. Each mask's cost is above 0."""
    return _solve(wanted, list(costs), costs, branches)


def _solve(wanted: int, masks: list[int], costs: Mapping[int, float], branches: int) -> list[int]:
    chosen: list[int] = []
    while wanted:
        masks = _undominated(wanted, masks, costs)
        once = twice = 0
        for mask in masks:
            twice |= once & mask
            once |= mask
        taken = [mask for mask in masks if mask & wanted & ~twice]
        if not taken and branches > 1:
            first = [masks[0], *_solve(wanted & ~masks[0], masks, costs, branches // 2)]
            # Any cover takes two masks, unless one holds all that is wanted.
            if sum(map(costs.__getitem__, first)) <= min(costs[mask] * (1 + bool(wanted & ~mask)) for mask in masks):
                return chosen + first
            second = _solve(wanted, masks[1:], costs, branches // 2)
            return chosen + min(first, second, key=lambda each: sum(map(costs.__getitem__, each)))
        for mask in taken or masks[:1]:
            chosen.append(mask)
            wanted &= ~mask
    return chosen


def _undominated(wanted: int, masks: list[int], costs: Mapping[int, float]) -> list[int]:
    """The masks whose wanted strokes no other holds as cheaply, by the most strokes for a bit."""
    kept: list[int] = []
    seen = 0
    for mask in sorted(masks, key=lambda mask: -(mask & wanted).bit_count() / costs[mask]):
        if not (useful := mask & wanted):
            break
        if not useful & ~seen:
            cost = costs[mask]
            for other in kept:
                if not useful & ~other and costs[other] <= cost:
                    useful = 0
                    break
        if useful:
            kept.append(mask)
            seen |= useful
    return kept
