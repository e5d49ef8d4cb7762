"""Makes new drawings by analogy. If drawings A and B differ in one part, a host that has A's part may take B's."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache, reduce
from operator import and_
from random import Random
from statistics import median
from typing import NamedTuple

from upsynth_library.geometry.bitsets import mask_of, members
from upsynth_library.geometry.canvas import Canvas
from upsynth_library.geometry.raster import cell_size, cells_of, dilated_cells_of, enclosed, surrounds
from upsynth_library.geometry.strokes import Stroke, longer_side
from upsynth_library.language.matches import match_statement
from upsynth_library.language.statements import Program, Statement, stroke_by_stroke, unit_strokes
from upsynth_library.solution import Solution

MAX_DRAWINGS = 2000
"""If there are more drawings, a random sample of this many supplies the analogies."""
RESOLUTION = 1 / 500
"""Strokes of two drawings are the same if they agree to about this share of a drawing's size."""
SHARED_STROKES = (1, 2, 4)
"""B is chosen among the drawings that have this many random strokes of A."""

StrokeIds = frozenset[int]
"""Equal strokes have one id, whichever drawing they are in."""


class Edit(NamedTuple):
    """What turns A into B, and the indices of the other drawings that it might suit."""

    removed: StrokeIds
    added: StrokeIds
    hosts: list[int]


class Analogies:
    def __init__(self, solution: Solution, tolerance: float | None) -> None:
        programs = {drawing: solution.programs[name] for name, drawing in solution.redrawn.items() if drawing}
        drawings = Random(0).sample(list(programs), min(len(programs), MAX_DRAWINGS))
        self._library, self._programs = solution.library, [programs[drawing] for drawing in drawings]
        self._canvases = [Canvas.of(drawing, tolerance) for drawing in drawings]
        self._cell_sizes = list(map(cell_size, drawings))
        step, ids = median([*map(longer_side, drawings)] or [1.0]) * RESOLUTION, dict[tuple[int, ...], int]()
        self._ids = [[ids.setdefault(_quantised(stroke, step), len(ids)) for stroke in drawing] for drawing in drawings]
        self._id_sets = list(map(frozenset, self._ids))
        self._observed = set(self._id_sets)
        self._strokes: dict[int, Stroke] = {}
        self._holders = [0] * len(ids)  # For each id, the mask of the drawings that have it.
        for i, drawing in enumerate(drawings):
            for stroke_id, stroke in zip(self._ids[i], drawing, strict=True):
                self._strokes[stroke_id] = stroke
                self._holders[stroke_id] |= 1 << i
        self._indices = lru_cache(4096)(lambda mask: list(members(mask)))
        self._edit, self._edited = lru_cache(50_000)(self._find_edit), lru_cache(50_000)(self._apply_edit)

    def attempt(self, rng: Random, must_co_occur: bool) -> Program | None:
        """Returns a new drawing's program, if a random choice of A, B and a host allows one.

        With `must_co_occur`, each added stroke must occur in some drawing together with each stroke that stays.
        """
        if not self._ids:
            return None
        a = rng.randrange(len(self._ids))
        b = rng.choice(self._indices(self._having(rng.choices(self._ids[a], k=rng.choice(SHARED_STROKES)))))
        removed, added, hosts = self._edit(a, b)
        if not hosts:
            return None
        host = rng.choice(hosts)
        if must_co_occur:
            coming, staying = ({self._holders[i] for i in ids} for ids in (added, self._id_sets[host] - removed))
            if not all(one & other for one in coming for other in staying):
                return None
        return self._edited(a, b, host)

    def _having(self, ids: Iterable[int]) -> int:
        """Returns the mask of the drawings that have all these strokes."""
        return reduce(and_, (self._holders[i] for i in ids), (1 << len(self._ids)) - 1)

    def _touching(self, ids: StrokeIds, others: StrokeIds, drawing: int) -> StrokeIds:
        """Returns those of `ids` that touch any of `others`, on the grid of a drawing."""
        side = self._cell_sizes[drawing]
        reach = dilated_cells_of(map(self._strokes.__getitem__, others), side)
        return frozenset(i for i in ids if not reach.isdisjoint(cells_of([self._strokes[i]], side)))

    def _find_edit(self, a: int, b: int) -> Edit:
        """A host must have the part that is removed, and every stroke that either part touches."""
        before, after = self._id_sets[a], self._id_sets[b]
        removed, added = before - after, after - before
        if not added or not (hosts := self._having(removed) & ~(1 << a | 1 << b)):
            return Edit(removed, added, [])
        touched = self._touching(before - removed, removed | added, b)
        return Edit(removed, added, self._indices(hosts & self._having(touched)) if removed or touched else [])

    def _apply_edit(self, a: int, b: int, host: int) -> Program | None:
        """Returns None if the result is not new, or if a part touches or newly encloses a stroke of the host's own."""
        removed, added, _ = self._edit(a, b)
        kept = self._id_sets[host] - removed
        hosts_own = kept - (rest_of_b := self._id_sets[b] - added)
        if kept | added in self._observed or not hosts_own or self._touching(hosts_own, removed | added, b):
            return None
        old, new, own, host_cells, b_cells = (
            cells_of(map(self._strokes.__getitem__, ids), self._cell_sizes[b])
            for ids in (removed, added, hosts_own, kept, rest_of_b)
        )
        if (old and enclosed(own, new) != enclosed(own, old)) or surrounds(host_cells, new) != surrounds(b_cells, new):
            return None
        kept_lines, added_lines = self._lines_for(host, kept), self._lines_for(b, added)
        return kept_lines and added_lines and (*kept_lines, *added_lines)

    def _lines_for(self, drawing: int, ids: StrokeIds) -> Program | None:
        """Returns the lines of a drawing's program, or of its parts, that draw these strokes; None if a loop is cut."""
        canvas, shapes, lines = self._canvases[drawing], self._library.shapes, list[Statement]()
        undrawn = wanted = mask_of(i for i, stroke_id in enumerate(self._ids[drawing]) if stroke_id in ids)
        pending = list(self._programs[drawing])
        for line in pending:
            if not (match := match_statement(canvas, line, shapes)) or not match.mask & wanted:
                continue
            if not match.mask & ~wanted:
                lines.append(line)
                undrawn &= ~match.mask
                continue
            per_copy = {(canvas.find(unit_strokes(line, shapes), *pose) & wanted).bit_count() for pose in line.poses()}
            if len(per_copy) > 1 and line.copies > 2:
                return None
            pending += self._library.inlined(line)
        return (*lines, *stroke_by_stroke(tuple(canvas.select(undrawn))))


def _quantised(stroke: Stroke, step: float) -> tuple[int, ...]:
    """The irregular offset keeps round coordinates off the edges of the bins."""
    points = stroke.start, stroke.end, complex(stroke.radius), *stroke.controls
    return tuple(round(coordinate / step + 0.37) for point in points for coordinate in (point.real, point.imag))
