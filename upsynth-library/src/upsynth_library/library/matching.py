"""Finds every copy of a part in many sheets at once.

A handle is a directed segment that fixes a place, a turn and a size: a line, two circles' centres, or a radius. The
part's handle is laid on every handle of its kind, and a table of where strokes lie rules out nearly all of them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upsynth_library.canvas import SLACK, Canvas, Piece
from upsynth_library.drawing.loops import nearest
from upsynth_library.library.sheets import Sheet

PROBES = 8
CENTRES = 8
_CELL = 8 * SLACK
_ASIDE = 0.618 + 0.371j
"""A stroke is filed at its middle plus this much of its reach, so that concentric ones differ."""

Pose = tuple[int, int, complex, complex]
"""A sheet's number, the stroke where its handle starts, and the factor and shift that lay the part on that."""


class Matcher:
    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self._sheets = sheets
        self._cells = np.array([_CELL * sheet.canvas.tolerance for sheet in sheets])
        found: dict[str, list[tuple[int, int, complex, complex]]] = {"ends": [], "centres": [], "radius": []}
        for i, sheet in enumerate(sheets):
            for kind, stroke, start, end in _handles(sheet.canvas):
                found[kind].append((i, stroke, start, end - start))
        self._handles = {kind: [np.array(column) for column in zip(*rows, strict=True)] for kind, rows in found.items()}
        owners = np.array([i for i, sheet in enumerate(sheets) for _ in sheet.canvas.strokes], dtype=int)
        spots = np.array([each.middle + each.reach * _ASIDE for sheet in sheets for each in sheet.canvas.strokes])
        self._table = np.zeros(256 * len(spots) + 1, dtype=bool)
        for corner in 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j:
            self._table[self._slots(owners, spots + corner * self._cells[owners] * SLACK / _CELL)] = True

    def _slots(self, owners: NDArray[Any], spots: NDArray[Any]) -> NDArray[Any]:
        spots = spots / self._cells[owners]
        with np.errstate(invalid="ignore"):  # A spot too far off to be an integer may fall in any slot.
            x, y = np.floor(spots.real).astype(np.int64), np.floor(spots.imag).astype(np.int64)
        slots: NDArray[Any] = (x * 73_856_093 + y * 19_349_663 + owners * 83_492_791) % len(self._table)
        return slots

    def copies(self, part: Sheet) -> Iterator[tuple[Sheet, list[Piece]]]:
        """The sheets that may hold the part, each with the calls that draw a copy of it."""
        for owner, poses in groupby(self._poses(part), key=itemgetter(0)):
            if (sheet := self._sheets[owner]).may_call(part):
                calls = (
                    sheet.options.get(part.name, {}).get(m) or sheet.call(part, m) for m in _masks(sheet, part, poses)
                )
                yield sheet, list(filter(None, calls))

    def _poses(self, part: Sheet) -> Iterator[Pose]:
        handles = list(_handles(part.canvas))
        if not handles:
            return
        # The longest line is the most exact handle. Among centres, only near ones are sure to be listed.
        kind, own, start, end = min(
            handles,
            key=lambda h: (list(self._handles).index(h[0]), abs(h[3] - h[2]) * (1 if h[0] == "centres" else -1)),
        )
        if not self._handles[kind]:
            return
        owners, strokes, starts, ways = self._handles[kind]
        factors = ways / (end - start)
        others = [stroke for i, stroke in enumerate(part.canvas.strokes) if i != own]
        for probe in others[:: -max(1, len(others) // PROBES)]:
            spots = (probe.middle - start) * factors + starts + probe.reach * _ASIDE * abs(factors)
            kept = np.flatnonzero(self._table[self._slots(owners, spots)])
            owners, strokes, starts, factors = owners[kept], strokes[kept], starts[kept], factors[kept]
        shifts = starts - start * factors
        yield from zip(owners.tolist(), strokes.tolist(), factors.tolist(), shifts.tolist(), strict=True)


def _masks(sheet: Sheet, part: Sheet, poses: Iterable[Pose]) -> dict[int, None]:
    masks: dict[int, None] = {}
    seen: dict[tuple[int, int], int] = {}
    for _, stroke, factor, shift in poses:
        centre = (part.outline.centre * factor + shift) / (_CELL * sheet.canvas.tolerance)
        place = round(centre.real), round(centre.imag)
        if seen.get(place, 0) >> stroke & 1:  # A symmetric part fits the same strokes in several ways.
            continue
        if mask := sheet.canvas.find(part.canvas.strokes, factor, shift, SLACK):
            seen[place], masks[mask] = seen.get(place, 0) | mask, None
    return masks


def _handles(canvas: Canvas) -> Iterator[tuple[str, int, complex, complex]]:
    """Each handle's kind, the stroke where it starts, and its two ends."""
    least = SLACK * canvas.tolerance
    circles: dict[tuple[int, int], int] = {}
    for i, (start, end, radius, _) in enumerate(canvas.strokes):
        if radius:
            circles[round(start.real / least), round(start.imag / least)] = i
            yield "radius", i, start, start + radius
        elif abs(end - start) > least:
            yield "ends", i, start, end
            yield "ends", i, end, start
    centres = [canvas.strokes[i].start for i in circles.values()]
    for i, start, others in zip(circles.values(), centres, nearest(centres, CENTRES), strict=True):
        yield from (("centres", i, start, centres[j]) for j in others if abs(centres[j] - start) > 2 * least)
