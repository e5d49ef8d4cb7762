"""Makes new drawings by analogy. If drawings A and B differ in one part, a *host* that has A's part may take B's.

For example, A is a plus in a circle, B is an arrow in a circle, and the host is a plus in a square. The result is an
arrow in a square. Strokes that are in the same place in different drawings get the same id, so a drawing is a set of
ids and a part is a set difference. A coarse raster checks that the new part touches and encloses what the old one did.
A set of drawings is a bit mask of their indices.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from operator import and_
from random import Random
from statistics import median
from typing import NamedTuple

from upsynth_library.geometry.bitsets import listed_members, mask_of
from upsynth_library.geometry.canvas import Canvas
from upsynth_library.geometry.raster import Cells, cell_size, cells_of, dilated_cells_of, enclosed, surrounds
from upsynth_library.geometry.strokes import Drawing, Stroke, longer_side
from upsynth_library.language.matches import match_statement
from upsynth_library.language.statements import Program, Statement, stroke_by_stroke, unit_strokes
from upsynth_library.solution import Solution

MAX_DRAWINGS = 2000
"""If there are more drawings, a random sample of this many supplies the analogies."""
RESOLUTION = 1 / 500
"""Strokes of two drawings are the same if they agree to about this share of a drawing's size."""
SHARED_STROKES = (1, 2, 4)
"""B is chosen among the drawings that have this many random strokes of A."""
_BIN_OFFSET = 0.37
"""An irregular number, which keeps round coordinates off the edges of the bins in which strokes are compared."""
_CACHED_EDITS = 50_000

StrokeIds = frozenset[int]
"""Equal strokes have one id, whichever drawing they are in."""


class Edit(NamedTuple):
    """What turns A into B, and the indices of the other drawings that it might suit."""

    removed: StrokeIds
    added: StrokeIds
    hosts: tuple[int, ...]


class Analogies:
    """The drawings of a learned model, indexed by their strokes."""

    def __init__(self, solution: Solution, tolerance: float | None) -> None:
        programs = {drawing: solution.programs[name] for name, drawing in solution.redrawn.items() if drawing}
        drawings = Random(0).sample(list(programs), min(len(programs), MAX_DRAWINGS))
        self._library, self._programs = solution.library, [programs[drawing] for drawing in drawings]
        self._canvases = [Canvas.of(drawing, tolerance) for drawing in drawings]
        self._cell_sizes = list(map(cell_size, drawings))
        self._ids = _stroke_ids(drawings)
        self._id_sets = list(map(frozenset, self._ids))
        self._observed = set(self._id_sets)
        self._strokes: dict[int, Stroke] = {}
        """A stroke for each id."""
        self._holders: defaultdict[int, int] = defaultdict(int)
        """For each id, the mask of the drawings that have it."""
        for i, drawing in enumerate(drawings):
            for stroke_id, stroke in zip(self._ids[i], drawing, strict=True):
                self._strokes[stroke_id] = stroke
                self._holders[stroke_id] |= 1 << i
        self._edit = lru_cache(_CACHED_EDITS)(self._find_edit)
        self._edited = lru_cache(_CACHED_EDITS)(self._apply_edit)

    def attempt(self, rng: Random, must_co_occur: bool) -> Program | None:
        """Returns a new drawing's program, if a random choice of A, B and a host allows one.

        With `must_co_occur`, each added stroke must occur in some drawing together with each stroke that stays.
        """
        if not self._ids:
            return None
        a = rng.randrange(len(self._ids))
        shared = rng.choices(self._ids[a], k=rng.choice(SHARED_STROKES))
        b = rng.choice(listed_members(self._having(shared)))
        removed, added, hosts = self._edit(a, b)
        if not hosts:
            return None
        host = rng.choice(hosts)
        if must_co_occur:
            added_holders = {self._holders[i] for i in added}
            kept_holders = {self._holders[i] for i in self._id_sets[host] - removed}
            if not all(one & other for one in added_holders for other in kept_holders):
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
        """Returns the edit from A to B. A host must have the part that is removed, and all that either part touches."""
        before, after = self._id_sets[a], self._id_sets[b]
        removed, added = before - after, after - before
        if not added or not (hosts := self._having(removed) & ~(1 << a | 1 << b)):
            return Edit(removed, added, ())
        touched = self._touching(before - removed, removed | added, b)
        return Edit(removed, added, listed_members(hosts & self._having(touched)) if removed or touched else ())

    def _apply_edit(self, a: int, b: int, host: int) -> Program | None:
        """Returns the program of the host with B's part in place of A's, or None if that is not new or does not fit."""
        removed, added, _ = self._edit(a, b)
        kept, rest_of_b = self._id_sets[host] - removed, self._id_sets[b] - added
        only_in_host = kept - rest_of_b
        if kept | added in self._observed or not only_in_host or self._touching(only_in_host, removed | added, b):
            return None

        def cells(ids: StrokeIds) -> Cells:
            return cells_of((self._strokes[i] for i in ids), self._cell_sizes[b])

        old_part, new_part, host_cells = cells(removed), cells(added), cells(only_in_host)
        if old_part and enclosed(host_cells, walls=new_part) != enclosed(host_cells, walls=old_part):
            return None
        if surrounds(cells(kept), new_part) != surrounds(cells(rest_of_b), new_part):
            return None
        kept_lines, added_lines = self._lines_for(host, kept), self._lines_for(b, added)
        return (*kept_lines, *added_lines) if kept_lines and added_lines else None

    def _lines_for(self, drawing: int, ids: StrokeIds) -> Program | None:
        """Returns the lines of a drawing's program, or of the subroutines that it calls, that draw just these strokes.

        Returns None if that would cut a row or a ring short, by taking more of some of its copies than of others.
        """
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


def _stroke_ids(drawings: Sequence[Drawing]) -> list[list[int]]:
    """Returns an id for each stroke of each drawing. Strokes whose numbers fall in the same bins share one."""
    if not drawings:
        return []
    step = RESOLUTION * median(map(longer_side, drawings))
    ids: dict[tuple[int, ...], int] = {}

    def id_of(stroke: Stroke) -> int:
        points = stroke.start, stroke.end, complex(stroke.radius), *stroke.controls
        bins = tuple(round(number / step + _BIN_OFFSET) for point in points for number in (point.real, point.imag))
        return ids.setdefault(bins, len(ids))

    return [list(map(id_of, drawing)) for drawing in drawings]
