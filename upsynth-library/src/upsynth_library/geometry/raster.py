"""Strokes rasterised on a coarse square grid, to tell which of them touch and which enclose others.

A cell is a complex number with whole coordinates, so multiplying it by 1j turns it by a right angle.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter

import numpy as np

from upsynth_library.geometry.strokes import Drawing, Stroke, longer_side, points_along

Cells = frozenset[complex]

GRID_CELLS = 40
"""Strokes touch if they are in neighbouring cells of a grid with about this many along the drawing's longer side."""
_SAMPLES = 5 * GRID_CELLS
"""Points along a stroke. Even on a circle that fills the drawing, they miss no cell."""
_NEIGHBOURS = [complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]


def cell_size(drawing: Drawing) -> float:
    """Returns the side of a cell. It is a power of the root of 2, so that drawings share their cached cells."""
    return math.pow(2, round(2 * math.log2(longer_side(drawing) / GRID_CELLS)) / 2)


def cells_of(strokes: Iterable[Stroke], side: float) -> Cells:
    """Returns the cells that the strokes pass through, on a grid whose cells have this side."""
    return frozenset().union(*(_cells(stroke, side) for stroke in strokes))


def dilated_cells_of(strokes: Iterable[Stroke], side: float) -> Cells:
    """Returns the strokes' cells and their neighbours. Whatever lies in one of these touches the strokes."""
    return frozenset().union(*(_dilated(stroke, side) for stroke in strokes))


def enclosed(cells: Cells, walls: Cells) -> Cells:
    """Returns those of the cells that have a cell of `walls` somewhere to their left, right, top and bottom."""
    for turn in (1, 1j, -1, -1j) if cells else ():
        # Turn the grid, and keep the cells that have a wall to their right.
        left_to_right = sorted([wall * turn for wall in walls], key=attrgetter("real"))
        rightmost_in_row = {wall.imag: wall.real for wall in left_to_right}
        cells = frozenset(z for z in cells if (z * turn).real < rightmost_in_row.get((z * turn).imag, -math.inf))
    return cells


def surrounds(walls: Cells, cells: Cells) -> bool:
    """Returns whether the walls enclose every one of the cells."""
    return enclosed(cells, walls) == cells


@lru_cache(maxsize=4096)
def _cells(stroke: Stroke, side: float) -> Cells:
    return frozenset(np.round(points_along(stroke, _SAMPLES) / side).tolist())


@lru_cache(maxsize=4096)
def _dilated(stroke: Stroke, side: float) -> Cells:
    return frozenset(cell + step for cell in _cells(stroke, side) for step in _NEIGHBOURS)
