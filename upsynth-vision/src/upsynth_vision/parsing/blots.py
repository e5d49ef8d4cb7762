"""Splits a blot, one connected piece of ink, into the shapes that drew it."""

from __future__ import annotations

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage

from upsynth_vision.parsing.ink import Mask

Labels = NDArray[np.int32]
OUTSIDE = 1
POCKET = 12
EXPOSED = 0.3


@frozen(eq=False)
class Body:
    """A shape's ink and all that it encloses. `stroke` is the width of its line."""

    mask: Mask
    stroke: float
    open: bool = False
    filled: bool = False


def split(blot: Mask) -> list[Body]:
    regions, count = ndimage.label(~blot)
    if count == 1:
        depth = ndimage.distance_transform_edt(blot).max()
        stroke = 2 * blot.sum() / _perimeter(blot)
        if depth >= 2 and blot.sum() < 25 * depth**2:
            return [Body(blot, 0, filled=True)]
        return [Body(blot, stroke, open=True)]
    stroke = 2 * blot.sum() / _perimeter(blot)
    whole = Body(regions != OUTSIDE, stroke)
    if count == 2:
        return [whole]
    areas = np.bincount(regions.ravel())
    areas[: OUTSIDE + 1] = 0
    large = np.flatnonzero((areas >= POCKET * max(1, stroke) ** 2))
    if len(large) < 2:
        return [whole]
    walls = _walls(_spread(regions), count)
    share = walls / np.maximum(1, walls.sum(axis=1, keepdims=True))
    outer = [h for h in large if share[h, OUTSIDE] >= EXPOSED]
    inner = [h for h in large if h not in outer and share[h, outer].max(initial=0) >= 0.75]
    owner = _spread(np.where(np.isin(regions, outer), regions, 0))
    gaps = np.isin(regions, np.flatnonzero(share[:, OUTSIDE] < EXPOSED)) & ~np.isin(regions, inner) & ~blot
    bodies = [Body(ndimage.binary_fill_holes((owner == h) & whole.mask & ~gaps), stroke) for h in outer]
    for h in inner:
        bodies.append(
            Body((regions == h) | (blot & (ndimage.distance_transform_edt(regions != h) <= stroke + 0.45)), stroke)
        )
    return bodies


def _perimeter(mask: Mask) -> float:
    """By the Cauchy-Crofton formula, from the crossings in four directions."""
    straight = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
    slanted = np.count_nonzero(mask[1:, 1:] != mask[:-1, :-1]) + np.count_nonzero(mask[1:, :-1] != mask[:-1, 1:])
    return float(np.pi / 8 * (straight + slanted / np.sqrt(2)))


def _spread(labels: Labels) -> Labels:
    """Gives every unlabelled pixel the nearest label."""
    nearest = ndimage.distance_transform_edt(labels == 0, return_distances=False, return_indices=True)
    return labels[tuple(nearest)]


def _walls(labels: Labels, count: int) -> NDArray[np.float64]:
    """The length of the boundary between each two labels."""
    walls = np.zeros((count + 1, count + 1))
    for a, b in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        np.add.at(walls, (a[a != b], b[a != b]), 1)
    return walls + walls.T
