"""Looks up strokes in a drawing, within a tolerance. A set of the drawing's strokes is a bit mask."""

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


class Canvas:
    """A drawing, indexed for look-up. Two strokes are equal if their points are at most `tolerance` apart."""

    def __init__(self, strokes: Drawing, tolerance: float) -> None:
        self.strokes, self.tolerance = strokes, tolerance
        self.everything = (1 << len(strokes)) - 1

    @classmethod
    def of(cls, drawing: Drawing, tolerance: float | None, share: float = 1.0) -> Canvas:
        """Uses a `share` of the given or the default tolerance, but none finer than floating point can hold."""
        low, high = bounds(drawing)
        tolerance = tolerance or min(DEFAULT_TOLERANCE, abs(high - low) / 1000)
        return cls(drawing, share * max(tolerance, 1e-13 * (abs(low) + abs(high)), 1e-50))

    @cached_property
    def _index(self) -> SpatialHash[int]:
        return index_strokes(enumerate(self.strokes), self.tolerance)

    def select(self, mask: int) -> list[Stroke]:
        return [self.strokes[i] for i in members(mask)]

    def size_classes(self) -> list[int]:
        """Returns a mask for each group of strokes that have one kind and, within the tolerance, one size."""
        masks, class_kind, class_reach = [], "", -inf
        for kind, reach, i in sorted((stroke.kind, stroke.reach, i) for i, stroke in enumerate(self.strokes)):
            if kind != class_kind or reach - class_reach > 2.001 * self.tolerance:
                class_kind, class_reach = kind, reach
                masks.append(0)
            masks[-1] |= 1 << i
        return masks

    def find(self, strokes: Iterable[Stroke], factor: complex = 1, shift: complex = 0, slack: float = 1.0) -> int:
        """Returns the mask that the strokes cover when each point z goes to factor * z + shift, or 0 if any misses."""
        mask, limit, scale, near = 0, slack * self.tolerance, abs(factor), self._index.near
        for start, end, radius, controls in strokes:
            start, end, size, hits = start * factor + shift, end * factor + shift, radius * scale, 0
            for i in near(hash_point(start, end, size)):
                a, b, other_radius, other_controls = self.strokes[i]
                if abs(other_radius - size) > limit or (not other_radius) != (not radius):
                    continue
                if controls or other_controls:
                    points = start, *(point * factor + shift for point in controls), end
                    other = a, *other_controls, b
                    hits |= (_are_close(points, other, limit) or _are_close(points, other[::-1], limit)) << i
                elif abs(a - start) <= limit >= abs(b - end) or abs(b - start) <= limit >= abs(a - end):
                    hits |= 1 << i
            if not hits:
                return 0
            mask |= hits
        return mask

    def distinct_strokes(self) -> Drawing:
        """Returns the strokes that equal no earlier one. Two lines of a part may draw one stroke, rounded apart."""
        return tuple(stroke for i, stroke in enumerate(self.strokes) if not self.find([stroke]) & (1 << i) - 1)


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
