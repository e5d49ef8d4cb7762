"""Finds every copy of many parts in many sheets at once.

A handle is a directed segment that fixes a place, a turn and a size: a line, two circles' centres, or a radius. The
part's handle is laid on every handle of its kind, and a table of where strokes lie rules out nearly all of them.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upsynth_library.canvas import SLACK, Canvas
from upsynth_library.drawing.loops import nearest
from upsynth_library.library.sheets import Part, Sheet

PROBES = 8
CENTRES = 8
_CELL = 8 * SLACK
_ASIDE = 0.618 + 0.371j
"""A stroke is filed at its middle plus this much of its reach, so that concentric ones differ."""
_KINDS = _ENDS, _CENTRES, _RADIUS = range(3)
_CORNERS = np.array([[1 + 1j], [1 - 1j], [-1 + 1j], [-1 - 1j]]) * SLACK / _CELL
_BATCH = 100_000
"""About this many poses are tried in one array."""

Pose = tuple[int, int, int, complex, complex]
"""A part's number, a sheet's, the stroke where a handle starts, and the factor and shift that lay the part there."""


class Patterns:
    """Parts, each with one handle, and some of its other strokes as probes, in units of that handle."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self.parts: list[Part] = []
        rows = []
        for part in parts:
            # The longest line is the most exact handle. Among centres, only near ones are sure to be listed.
            handles = sorted(_handles(part.canvas), key=lambda h: (h[0], abs(h[3]) * (1 if h[0] == _CENTRES else -1)))
            for kind, own, start, way in handles[:1]:
                others = [stroke for i, stroke in enumerate(part.canvas.strokes) if i != own] or part.canvas.strokes
                probes = [others[-1 - k * max(1, len(others) // PROBES) % len(others)] for k in range(PROBES)]
                middles, reaches = [(x.middle - start) / way for x in probes], [x.reach / abs(way) for x in probes]
                self.parts.append(part)
                rows.append((kind, start, way, middles, reaches))
        self.kinds, self.starts, self.ways, middles_, reaches_ = _columns(rows, 5)
        self.probes = list(zip(middles_.T, reaches_.T * _ASIDE, strict=True))


class Matcher:
    def __init__(self, sheets: Sequence[Sheet], wanted: Container[int] = _KINDS) -> None:
        """It finds only the parts whose handles are of a `wanted` kind."""
        self._sheets = sheets
        rows = [(i, *handle) for i, sheet in enumerate(sheets) for handle in _handles(sheet.canvas, wanted)]
        self._owners, kinds, self._strokes, self._starts, self._ways = _columns(rows, 5)
        self._of_kind = [np.flatnonzero(kinds == kind) for kind in _KINDS]
        self._density = np.array([1 / (_CELL * sheet.canvas.tolerance) for sheet in sheets])
        owners = np.repeat(np.arange(len(sheets)), [len(sheet.canvas.strokes) for sheet in sheets])
        spots = np.array([each.middle + each.reach * _ASIDE for sheet in sheets for each in sheet.canvas.strokes])
        self._table = np.zeros(1 << (256 * len(spots)).bit_length(), dtype=bool)
        self._table[self._slots(owners, spots * self._density[owners] + _CORNERS)] = True

    def _slots(self, owners: NDArray[Any], spots: NDArray[Any]) -> NDArray[Any]:
        """`spots` are in cells."""
        with np.errstate(invalid="ignore"):  # A spot too far off to be an integer may fall in any slot.
            x, y = np.floor(spots.real).astype(np.int64), np.floor(spots.imag).astype(np.int64)
        slots: NDArray[Any] = (x * 73_856_093 + y * 19_349_663 + owners * 83_492_791) & len(self._table) - 1
        return slots

    def places(self, patterns: Patterns) -> Iterator[tuple[Sheet, Part, Iterable[int]]]:
        """For each part in turn, the sheets that may hold it, each with the masks of the likely copies."""
        step = 1 + _BATCH // (1 + len(self._owners))
        for first in range(0, len(patterns.parts) if len(self._owners) else 0, step):
            for (which, owner), poses in groupby(self._poses(patterns, first, first + step), key=itemgetter(0, 1)):
                if (sheet := self._sheets[owner]).may_call(part := patterns.parts[which]):
                    yield sheet, part, _masks(sheet, part, poses)

    def _poses(self, patterns: Patterns, first: int, last: int) -> Iterator[Pose]:
        fitting = [self._of_kind[kind] for kind in patterns.kinds[first:last].tolist()]
        parts = np.repeat(np.arange(first, first + len(fitting)), list(map(len, fitting)))
        handles, density = np.concatenate(fitting), self._density[self._owners]
        starts, ways = self._starts * density, self._ways * density
        lengths = abs(ways)
        for middles, asides in patterns.probes:
            spots = starts[handles] + middles[parts] * ways[handles] + asides[parts] * lengths[handles]
            kept = self._table[self._slots(self._owners[handles], spots)]
            parts, handles = parts[kept], handles[kept]
            if not len(parts):
                return iter(())
        factors = self._ways[handles] / patterns.ways[parts]
        shifts = self._starts[handles] - patterns.starts[parts] * factors
        columns = parts, self._owners[handles], self._strokes[handles], factors, shifts
        return zip(*(each.tolist() for each in columns), strict=True)


def _columns(rows: Sequence[tuple[Any, ...]], width: int) -> list[NDArray[Any]]:
    return [np.array(column) for column in zip(*rows, strict=True)] or [np.zeros(0, dtype=int)] * width


def _masks(sheet: Sheet, part: Part, poses: Iterable[Pose]) -> dict[int, None]:
    masks: dict[int, None] = {}
    seen: dict[tuple[int, int], int] = {}
    for _, _, stroke, factor, shift in poses:
        centre = (part.outline.centre * factor + shift) / (_CELL * sheet.canvas.tolerance)
        place = round(centre.real), round(centre.imag)
        if seen.get(place, 0) >> stroke & 1:  # A symmetric part fits the same strokes in several ways.
            continue
        if mask := sheet.canvas.find(part.canvas.strokes, factor, shift, SLACK):
            seen[place], masks[mask] = seen.get(place, 0) | mask, None
    return masks


def _handles(canvas: Canvas, wanted: Container[int] = _KINDS) -> Iterator[tuple[int, int, complex, complex]]:
    """Each handle's kind, the stroke where it starts, its start, and the way to its end."""
    least = SLACK * canvas.tolerance
    circles: dict[tuple[int, int], int] = {}
    for i, (start, end, radius, _) in enumerate(canvas.strokes):
        if radius:
            circles[round(start.real / least), round(start.imag / least)] = i
            if _RADIUS in wanted:
                yield _RADIUS, i, start, complex(radius)
        elif abs(end - start) > least:
            yield _ENDS, i, start, end - start
            yield _ENDS, i, end, start - end
    if _CENTRES not in wanted:
        return
    centres = [canvas.strokes[i].start for i in circles.values()]
    for i, start, others in zip(circles.values(), centres, nearest(centres, CENTRES), strict=True):
        yield from ((_CENTRES, i, start, centres[j] - start) for j in others if abs(centres[j] - start) > 2 * least)
