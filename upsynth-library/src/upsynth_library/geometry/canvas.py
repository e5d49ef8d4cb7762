"""Looks up strokes in a drawing, within a tolerance, through a spatial hash.

A stroke is a line, a circle or a cubic curve, and its points are complex numbers. A set of the drawing's strokes is a
bit *mask*, in which bit i stands for stroke i. A *pose* is a similarity transform, z -> factor * z + shift.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import inf

from upsynth_library.geometry.bitsets import members
from upsynth_library.geometry.neighbours import SpatialHash
from upsynth_library.geometry.strokes import Drawing, Stroke, bounds

DEFAULT_TOLERANCE = 0.002
"""In the drawing's units. A drawing so small that this is over a thousandth of its diagonal gets that instead."""

SEARCH_SHARE = 0.5
"""A search matches at this share of the tolerance, because errors add up when subroutines call each other."""

SLACK = 4.0
"""A first estimate of a pose may be off by this many tolerances. It is then fitted, and checked at one."""

_RELATIVE_PRECISION, _LEAST_TOLERANCE = 1e-13, 1e-50
"""The finest tolerance that floating point can hold: as a share of the coordinates, and for a drawing of one point."""


class Canvas:
    """A drawing, indexed for look-up. Two strokes are equal if their points are at most `tolerance` apart."""

    def __init__(self, strokes: Drawing, tolerance: float) -> None:
        self.strokes, self.tolerance = strokes, tolerance
        self.everything = (1 << len(strokes)) - 1

    @classmethod
    def of(cls, drawing: Drawing, tolerance: float | None, share: float = 1.0) -> Canvas:
        """Returns a canvas with a `share` of the given tolerance or, if that is None, of the default one."""
        low, high = bounds(drawing)
        tolerance = tolerance or min(DEFAULT_TOLERANCE, abs(high - low) / 1000)
        return cls(drawing, share * max(tolerance, _RELATIVE_PRECISION * (abs(low) + abs(high)), _LEAST_TOLERANCE))

    @cached_property
    def _index(self) -> SpatialHash[int]:
        return index_strokes(enumerate(self.strokes), self.tolerance)

    def select(self, mask: int) -> list[Stroke]:
        return [self.strokes[i] for i in members(mask)]

    def size_classes(self) -> list[int]:
        """Returns a mask for each group of strokes that have one kind and, within the tolerance, one size."""
        masks, class_kind, class_reach = [], "", -inf
        widest_class = 2.001 * self.tolerance  # Two strokes may err in opposite directions, and rounding adds a little.
        for kind, reach, i in sorted((stroke.kind, stroke.reach, i) for i, stroke in enumerate(self.strokes)):
            if kind != class_kind or reach - class_reach > widest_class:
                class_kind, class_reach = kind, reach
                masks.append(0)
            masks[-1] |= 1 << i
        return masks

    def find(self, strokes: Iterable[Stroke], factor: complex = 1, shift: complex = 0, slack: float = 1.0) -> int:
        """Returns the mask of the drawing's strokes that equal the given ones in a pose, or 0 if any of those has none.

        `slack` multiplies the tolerance. Strokes may match in either direction.
        """
        limit, scale, near = slack * self.tolerance, abs(factor), self._index.near
        mask = 0
        for start, end, radius, controls in strokes:
            start, end, placed_radius = start * factor + shift, end * factor + shift, radius * scale
            matched = 0
            for i in near(hash_point(start, end, placed_radius)):
                other_start, other_end, other_radius, other_controls = self.strokes[i]
                if abs(other_radius - placed_radius) > limit or (radius == 0) != (other_radius == 0):
                    continue
                if controls or other_controls:
                    points = start, *(point * factor + shift for point in controls), end
                    other = other_start, *other_controls, other_end
                    if _are_close(points, other, limit) or _are_close(points, other[::-1], limit):
                        matched |= 1 << i
                elif (abs(other_start - start) <= limit and abs(other_end - end) <= limit) or (
                    abs(other_end - start) <= limit and abs(other_start - end) <= limit
                ):
                    matched |= 1 << i
            if not matched:
                return 0
            mask |= matched
        return mask

    def distinct_strokes(self) -> Drawing:
        """Returns the strokes that equal no earlier one. Two lines of a program may draw one stroke, rounded apart."""
        return tuple(stroke for i, stroke in enumerate(self.strokes) if not self.find([stroke]) & ((1 << i) - 1))


def hash_point(start: complex, end: complex, radius: float) -> complex:
    """Returns the point under which a stroke is indexed: beside its middle, so that concentric strokes differ."""
    chord = end - start
    return start + chord * 0.5 + (abs(chord.real) + radius + abs(chord.imag) * 1j) * 0.25


def index_strokes(numbered: Iterable[tuple[int, Stroke]], tolerance: float) -> SpatialHash[int]:
    """Indexes each number by its stroke's `hash_point`, which moves up to 1.5 times as far as the stroke's points."""
    points = ((hash_point(start, end, radius), i) for i, (start, end, radius, _) in numbered)
    return SpatialHash(points, 1.5 * SLACK * tolerance)


def _are_close(these: Sequence[complex], those: Sequence[complex], limit: float) -> bool:
    return len(these) == len(those) and all(abs(a - b) <= limit for a, b in zip(these, those, strict=True))
