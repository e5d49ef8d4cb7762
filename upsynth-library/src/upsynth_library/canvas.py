"""A drawing to be matched. A set of its strokes is a mask: an integer with a bit for each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from math import floor, inf
from typing import Generic, NamedTuple, TypeVar

from upsynth_library.statements import Shapes, Statement, statement_for, unit
from upsynth_library.strokes import Drawing, Stroke, bounds

T = TypeVar("T")

TOLERANCE = 0.002
"""By default; less in a drawing so small that this is over a thousandth of its diagonal."""

WORKING = 0.5
"""A search matches at this share of the tolerance, as errors add up when subroutines call each other."""

SLACK = 4.0
"""A first guess may be off by this many tolerances. It is then fitted, and checked at one."""

_EDGE = 1 / 16.3
"""A grid's margin, as a share of a cell. It is odd, to keep round numbers off the edges."""


class Piece(NamedTuple):
    """A statement, and the strokes of a canvas that it draws."""

    mask: int
    statement: Statement


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def mask_of(places: Iterable[int]) -> int:
    return sum(1 << i for i in set(places))


class Grid(Generic[T]):
    """Things by place. `near` gives all that are within `margin` of a point, and a few more."""

    def __init__(self, things: Iterable[tuple[complex, T]], margin: float) -> None:
        self._density = density = _EDGE / margin
        self._cells: dict[tuple[int, int], list[T]] = {}
        for point, thing in things:
            x, y = point.real * density, point.imag * density
            left, right, low, high = floor(x - _EDGE), floor(x + _EDGE), floor(y - _EDGE), floor(y + _EDGE)
            if left == right and low == high:
                self._cells.setdefault((left, low), []).append(thing)
            else:
                for cell in {(left, low), (left, high), (right, low), (right, high)}:
                    self._cells.setdefault(cell, []).append(thing)

    def near(self, point: complex) -> Sequence[T]:
        return self._cells.get((floor(point.real * self._density), floor(point.imag * self._density)), ())


def _spot(start: complex, end: complex, radius: float) -> complex:
    """Where a stroke is filed: beside its middle, so that concentric ones differ. It errs 1.5 times as far as they."""
    way = end - start
    return start + way * 0.5 + (abs(way.real) + radius + abs(way.imag) * 1j) * 0.25


def _filed(strokes: Iterable[tuple[int, Stroke]], tolerance: float) -> Grid[int]:
    return Grid(((_spot(start, end, radius), i) for i, (start, end, radius, _) in strokes), 1.5 * SLACK * tolerance)


def along(these: Sequence[complex], those: Sequence[complex], most: float) -> bool:
    return len(these) == len(those) and all(abs(a - b) <= most for a, b in zip(these, those, strict=True))


class Canvas:
    """Two strokes are the same here if no two of their points are more than `tolerance` apart."""

    def __init__(self, strokes: Drawing, tolerance: float) -> None:
        self.strokes, self.tolerance = strokes, tolerance
        self.everything = (1 << len(strokes)) - 1

    @cached_property
    def _grid(self) -> Grid[int]:
        return _filed(enumerate(self.strokes), self.tolerance)

    @classmethod
    def of(cls, drawing: Drawing, tolerance: float | None, share: float = 1.0) -> Canvas:
        """At a `share` of the user's tolerance or of the default, but no finer than floating point can hold."""
        low, high = bounds(drawing)
        tolerance = tolerance or min(TOLERANCE, abs(high - low) / 1000)
        return cls(drawing, share * max(tolerance, 1e-13 * (abs(low) + abs(high)), 1e-50))

    def part(self, mask: int) -> list[Stroke]:
        return [self.strokes[i] for i in members(mask)]

    def families(self) -> list[int]:
        """The strokes by their kind and, within tolerance, their size."""
        masks, kind, first = [], "", -inf
        for own, reach, i in sorted((stroke.kind, stroke.reach, i) for i, stroke in enumerate(self.strokes)):
            if own != kind or reach - first > 2.001 * self.tolerance:
                kind, first = own, reach
                masks.append(0)
            masks[-1] |= 1 << i
        return masks

    def find(self, strokes: Iterable[Stroke], factor: complex = 1, shift: complex = 0, slack: float = 1.0) -> int:
        """Where the strokes land when they are placed; 0 if any of them misses."""
        mask, most, scale, near, own = 0, slack * self.tolerance, abs(factor), self._grid.near, self.strokes
        for start, end, radius, controls in strokes:
            start, end, size, hits = start * factor + shift, end * factor + shift, radius * scale, 0
            for i in near(_spot(start, end, size)):
                a, b, r, bends = own[i]
                if abs(r - size) > most or (not r) != (not radius):
                    continue
                if bends or controls:
                    points = start, *(point * factor + shift for point in controls), end
                    hits |= (along(points, (a, *bends, b), most) or along(points, (b, *bends[::-1], a), most)) << i
                elif abs(a - start) <= most >= abs(b - end) or abs(b - start) <= most >= abs(a - end):
                    hits |= 1 << i
            if not hits:
                return 0
            mask |= hits
        return mask

    def piece(self, statement: Statement, shapes: Shapes, slack: float = 1.0) -> Piece | None:
        """None if the statement draws anything that is not here."""
        strokes, mask = unit(statement, shapes), 0
        for factor, shift in statement.poses():
            if not (hits := self.find(strokes, factor, shift, slack)):
                return None
            mask |= hits
        return Piece(mask, statement)

    def singles(self) -> list[Piece]:
        """A statement for each stroke."""
        return [Piece(1 << i, statement_for(stroke)) for i, stroke in enumerate(self.strokes)]


def holders_in(canvases: Sequence[Canvas], slack: float) -> Callable[[Stroke], int]:
    """A function from a stroke to the mask of the canvases that have it in that place."""
    strokes = ((i, stroke) for i, canvas in enumerate(canvases) for stroke in canvas.strokes)
    grid = _filed(strokes, max((canvas.tolerance for canvas in canvases), default=TOLERANCE))

    @cache
    def holders(stroke: Stroke) -> int:
        near = grid.near(_spot(stroke.start, stroke.end, stroke.radius))
        return mask_of(i for i in set(near) if canvases[i].find([stroke], slack=slack))

    return holders
