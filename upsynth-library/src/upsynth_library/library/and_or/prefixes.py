"""Clusters the lines of different graphics programs by where they draw and how large, whatever it is that they draw.

Wang and Fan (2020) call that a line's *prefix*: all of `(move 4 4 (scale 2 circle))` but the `circle`. Lines with about
the same prefix fill one *slot*, such as the mouth of a face, and become alternatives in an And-Or grammar. Prefixes
match if they differ by at most the share `fuzz` of their size. Points are complex numbers.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from upsynth_library.geometry.strokes import bounds, turn_of
from upsynth_library.language.statements import PRIMITIVES, Shapes, Statement


class Prefix(NamedTuple):
    """Where a line draws, and how large each of its loops' copies is."""

    copies: int
    centre: complex
    size: float
    spread: float
    """The root mean square distance of the copies from the centre."""
    axis: complex
    """The mean square of their offsets, over `spread`. It is 0 for a ring, and gives the direction of a row."""
    slant: complex | None
    """For the primitive `line`, a unit vector at twice its angle, so that opposite directions are equal."""

    def matches(self, other: Prefix, fuzz: float) -> bool:
        gaps = self.centre - other.centre, self.size - other.size, self.spread - other.spread, self.axis - other.axis
        parallel = self.slant is None or other.slant is None or abs(cmath.phase(self.slant / other.slant)) <= 2 * fuzz
        return parallel and self.copies == other.copies and max(map(abs, gaps)) <= fuzz * self.size


class Slots:
    """Clusters prefixes into numbered slots. A line takes the slot of the first earlier line that it matches."""

    def __init__(self, shapes: Shapes, fuzz: float) -> None:
        self._boxes = {name: bounds(strokes) for name, strokes in shapes.items()}
        self._fuzz = max(fuzz, 1e-9)
        self._prefix = cache(self._measure)
        self._prototypes: list[Prefix] = []
        """The prefix of each slot's first line."""
        self._cells: dict[tuple[float, ...], list[int]] = {}
        """A spatial hash of the slots, with a grid for each power of two in size."""

    def assign(self, lines: Iterable[Statement]) -> dict[int, Statement]:
        """Returns one program's lines by slot. They are drawn together, so no two of them share a slot."""
        filled: dict[int, Statement] = {}
        for line in lines:
            prefix = self._prefix(line)
            near = self._cells.get(_cell(prefix.copies, prefix.centre, self._side(prefix.size)), ())
            slot = next((i for i in near if i not in filled and self._prototypes[i].matches(prefix, self._fuzz)), None)
            filled[self._new(prefix) if slot is None else slot] = line
        return filled

    def match(self, a: Statement, b: Statement) -> bool:
        """Returns whether the two lines have about the same prefix."""
        return self._prefix(a).matches(self._prefix(b), self._fuzz)

    def _new(self, prefix: Prefix) -> int:
        """Returns a new slot, which is entered in every cell where a matching prefix could be looked up."""
        margin, slot = self._fuzz * prefix.size, len(self._prototypes)
        self._prototypes.append(prefix)
        corners = [prefix.centre + margin * way for way in (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j)]
        sides = {self._side(prefix.size + change) for change in (-margin, 0, margin)}
        for cell in {_cell(prefix.copies, corner, side) for corner in corners for side in sides}:
            self._cells.setdefault(cell, []).append(slot)
        return slot

    def _side(self, size: float) -> float:
        """Returns the side of the hash cells for prefixes of this size: 4 `fuzz` times the next power of two."""
        return math.ldexp(4 * self._fuzz, math.frexp(size)[1])

    def _measure(self, line: Statement) -> Prefix:
        """Returns a line's prefix, from the centres of the copies that it draws."""
        # A subroutine's origin and scale are arbitrary, so a call is placed by the box round what it draws.
        low, high = (-1 - 1j, 1 + 1j) if line.draw in PRIMITIVES else self._boxes[line.draw]
        places = [(low + high) / 2 * factor + shift for factor, shift in line.poses()]
        centre = sum(places) / len(places)
        spread = math.sqrt(sum(abs(place - centre) ** 2 for place in places) / len(places))
        axis = sum((place - centre) ** 2 for place in places) / len(places) / (spread or 1)
        size = max(line.scale * max((high - low).real, (high - low).imag) / 2, 1e-50)
        slant = turn_of(2 * line.rotate) if line.draw == "line" else None
        return Prefix(len(places), centre, size, spread, axis, slant)


def _cell(copies: int, centre: complex, side: float) -> tuple[float, ...]:
    return copies, side, centre.real // side, centre.imag // side
