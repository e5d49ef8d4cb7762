"""Neighbour queries on points of the plane, which are complex numbers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import floor
from typing import Generic, TypeVar

import numpy as np

Item = TypeVar("Item")

_MARGIN = 1 / 16.3
"""The query radius, as a share of a cell's side. It is irregular so that round coordinates avoid the cells' edges."""


class SpatialHash(Generic[Item]):
    """Items stored by position. `near` returns all that are within `radius` of a point, and perhaps a few more.

    The plane is cut into square cells. An item is stored in every cell within `radius` of it, so a query reads one
    cell.
    """

    def __init__(self, items: Iterable[tuple[complex, Item]], radius: float) -> None:
        self._density = density = _MARGIN / radius  # Cells for each unit of length.
        self._cells: dict[tuple[int, int], list[Item]] = {}
        for point, item in items:
            x, y = point.real * density, point.imag * density
            left, right, low, high = floor(x - _MARGIN), floor(x + _MARGIN), floor(y - _MARGIN), floor(y + _MARGIN)
            for cell in {(left, low), (left, high), (right, low), (right, high)}:
                self._cells.setdefault(cell, []).append(item)

    def near(self, point: complex) -> Sequence[Item]:
        return self._cells.get((floor(point.real * self._density), floor(point.imag * self._density)), ())


def nearest_neighbours(points: Sequence[complex], count: int) -> list[list[int]]:
    """Returns, for each point, the indices of up to `count` other points that are nearest to it."""
    if len(points) <= count + 1:
        return [[j for j in range(len(points)) if j != i] for i in range(len(points))]
    array = np.array(points)
    distances = abs(array[:, None] - array)
    np.fill_diagonal(distances, np.inf)
    neighbours: list[list[int]] = np.sort(np.argpartition(distances, count, axis=1)[:, :count], axis=1).tolist()
    return neighbours
