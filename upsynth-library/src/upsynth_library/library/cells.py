"""Strokes on a coarse grid, which shows what touches and what encloses what."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter

import numpy as np

from upsynth_library.strokes import Drawing, Stroke, bounds

Cells = frozenset[complex]

CELLS = 40
"""Strokes touch if they are in neighbouring cells of a grid with about this many along the drawing's longer side."""
_NEIGHBOURS = [complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
_T = np.linspace(0, 1, 5 * CELLS)
"""Even on a circle that fills the drawing, these steps miss no cell."""
_ALONG = np.array([*(math.comb(3, k) * _T**k * (1 - _T) ** (3 - k) for k in range(4)), np.exp(2j * np.pi * _T)])
"""The weights of a stroke's four points and its radius, at each step."""


def size_of(drawing: Drawing) -> float:
    low, high = bounds(drawing)
    return max((high - low).real, (high - low).imag) or 1.0


def cell_for(drawing: Drawing) -> float:
    """The side of a cell. It is one of few, so that drawings share their strokes' cells."""
    return math.pow(2, round(2 * math.log2(size_of(drawing) / CELLS)) / 2)


def cells_of(strokes: Iterable[Stroke], cell: float) -> Cells:
    return frozenset().union(*(_cells(each, cell) for each in strokes))


def halo_of(strokes: Iterable[Stroke], cell: float) -> Cells:
    """Whatever is in one of these cells touches the strokes."""
    return frozenset().union(*(_halo(each, cell) for each in strokes))


@lru_cache(maxsize=4096)
def _cells(stroke: Stroke, cell: float) -> Cells:
    a, d, radius, bends = stroke
    row = np.array([a, *(bends or ((2 * a + d) / 3, (a + 2 * d) / 3)), d, radius])
    return frozenset(np.round(row @ _ALONG / cell).tolist())


@lru_cache(maxsize=4096)
def _halo(stroke: Stroke, cell: float) -> Cells:
    return frozenset(each + step for each in _cells(stroke, cell) for step in _NEIGHBOURS)


def inside(these: Cells, walls: Cells) -> Cells:
    """The cells that have a wall on all four sides."""
    for turn in (1, 1j, -1, -1j) if these else ():
        farthest = {wall.imag: wall.real for wall in sorted([each * turn for each in walls], key=attrgetter("real"))}
        these = frozenset(z for z in these if (z * turn).real < farthest.get((z * turn).imag, -math.inf))
    return these


def fills(these: Cells, walls: Cells) -> bool:
    """Whether they are all enclosed."""
    return inside(these, walls) == these
