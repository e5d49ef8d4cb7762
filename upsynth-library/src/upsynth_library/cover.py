"""The fewest lines that draw everything: set cover, on masks. Lines may draw a stroke twice."""

from __future__ import annotations

from collections.abc import Iterable

from upsynth_library.canvas import Piece


def cover(wanted: int, pieces: Iterable[Piece], branches: int = 8) -> list[Piece]:
    """Exact unless it needs over `branches` guesses. Among equals, earlier pieces win. Together they must suffice."""
    by_mask: dict[int, Piece] = {}
    for piece in pieces:
        by_mask.setdefault(piece.mask, piece)
    return [by_mask[mask] for mask in _solve(wanted, list(by_mask), branches)]


def _solve(wanted: int, masks: list[int], branches: int) -> list[int]:
    chosen: list[int] = []
    while wanted:
        masks = _undominated(wanted, masks)
        once = twice = 0
        for mask in masks:
            twice |= once & mask
            once |= mask
        taken = [mask for mask in masks if mask & wanted & ~twice]
        if not taken and branches > 1:
            first = [masks[0], *_solve(wanted & ~masks[0], masks, branches // 2)]
            if len(first) <= 2:
                return chosen + first
            return chosen + min(first, _solve(wanted, masks[1:], branches // 2), key=len)
        for mask in taken or masks[:1]:
            chosen.append(mask)
            wanted &= ~mask
    return chosen


def _undominated(wanted: int, masks: list[int]) -> list[int]:
    """The masks whose wanted strokes no other holds, largest first."""
    kept: list[int] = []
    seen = 0
    for mask in sorted(masks, key=lambda mask: -(mask & wanted).bit_count()):
        if not (useful := mask & wanted):
            break
        if useful & ~seen or all(useful & ~other for other in kept):
            kept.append(mask)
            seen |= useful
    return kept
