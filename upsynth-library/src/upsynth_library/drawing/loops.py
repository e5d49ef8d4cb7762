"""Loop detection: finds rows and rings of congruent figures in a drawing, and writes each as one line with a loop.

A *figure* is the set of strokes that one line of a program draws, given as a `Match`: the line and a bit mask. A *run*
is a sequence of congruent figures in which one rotation or translation takes each to the next. Runs are grown from
pairs of neighbouring figures. Each chosen run becomes a loop, which is a figure too, so loops nest.

Points are complex numbers, and a `turn` is a rotation as a unit complex number. A figure's *tips* are the vectors from
its centre to its farthest points. They show how it is turned.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import pairwise
from operator import or_
from typing import NamedTuple

from upsynth_library.geometry.bitsets import mask_of
from upsynth_library.geometry.canvas import SLACK, Canvas
from upsynth_library.geometry.descriptors import Descriptor, Signature, describe, snapped
from upsynth_library.geometry.neighbours import SpatialHash, nearest_neighbours
from upsynth_library.geometry.strokes import degrees_of, turn_of
from upsynth_library.language.matches import Match, draws_all, match_statement
from upsynth_library.language.statements import MAX_LOOPS, Loop, Shapes

NEIGHBOURS = 5
"""A run may start from a figure and any of this many nearest copies."""
_UNITS_PER_TOLERANCE = 16
"""Positions are rounded to integers on this scale, so that the runs of equal layouts can be cached."""
_LIMIT = SLACK * _UNITS_PER_TOLERANCE
"""How far a figure may be from where a run predicts it, on that scale."""
_SWEEP = 1 - 0.0137j
"""Figures are sorted along this direction, which is tilted so that those of one column do not tie."""
_TURN_TOLERANCE = 0.01
"""A rotation this near 1, in radians, counts as none."""
_SPACING_STEP = 10 * _UNITS_PER_TOLERANCE
"""A run's spacing is rounded to this step, so that equal spacings tie."""

Layout = tuple[tuple[complex, ...], ...]
"""For each figure, its centre and then its descriptor's tips. The first centre is the origin."""
Member = tuple[int, complex]
"""A figure in a run: its index in the layout, and the tip that corresponds to those of the other members."""


class Run(NamedTuple):
    """Figures in order, each `spacing` from the last and multiplied by `turn`. A regular run is a row or a ring."""

    indices: tuple[int, ...]
    turn: complex
    spacing: int
    regular: bool


def _tightest_first(run: Run) -> tuple[int, ...]:
    """A sort key that puts rows and rings of three or more first, and then the runs whose figures are closest."""
    is_convincing = run.regular and len(run.indices) >= 3
    return not is_convincing, run.spacing, not run.regular, -len(run.indices)


def _longest_first(run: Run) -> tuple[int, ...]:
    return -len(run.indices), not run.regular, run.spacing


def find_loops(canvas: Canvas, matches: Sequence[Match], shapes: Shapes) -> list[Match]:
    """Returns loops over the matches, and loops over those loops. `shapes` has the strokes of each subroutine.

    The innermost loop may be the tightest run or the longest. Neither always gives the shorter program, so the second
    is tried on each group of figures that the first did not turn into a single line.
    """
    found: dict[int, Match] = {}
    innermost = _congruent_groups(canvas, matches)
    for priority in _tightest_first, _longest_first:
        groups = [group for group in innermost if reduce(or_, (match.mask for match in group)) not in found]
        while level := [loop for group in groups for loop in _covering_loops(canvas, group, shapes, priority)]:
            found |= {loop.mask: loop for loop in level if loop.mask not in found}
            groups = _congruent_groups(canvas, level)
    return list(found.values())


def _congruent_groups(canvas: Canvas, matches: Sequence[Match]) -> list[list[Match]]:
    """Returns the groups of two or more matches with the same signature and size, each from left to right."""
    if len(matches) < 2:
        return []
    descriptors = {match.mask: describe(canvas, match.mask) for match in matches}
    similar: dict[Signature, list[Match]] = {}
    for match in matches:
        if len(match.statement.loops) < MAX_LOOPS:
            similar.setdefault(descriptors[match.mask].signature, []).append(match)
    groups: list[list[Match]] = []
    for candidates in similar.values():
        group_size = None
        for match in sorted(candidates, key=lambda match: descriptors[match.mask].size):
            if group_size is None or descriptors[match.mask].size - group_size > 2 * canvas.tolerance:
                group_size = descriptors[match.mask].size
                groups.append([])
            groups[-1].append(match)

    def position(match: Match) -> float:
        return (descriptors[match.mask].centre * _SWEEP).real

    return [sorted(group, key=position) for group in groups if len(group) > 1]


def _covering_loops(
    canvas: Canvas, group: list[Match], shapes: Shapes, priority: Callable[[Run], tuple[int, ...]]
) -> Iterator[Match]:
    """Yields loops over a group of congruent figures, greedily in order of priority, and then over any that are left.

    A loop may overlap earlier ones in fewer than half of its figures.
    """
    descriptors = [describe(canvas, match.mask) for match in group]
    used = 0
    for run in sorted(_maximal_runs(_layout(descriptors, canvas.tolerance)), key=priority):
        mask = mask_of(run.indices)
        is_mostly_new = 2 * (used & mask).bit_count() < len(run.indices)
        if is_mostly_new and (loop := _fit_loop(canvas, [group[i] for i in run.indices], run.turn, shapes)):
            used |= mask
            yield loop
    leftovers = [match for i, match in enumerate(group) if not used >> i & 1]
    if used and len(leftovers) > 1:
        yield from _covering_loops(canvas, leftovers, shapes, priority)


def _fit_loop(canvas: Canvas, copies: Sequence[Match], turn: complex, shapes: Shapes) -> Match | None:
    """Returns a loop over the first copy that draws them all, preferring a round angle."""
    descriptors, times = [describe(canvas, copy.mask) for copy in copies], len(copies)
    centres, first = [descriptor.centre for descriptor in descriptors], copies[0].statement
    radius = abs(descriptors[0].tips[0])  # How far a point moves for each radian of error in the angle.
    if times > 2:
        radius += abs(centres[1] - centres[0])
    for angle in dict.fromkeys([snapped(degrees_of(turn), radius, canvas.tolerance), degrees_of(turn)]):
        factor = turn_of(angle)
        if angle and factor == 1:
            continue
        shift = sum(b - factor * a for a, b in pairwise(centres)) / (times - 1)
        loop = Loop(times, angle, shift / (1 - factor)) if angle else Loop(times, 0.0, shift)
        match = match_statement(canvas, first._replace(loops=(*first.loops, loop)), shapes)
        if draws_all(match, copies):
            return match
    return None


def _layout(descriptors: Sequence[Descriptor], tolerance: float) -> Layout:
    """Returns the figures' centres and tips, rounded, and relative to the first figure."""
    origin, scale = descriptors[0].centre, _UNITS_PER_TOLERANCE / tolerance
    return tuple(
        tuple([complex(round(z.real * scale), round(z.imag * scale)) for z in (centre - origin, *tips)])
        for _, centre, _, tips in descriptors
    )


@lru_cache(maxsize=2048)
def _maximal_runs(layout: Layout) -> tuple[Run, ...]:
    """Returns the runs that grow, in both directions, from a figure and one of its nearest neighbours."""
    centres = [figure[0] for figure in layout]
    index = SpatialHash(((centre + tip, (i, tip)) for i, (centre, *tips) in enumerate(layout) for tip in tips), _LIMIT)
    seen: set[tuple[int, int, int]] = set()  # The steps of earlier runs: two figures, and the turn in degrees.
    runs = []
    for first, second, turn in _seeds(layout):
        angle = round(degrees_of(turn)) % 360
        if (first[0], second[0], angle) in seen:
            continue
        run = [second, first]
        _extend(run, turn.conjugate(), centres, index)
        run.reverse()
        _extend(run, turn, centres, index)
        for (a, _), (b, _) in pairwise(run):
            seen.update(((a, b, angle), (b, a, -angle % 360)))
        runs.append(_summary(run if run[0][0] < run[-1][0] else run[::-1], centres))
    return tuple(runs)


def _seeds(layout: Layout) -> Iterator[tuple[Member, Member, complex]]:
    """Yields pairs of neighbouring figures, with each rotation that may take the first to the second."""
    # Each centre is nudged by its tip, so that among spokes about one centre the nearest are those turned least.
    near = nearest_neighbours([centre + tip * tip / (abs(tip) or 1) / 1000 for centre, tip, *_ in layout], NEIGHBOURS)
    for i, (centre, tip, *_) in enumerate(layout):
        for j in near[i]:
            if tip:
                turns = [(other_tip / tip, other_tip) for other_tip in layout[j][1:] if other_tip]
            else:  # A circle does not show how it has turned, so an equally long step to a third one must.
                step = layout[j][0] - centre
                next_steps = [layout[k][0] - layout[j][0] for k in near[j] if k != i and abs(step) > _LIMIT]
                turns = [(1 + 0j, tip)]
                turns += [(other / step, tip) for other in next_steps if abs(abs(other) - abs(step)) <= _LIMIT]
            yield from (((i, tip), (j, other_tip), turn / abs(turn)) for turn, other_tip in turns if turn)


def _extend(run: list[Member], turn: complex, centres: Sequence[complex], index: SpatialHash[Member]) -> None:
    """Appends figures to the run for as long as one stands where the last two predict."""
    taken = {i for i, _ in run}
    while True:
        (before, _), (last, tip) = run[-2:]
        centre, tip = centres[last] + (centres[last] - centres[before]) * turn, tip * turn
        for i, other_tip in index.near(centre + tip):
            if abs(centres[i] - centre) <= _LIMIT and abs(other_tip - tip) <= _LIMIT and i not in taken:
                run.append((i, other_tip))
                taken.add(i)
                break
        else:
            return


def _summary(run: list[Member], centres: Sequence[complex]) -> Run:
    """Returns the members as a `Run`, whose turn is fitted by least squares to their steps and their tips."""
    indices, tips = zip(*run, strict=True)
    steps = [centres[b] - centres[a] for a, b in pairwise(indices)]
    least_squares = sum([b * a.conjugate() for vectors in (steps, tips) for a, b in pairwise(vectors)])
    turn = least_squares / abs(least_squares) if least_squares else 1 + 0j
    is_row = abs(turn - 1) < _TURN_TOLERANCE
    is_ring = len(run) > 2 and abs(turn ** len(run) - 1) < _TURN_TOLERANCE
    return Run(indices, turn, round(abs(steps[0]) / _SPACING_STEP), is_row or is_ring)
