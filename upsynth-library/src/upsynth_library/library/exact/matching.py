"""Finds every copy of many parts in many drawings at once, by alignment and hashing (Huttenlocher and Ullman, 1990).

A *part* is a set of strokes, and a copy may be moved, rotated and scaled. Points are complex numbers, so such a *pose*
is z -> factor * z + shift. A *basis* is a directed segment that fixes a pose: a stroke's chord, the segment between two
circles' centres, or a radius. One basis of a part is laid on every basis of its kind in the drawings. A few of the
part's other strokes, its *probes*, are then looked up in a hash table of where the drawings have strokes. That rules
out nearly all of the poses, and the rest are checked in full.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from upsynth_library.geometry.canvas import SLACK, Canvas
from upsynth_library.geometry.neighbours import nearest_neighbours
from upsynth_library.geometry.strokes import Drawing, Stroke
from upsynth_library.library.exact.parameters import PARAMETERS
from upsynth_library.library.exact.state import DrawingState, Part

_KINDS = _CHORD, _CENTRES, _RADIUS = range(3)
"""The kinds of basis, in order of preference."""
_CELL = 8 * SLACK
"""The side of a cell of the hash table, in tolerances."""
_CORNERS = np.array([[1 + 1j], [1 - 1j], [-1 + 1j], [-1 - 1j]]) * SLACK / _CELL
"""A stroke is entered in the cell of each corner of its margin of error, so a probe need read only one cell."""
_OFFSET = 0.618 + 0.371j
"""A stroke is hashed at its middle plus this multiple of its reach, so that concentric strokes differ."""
_SLOTS_PER_STROKE = 256
"""The table is this sparse, so that a wrong pose seldom passes a probe."""
_PRIMES = 73_856_093, 19_349_663, 83_492_791
"""The multipliers of the usual spatial hash (Teschner and others, 2003)."""


class Basis(NamedTuple):
    """A directed segment from `origin`, which belongs to the stroke with the index `stroke`."""

    kind: int
    stroke: int
    origin: complex
    vector: complex


class Patterns:
    """Parts prepared for matching, as arrays with an entry for each of `parts`.

    `kinds`, `origins` and `vectors` are their bases. Each of `probes` is a pair of arrays: one stroke's middle, and the
    offset at which it is hashed, both relative to the basis. A part that has no basis, such as a dot, is left out.
    """

    def __init__(self, parts: Iterable[Part]) -> None:
        self.parts: list[Part] = []
        rows = []
        for part in parts:
            if basis := min(_bases(part.canvas), key=_preference, default=None):
                probes = _probes(part.canvas.strokes, basis)
                middles = [(probe.middle - basis.origin) / basis.vector for probe in probes]
                reaches = [probe.reach / abs(basis.vector) for probe in probes]
                self.parts.append(part)
                rows.append((basis.kind, basis.origin, basis.vector, middles, reaches))
        self.kinds, self.origins, self.vectors, all_middles, all_reaches = _columns(rows, 5)
        self.probes = list(zip(all_middles.T, all_reaches.T * _OFFSET, strict=True))


def _probes(strokes: Drawing, basis: Basis) -> list[Stroke]:
    """Returns a fixed number of evenly spaced strokes other than the basis's, with repeats if there are too few."""
    others = [stroke for i, stroke in enumerate(strokes) if i != basis.stroke][::-1] or strokes
    spacing = max(1, len(others) // PARAMETERS.probes)
    return [others[k * spacing % len(others)] for k in range(PARAMETERS.probes)]


class Matcher:
    """The bases of some drawings, as arrays, and a hash table of their strokes. An *owner* is a drawing's index."""

    def __init__(self, drawings: Sequence[DrawingState]) -> None:
        self._drawings, canvases = drawings, [drawing.canvas for drawing in drawings]
        rows = [(i, *basis) for i, canvas in enumerate(canvases) for basis in _bases(canvas)]
        self._owners, kinds, _, self._origins, self._vectors = _columns(rows, 5)
        self._of_kind = [np.flatnonzero(kinds == kind) for kind in _KINDS]
        self._density = np.array([1 / (_CELL * canvas.tolerance) for canvas in canvases])  # Cells for each unit.
        owners = np.repeat(np.arange(len(canvases)), [len(canvas.strokes) for canvas in canvases])
        points = np.array([stroke.middle + stroke.reach * _OFFSET for canvas in canvases for stroke in canvas.strokes])
        self._table = np.zeros(1 << (_SLOTS_PER_STROKE * len(points)).bit_length(), dtype=bool)
        self._table[self._slots(owners, points * self._density[owners] + _CORNERS)] = True

    def copies(self, patterns: Patterns) -> Iterator[tuple[DrawingState, Part, list[int]]]:
        """Yields, for each part in turn, the drawings that may hold it, with the strokes of each copy as a bit mask."""
        if not len(self._owners):
            return
        batch_size = 1 + PARAMETERS.poses_per_batch // (1 + len(self._owners))
        for first in range(0, len(patterns.parts), batch_size):
            batch = self._poses(patterns, first, first + batch_size)
            for (index, owner), poses in groupby(batch, key=itemgetter(0, 1)):
                drawing, part = self._drawings[owner], patterns.parts[index]
                if drawing.may_call(part):
                    masks = (drawing.canvas.find(part.canvas.strokes, *pose[2:], SLACK) for pose in poses)
                    yield drawing, part, list(dict.fromkeys(filter(None, masks)))

    def _poses(self, patterns: Patterns, first: int, last: int) -> Iterator[tuple[int, int, complex, complex]]:
        """Returns (part, owner, factor, shift) for each pose of the parts `first:last` that passes every probe."""
        fitting = [self._of_kind[kind] for kind in patterns.kinds[first:last].tolist()]
        parts = np.repeat(np.arange(first, first + len(fitting)), list(map(len, fitting)))
        bases, density = np.concatenate(fitting), self._density[self._owners]
        origins, vectors = self._origins * density, self._vectors * density
        lengths = abs(vectors)
        for middles, offsets in patterns.probes:
            points = origins[bases] + middles[parts] * vectors[bases] + offsets[parts] * lengths[bases]
            passed = self._table[self._slots(self._owners[bases], points)]
            parts, bases = parts[passed], bases[passed]
        factors = self._vectors[bases] / patterns.vectors[parts]
        shifts = self._origins[bases] - patterns.origins[parts] * factors
        return zip(*(column.tolist() for column in (parts, self._owners[bases], factors, shifts)), strict=True)

    def _slots(self, owners: NDArray[Any], points: NDArray[Any]) -> NDArray[Any]:
        """Hashes points, measured in cells, together with the index of their drawing."""
        with np.errstate(invalid="ignore"):  # A point too far off to be an integer may fall in any slot.
            x, y = np.floor(points.real).astype(np.int64), np.floor(points.imag).astype(np.int64)
        hashes = x * _PRIMES[0] + y * _PRIMES[1] + owners * _PRIMES[2]
        slots: NDArray[Any] = hashes & (len(self._table) - 1)  # The table's size is a power of two.
        return slots


def _columns(rows: Sequence[tuple[Any, ...]], width: int) -> list[NDArray[Any]]:
    """Returns an array for each of the `width` columns, even if there are no rows."""
    return [np.array(column) for column in zip(*rows, strict=True)] or [np.zeros(0, dtype=int)] * width


def _preference(basis: Basis) -> tuple[int, float]:
    """Returns a key that sorts a part's best basis first.

    The longest chord is the most precise. Of two centres, only near ones are sure to be among a drawing's bases.
    """
    return basis.kind, abs(basis.vector) if basis.kind == _CENTRES else -abs(basis.vector)


def _bases(canvas: Canvas) -> Iterator[Basis]:
    """Yields each chord in both directions, each radius, and the segments from each centre to its nearest others."""
    shortest = SLACK * canvas.tolerance
    circles: dict[tuple[int, int], int] = {}  # One circle for each distinct centre.
    for i, (start, end, radius, _) in enumerate(canvas.strokes):
        if radius:
            circles[round(start.real / shortest), round(start.imag / shortest)] = i
            yield Basis(_RADIUS, i, start, complex(radius))
        elif abs(end - start) > shortest:
            yield Basis(_CHORD, i, start, end - start)
            yield Basis(_CHORD, i, end, start - end)
    centres = [canvas.strokes[i].start for i in circles.values()]
    neighbours = nearest_neighbours(centres, PARAMETERS.centre_neighbours)
    for i, centre, others in zip(circles.values(), centres, neighbours, strict=True):
        vectors = (centres[j] - centre for j in others)
        yield from (Basis(_CENTRES, i, centre, vector) for vector in vectors if abs(vector) > 2 * shortest)
