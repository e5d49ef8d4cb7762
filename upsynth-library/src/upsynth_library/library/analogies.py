"""New drawings by analogy: if two drawings differ in one part, a third that has the first's may take the second's."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache, reduce
from operator import and_
from random import Random
from statistics import median
from typing import NamedTuple

from upsynth_library.canvas import Canvas, mask_of, members
from upsynth_library.library.cells import Cells, cell_for, cells_of, fills, halo_of, inside, size_of
from upsynth_library.solution import Solution
from upsynth_library.statements import Program, Statement, stroke_by_stroke, unit
from upsynth_library.strokes import Stroke

MOST_DRAWINGS = 2000
"""Of more, a random sample supplies the analogies."""
FINE = 500
"""Strokes of two drawings are the same if they agree to about this share of a drawing's size."""
SHARED = (1, 2, 4)
"""Two drawings are compared if they share so many random strokes."""

Strokes = frozenset[int]


class Change(NamedTuple):
    """What turns one drawing into another: the strokes that go and come, and the drawings that it might suit."""

    old: Strokes
    new: Strokes
    hosts: list[int]


class Analogies:
    def __init__(self, solution: Solution, tolerance: float | None) -> None:
        programs = {each: solution.programs[name] for name, each in solution.drawings.items() if each}
        drawings = Random(0).sample(list(programs), min(len(programs), MOST_DRAWINGS))
        self._library, self._programs = solution.library, [programs[each] for each in drawings]
        self._canvases = [Canvas.of(each, tolerance) for each in drawings]
        grain, numbers = median([*map(size_of, drawings)] or [1.0]) / FINE, dict[tuple[int, ...], int]()
        self._numbers = [[numbers.setdefault(_key(each, grain), len(numbers)) for each in own] for own in drawings]
        self._strokes: dict[int, Stroke] = {}
        self._holders = [0] * len(numbers)
        for i, own in enumerate(drawings):
            for number, stroke in zip(self._numbers[i], own, strict=True):
                self._strokes[number] = stroke
                self._holders[number] |= 1 << i
        self._sides = list(map(cell_for, drawings))
        self._sets = list(map(frozenset, self._numbers))
        self._known, self._listed = set(self._sets), lru_cache(4096)(lambda mask: list(members(mask)))
        self._change, self._applied = lru_cache(50_000)(self._compare), lru_cache(50_000)(self._apply)

    def attempt(self, rng: Random, together: bool) -> Program | None:
        """A new drawing, if a random choice of three allows one.

        With `together`, each stroke that comes must be in some drawing with each that stays.
        """
        if not self._sets:
            return None
        first = rng.randrange(len(self._sets))
        second = rng.choice(self._listed(self._having(rng.choices(self._numbers[first], k=rng.choice(SHARED)))))
        old, new, hosts = self._change(first, second)
        if not hosts:
            return None
        host = rng.choice(hosts)
        if together:
            coming, staying = ({self._holders[each] for each in own} for own in (new, self._sets[host] - old))
            if not all(a & b for a in coming for b in staying):
                return None
        return self._applied(first, second, host)

    def _having(self, strokes: Iterable[int]) -> int:
        return reduce(and_, (self._holders[each] for each in strokes), (1 << len(self._sets)) - 1)

    def _cells(self, strokes: Iterable[int], drawing: int) -> Cells:
        return cells_of(map(self._strokes.__getitem__, strokes), self._sides[drawing])

    def _untouched(self, strokes: Strokes, changed: Strokes, drawing: int) -> Strokes:
        halo = halo_of(map(self._strokes.__getitem__, changed), self._sides[drawing])
        return frozenset(each for each in strokes if halo.isdisjoint(self._cells([each], drawing)))

    def _compare(self, first: int, second: int) -> Change:
        """A host has the part that goes, and every stroke that either part touches."""
        before, after = self._sets[first], self._sets[second]
        old, new = before - after, after - before
        if not new or not (hosts := self._having(old) & ~(1 << first | 1 << second)):
            return Change(old, new, [])
        near = before - old - self._untouched(before - old, old | new, second)
        return Change(old, new, self._listed(hosts & self._having(near)) if old or near else [])

    def _apply(self, first: int, second: int, host: int) -> Program | None:
        """Neither part may touch the host's other strokes, and what was enclosed must stay so."""
        old, new, _ = self._change(first, second)
        kept, shared = self._sets[host] - old, self._sets[second] - new
        if (
            kept | new in self._known
            or kept <= shared
            or self._untouched(kept - shared, old | new, second) != kept - shared
        ):
            return None
        gone, come, other = (self._cells(each, second) for each in (old, new, kept - shared))
        if old and inside(other, come) != inside(other, gone):
            return None
        if fills(come, self._cells(kept, second)) != fills(come, self._cells(shared, second)):
            return None
        ours, theirs = self._lines(host, kept), self._lines(second, new)
        return ours and theirs and (*ours, *theirs)

    def _lines(self, drawing: int, strokes: Strokes) -> Program | None:
        """The lines of its program, or of their parts, that draw these strokes. None if that cuts a loop short."""
        canvas, shapes, lines = self._canvases[drawing], self._library.shapes, list[Statement]()
        left = wanted = mask_of(i for i, each in enumerate(self._numbers[drawing]) if each in strokes)
        pending = list(self._programs[drawing])
        for line in pending:
            if not (piece := canvas.piece(line, shapes)) or not piece.mask & wanted:
                continue
            if not piece.mask & ~wanted:
                lines.append(line)
                left &= ~piece.mask
                continue
            counts = {(canvas.find(unit(line, shapes), *pose) & wanted).bit_count() for pose in line.poses()}
            if len(counts) > 1 and line.copies > 2:
                return None
            pending += [each.inside(line) for each in self._library.bodies.get(line.draw, ())]
        return (*lines, *stroke_by_stroke(tuple(canvas.part(left))))


def _key(stroke: Stroke, grain: float) -> tuple[int, ...]:
    """The odd offset keeps round numbers off the edges."""
    points = stroke.start, stroke.end, complex(stroke.radius), *stroke.controls
    return tuple(round(part / grain + 0.37) for point in points for part in (point.real, point.imag))
