"""Strokes rasterised on a coarse grid, to tell which of them touch and which enclose others."""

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
    return frozenset().union(*(_cells(stroke, side) for stroke in strokes))


def dilated_cells_of(strokes: Iterable[Stroke], side: float) -> Cells:
    """Returns the strokes' cells and their neighbours. Whatever lies in one of these touches the strokes."""
    return frozenset().union(*(_dilated(stroke, side) for stroke in strokes))


def enclosed(cells: Cells, walls: Cells) -> Cells:
    """Returns those of the cells that have a wall on all four sides."""
    for turn in (1, 1j, -1, -1j) if cells else ():
        rightmost = {wall.imag: wall.real for wall in sorted([wall * turn for wall in walls], key=attrgetter("real"))}
        cells = frozenset(z for z in cells if (z * turn).real < rightmost.get((z * turn).imag, -math.inf))
    return cells


def surrounds(walls: Cells, cells: Cells) -> bool:
    return enclosed(cells, walls) == cells


@lru_cache(maxsize=4096)
def _cells(stroke: Stroke, side: float) -> Cells:
    return frozenset(np.round(points_along(stroke, _SAMPLES) / side).tolist())


@lru_cache(maxsize=4096)
def _dilated(stroke: Stroke, side: float) -> Cells:
    return frozenset(cell + step for cell in _cells(stroke, side) for step in _NEIGHBOURS)
