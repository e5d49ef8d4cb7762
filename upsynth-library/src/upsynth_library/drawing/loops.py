"""Finds loops: runs of congruent pieces in which one turn or one step takes each to the next."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import pairwise
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from upsynth_library.canvas import SLACK, Canvas, Grid, Piece
from upsynth_library.cover import cover
from upsynth_library.outlines import Outline, outline, snapped
from upsynth_library.prices import Prices
from upsynth_library.statements import MOST_LOOPS, Loop, Shapes, degrees_of, turn_of

NEIGHBOURS = 5
"""A loop is sought from each piece to this many of its nearest copies."""

_GRAIN = 16
"""Runs are sought in units of which this many make a tolerance."""

Layout = tuple[tuple[complex, ...], ...]
"""Each piece's centre and then its tips, in whole grains, with the first centre at the origin."""


class Run(NamedTuple):
    """Pieces in order, by their places in a group. `gap` is the distance from each to the next, in tolerances."""

    places: tuple[int, ...]
    turn: complex
    gap: int
    regular: bool
    """Whether it is a straight row or a whole ring."""
    mask: int


def _tightest(run: Run) -> Any:
    return not run.regular or len(run.places) < 3, run.gap, not run.regular, -len(run.places)


def _longest(run: Run) -> Any:
    return -len(run.places), not run.regular, run.gap


def with_loops(canvas: Canvas, prices: Prices) -> list[Piece]:
    """A short program of the extended grammar."""
    singles = canvas.singles()
    return folded(canvas, singles, loops_among(canvas, singles, {}), {}, prices)


def folded(
    canvas: Canvas, program: Sequence[Piece], loops: Sequence[Piece], shapes: Shapes, prices: Prices
) -> list[Piece]:
    """The program, shortened with `loops` and then with loops over whatever lines are still alike."""
    shorter = cover(canvas.everything, [*program, *loops], prices)
    while len(shorter) > 1 and (loops := loops_among(canvas, shorter, shapes)):
        program, shorter = shorter, cover(canvas.everything, [*shorter, *loops], prices)
        if prices.total(shorter) >= prices.total(program):
            return list(program)
    return shorter


def loops_among(canvas: Canvas, pieces: Sequence[Piece], shapes: Shapes) -> list[Piece]:
    """Loops over the pieces, and loops over those.

    Neither order of nesting is always shorter, so both are tried on a group that the first does not make one line.
    """
    if len(pieces) < 2:
        return []
    finder = _Finder(canvas, shapes)
    found: dict[int, Piece] = {}
    first = list(finder.groups(pieces))
    for rank in _tightest, _longest:
        groups = [group for group in first if reduce(or_, (piece.mask for piece in group)) not in found]
        while level := [loop for group in groups for loop in finder.partition(group, rank)]:
            found |= {loop.mask: loop for loop in level if loop.mask not in found}
            groups = list(finder.groups(level))
    return list(found.values())


class _Finder:
    def __init__(self, canvas: Canvas, shapes: Shapes) -> None:
        self._canvas, self._shapes = canvas, shapes
        self._outlines: dict[int, Outline] = {}
        self._runs: dict[tuple[int, ...], tuple[Run, ...]] = {}
        self._loops: dict[tuple[Piece, ...], Piece] = {}

    def groups(self, pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
        """The pieces that seem congruent, each group from left to right."""
        tolerance, outlines = self._canvas.tolerance, self._outlines
        alike: dict[Any, list[Piece]] = {}
        counts = [piece.mask.bit_count() for piece in pieces]
        alone = {count for count in set(counts) if counts.count(count) == 1}
        for piece, count in zip(pieces, counts, strict=True):
            if count not in alone and len(piece.statement.loops) < MOST_LOOPS:
                if piece.mask not in outlines:
                    outlines[piece.mask] = outline(self._canvas, piece.mask)
                alike.setdefault(outlines[piece.mask].signature, []).append(piece)
        for similar in alike.values():
            groups: list[list[Piece]] = []
            for piece in sorted(similar, key=lambda piece: outlines[piece.mask].size):
                if not groups or outlines[piece.mask].size - outlines[groups[-1][0].mask].size > 2 * tolerance:
                    groups.append([])
                groups[-1].append(piece)
            for group in groups:
                if len(group) > 1:
                    yield sorted(group, key=lambda piece: (outlines[piece.mask].centre * (1 - 0.0137j)).real)

    def partition(self, group: list[Piece], rank: Callable[[Run], Any]) -> Iterator[Piece]:
        """Loops that take in as much of the group as they can, best first."""
        while len(group) > 1:
            key = tuple(piece.mask for piece in group)
            if key not in self._runs:
                self._runs[key] = _runs(_layout([self._outlines[mask] for mask in key], self._canvas.tolerance))
            used = 0
            for run in sorted(self._runs[key], key=rank):
                if 2 * (used & run.mask).bit_count() < len(run.places):
                    pieces = tuple([group[i] for i in run.places])
                    if loop := self._loops.get(pieces) or self._loop(pieces, run.turn):
                        self._loops[pieces] = loop
                        used |= run.mask
                        yield loop
            group = [piece for i, piece in enumerate(group) if used and not used >> i & 1]

    def _loop(self, pieces: Sequence[Piece], turn: complex) -> Piece | None:
        outlines, times = [self._outlines[piece.mask] for piece in pieces], len(pieces)
        centres = [each.centre for each in outlines]
        lever = abs(outlines[0].tips[0]) + abs(centres[1] - centres[0]) * (times > 2)
        degrees = degrees_of(turn)
        ring = round(degrees * times / 360) * 360 / times
        close = abs(turn_of(ring) - turn) * lever <= SLACK * self._canvas.tolerance
        for rotate in dict.fromkeys([ring] * close + [snapped(degrees, lever, self._canvas.tolerance), degrees]):
            turn = turn_of(rotate)
            if rotate and turn == 1:
                continue
            shift = sum(b - turn * a for a, b in pairwise(centres)) / (times - 1)
            loop = Loop(times, rotate + 0.0, shift / (1 - turn) if rotate else shift)
            first = pieces[0].statement
            found = self._canvas.piece(first._replace(loops=(*first.loops, loop)), self._shapes)
            if found and not any(piece.mask & ~found.mask for piece in pieces):
                return found
        return None


def _layout(outlines: Sequence[Outline], tolerance: float) -> Layout:
    origin, scale = outlines[0].centre, _GRAIN / tolerance
    return tuple(
        tuple([complex(round(z.real * scale), round(z.imag * scale)) for z in (each.centre - origin, *each.tips)])
        for each in outlines
    )


@lru_cache(maxsize=2048)
def _runs(layout: Layout) -> tuple[Run, ...]:
    """Each longest run that starts from a piece and a near neighbour. A corpus has the same layouts many times."""
    centres, most = [each[0] for each in layout], SLACK * _GRAIN
    grid = Grid(((centre + tip, (i, tip)) for i, (centre, *tips) in enumerate(layout) for tip in tips), most)
    # Among pieces with one centre, such as spokes, the nearest are those that are turned least.
    near = nearest([centre + tip * tip / (abs(tip) or 1) / 1000 for centre, tip, *_ in layout], NEIGHBOURS)

    def extend(run: list[tuple[int, complex]], turn: complex) -> None:
        taken = {i for i, _ in run}
        while True:
            (before, _), (last, tip) = run[-2:]
            centre, tip = centres[last] + (centres[last] - centres[before]) * turn, tip * turn
            for found in grid.near(centre + tip):
                if abs(centres[found[0]] - centre) <= most >= abs(found[1] - tip) and found[0] not in taken:
                    run.append(found)
                    taken.add(found[0])
                    break
            else:
                return

    seen: set[tuple[int, int, int]] = set()
    runs = []
    for i, first in enumerate(layout):
        for j in near[i]:
            step, tip = centres[j] - centres[i], first[1]
            if tip:
                turns = [(other / tip, other) for other in layout[j][1:] if other]
            else:  # A circle does not show how it has turned, so a third one must.
                onward = [centres[k] - centres[j] for k in near[j] if k != i and abs(step) > most]
                turns = [(1 + 0j, tip), *((way / step, tip) for way in onward if abs(abs(way) - abs(step)) <= most)]
            for turn, other in turns:
                if not turn or (i, j, angle := round(degrees_of(turn)) % 360) in seen:
                    continue
                turn /= abs(turn)
                run = [(j, other), (i, tip)]
                extend(run, turn.conjugate())
                run.reverse()
                extend(run, turn)
                for (a, _), (b, _) in pairwise(run):
                    seen.update(((a, b, angle), (b, a, -angle % 360)))
                runs.append(_run(run if run[0][0] < run[-1][0] else run[::-1], centres))
    return tuple(runs)


def _run(run: list[tuple[int, complex]], centres: Sequence[complex]) -> Run:
    places, tips = zip(*run, strict=True)
    steps = [centres[b] - centres[a] for a, b in pairwise(places)]
    fit = sum([b * a.conjugate() for vectors in (steps, tips) for a, b in pairwise(vectors)])  # Least squares.
    turn = fit / abs(fit) if fit else 1 + 0j
    regular = abs(turn - 1) < 0.01 or (len(run) > 2 and abs(turn ** len(run) - 1) < 0.01)
    return Run(places, turn, round(abs(steps[0]) / _GRAIN / 10), regular, sum([1 << i for i in places]))


def nearest(points: Sequence[complex], most: int) -> list[list[int]]:
    """For each point, the places of up to `most` others that are nearest to it."""
    if len(points) <= most + 1:
        return [[j for j in range(len(points)) if j != i] for i in range(len(points))]
    array = np.array(points)
    distances = abs(array[:, None] - array)
    np.fill_diagonal(distances, np.inf)
    found: list[list[int]] = np.sort(np.argpartition(distances, most, axis=1)[:, :most], axis=1).tolist()
    return found
