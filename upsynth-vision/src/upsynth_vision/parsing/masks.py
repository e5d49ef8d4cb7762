"""The parser's types for sets of pixels, and measurements on them.

A *mask* is a Boolean image, in which ink is true. *Labels* are an integer image, with a number for each region and 0
for none. Points are complex numbers, x + iy. Many functions need a mask whose ink keeps clear of the array's border.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage
from skimage.measure import find_contours

from upsynth_vision import curves
from upsynth_vision.curves import Curve

Mask = NDArray[np.bool_]
Labels = NDArray[np.int32 | np.intp]
DIAGONALS = np.ones((3, 3), bool)
"""Ink is connected across corners, and so paper is not."""


@frozen(eq=False)
class Body:
    """The pixels of one shape: its ink, and all that it encloses."""

    mask: Mask
    stroke: float  # The width of its line. It is 0 for a filled shape or a hole.
    open: bool = False
    hole: bool = False  # Whether it is an area of paper within a filled shape.
    lines: tuple[Curve, ...] = ()  # The centre lines of its strokes, longest first, if they were traced.
    crossings: int = 0  # How often those lines cross.


@frozen(eq=False)
class Patch:
    """Some ink: a mask that keeps clear of its array's border, and the place of that array's top left pixel."""

    mask: Mask
    corner: complex

    @property
    def extent(self) -> int:
        """The longer side of the ink's bounding box, in a patch with a margin of one pixel."""
        return int(max(self.mask.shape)) - 2

    def points(self) -> Curve:
        rows, columns = np.nonzero(self.mask)
        return np.asarray(columns + 1j * rows + self.corner)


def merge(patches: Sequence[Patch], margin: int = 1) -> Patch:
    """Returns all the patches' ink as one patch."""
    points = np.concatenate([patch.points() for patch in patches])
    corner = complex(points.real.min() - margin, points.imag.min() - margin)
    rows, columns = (points - corner).imag.astype(int), (points - corner).real.astype(int)
    mask = np.zeros((rows.max() + margin + 1, columns.max() + margin + 1), bool)
    mask[rows, columns] = True
    return Patch(mask, corner)


def enclosed(mask: Mask) -> Mask:
    """Returns the paper that a mask encloses. The mask must keep clear of its array's border."""
    holes: Mask = ndimage.label(~mask)[0] > 1
    return holes


def depths(mask: Mask) -> NDArray[np.float64]:
    """Returns the distance transform: each pixel's distance from the nearest one outside the mask."""
    return ndimage.distance_transform_edt(mask)


def stroke_width(mask: Mask) -> float:
    """Returns twice the area over the perimeter, which the Cauchy-Crofton formula gives from four directions."""
    straight = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
    slanted = np.count_nonzero(mask[1:, 1:] != mask[:-1, :-1]) + np.count_nonzero(mask[1:, :-1] != mask[:-1, 1:])
    return float(2 * mask.sum() / (np.pi / 8 * (straight + slanted / np.sqrt(2))))


def spread(labels: Labels) -> Labels:
    """Returns the labels with every unlabelled pixel given the nearest label."""
    nearest = ndimage.distance_transform_edt(labels == 0, return_distances=False, return_indices=True)
    everywhere: Labels = labels[nearest[0], nearest[1]]
    return everywhere


def boundary_lengths(labels: Labels) -> NDArray[np.float64]:
    """Returns a symmetric matrix of the length of the boundary between each two labels."""
    lengths = np.zeros((labels.max() + 1,) * 2)
    for a, b in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
        np.add.at(lengths, (a[a != b], b[a != b]), 1)
    return lengths + lengths.T


def edge(mask: Mask) -> Curve:
    """Returns the outer boundary by marching squares, clockwise, with two points to a pixel."""
    contours = find_contours(mask, 0.5, fully_connected="high")  # type: ignore[no-untyped-call]
    boundaries = [contour[:-1, 1] + 1j * contour[:-1, 0] for contour in contours]
    outer = max(boundaries, key=lambda curve: abs(curves.area(curve)))
    return curves.resample(outer if curves.area(outer) > 0 else outer[::-1], max(16, round(2 * curves.length(outer))))
