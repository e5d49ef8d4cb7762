"""Polylines: joining strokes into them, simplifying them, and measuring distances to them.

A stroke is a line, a circle or a cubic curve. A polyline is an array of its vertices, which are complex numbers.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from upsynth_library.geometry.neighbours import SpatialHash
from upsynth_library.geometry.strokes import Stroke, points_along

Points = NDArray[np.complex128]
Floats = NDArray[np.float64]

_CURVE_POINTS = 33
"""The vertices of the polyline that stands for a curve or a circle."""
_PAIRS_AT_ONCE = 1_000_000
"""Distances are computed for this many pairs of a point and a segment at a time, which bounds the memory."""


def vertices_of(stroke: Stroke) -> list[complex]:
    """Returns a polyline that follows the stroke."""
    return points_along(stroke, _CURVE_POINTS).tolist() if stroke.radius or stroke.controls else list(stroke[:2])


def join_strokes(strokes: Sequence[Stroke], tolerance: float, look_ahead: float) -> list[tuple[list[int], bool]]:
    """Joins strokes whose ends meet into paths. Returns the ends by which each path enters them, and if it is closed.

    End 2i is the start of stroke i and end 2i + 1 is its end, so `end ^ 1` is the same stroke's other end. Where more
    than two ends meet, those that continue each other most straightly over the distance `look_ahead` are joined. A
    circle or a dot is a path by itself.
    """
    points = [point for stroke in strokes for point in stroke[:2]]
    joinable = [end for end in range(len(points)) if abs(points[end] - points[end ^ 1]) > tolerance]
    joined_to: dict[int, int] = {}
    fork_ends: list[int] = []
    for meeting in _clusters(points, joinable, tolerance):
        if len(meeting) == 2:
            joined_to[meeting[0]], joined_to[meeting[1]] = meeting[1], meeting[0]
        elif len(meeting) > 2:
            fork_ends += meeting
    _join_at_forks(points, fork_ends, joined_to, look_ahead)
    paths, visited = [], set[int]()
    free_ends_first = sorted(range(len(points)), key=lambda end: end in joined_to)  # An open path starts at one.
    for entry in free_ends_first:
        if entry // 2 not in visited:
            path = list(_walk(entry, joined_to))
            paths.append((path, entry in joined_to))
            visited.update(end // 2 for end in path)
    return paths


def _walk(entry: int, joined_to: Mapping[int, int]) -> Iterator[int]:
    """Yields the end by which a path enters each stroke, from `entry` until the path stops or comes back there."""
    yield entry
    end = entry
    while (end := joined_to.get(end ^ 1, entry)) != entry:
        yield end


def _join_at_forks(points: Sequence[complex], ends: list[int], joined_to: dict[int, int], look_ahead: float) -> None:
    """Adds to `joined_to` pairs of the `ends` that leave one junction in opposite directions, straightest first."""

    def heading(entry: int) -> complex:
        """Returns the step that the path takes from this end: of the length `look_ahead`, unless it stops sooner."""
        for end in _walk(entry, joined_to):
            if abs(step := points[end ^ 1] - points[entry]) >= look_ahead:
                return step / abs(step) * look_ahead
        return step

    # Paths that cross on a grid may share a few steps. Forks that near are one junction, and the shared stub is left.
    stub_length = look_ahead / 3
    for junction in _clusters(points, ends, stub_length):
        headings = {end: step for end in junction if abs(step := heading(end)) > stub_length}
        for a, b in sorted(combinations(headings, 2), key=lambda pair: -abs(headings[pair[0]] - headings[pair[1]])):
            if a not in joined_to and b not in joined_to:
                joined_to[a], joined_to[b] = b, a


def _clusters(points: Sequence[complex], indices: list[int], radius: float) -> list[list[int]]:
    """Groups the indices by the first of them whose point is within `radius`."""
    index, clusters = SpatialHash(((points[i], i) for i in indices), radius), dict[int, list[int]]()
    for i in indices:
        first = next(other for other in index.near(points[i]) if abs(points[other] - points[i]) <= radius)
        clusters.setdefault(first, []).append(i)
    return list(clusters.values())


def douglas_peucker(polyline: Points) -> Iterator[tuple[list[int], float]]:
    """Yields ever finer simplifications: the indices of the vertices kept, and the greatest distance of the others."""
    kept, distances = [0, len(polyline) - 1], np.zeros(len(polyline))
    changed = [(kept[0], kept[1])]
    while True:
        for first, last in changed:
            if last - first > 1:
                chord = polyline[first : first + 1], polyline[last : last + 1]
                distances[first + 1 : last] = nearest_segments(polyline[first + 1 : last], *chord)[0]
        farthest = int(distances.argmax())
        yield kept, float(distances[farthest])
        if not distances[farthest]:
            return
        distances[farthest], kept = 0.0, sorted([*kept, farthest])
        position = kept.index(farthest)
        changed = [(kept[position - 1], farthest), (farthest, kept[position + 1])]


def resampled(polyline: Points, count: int) -> Points:
    """Returns the middles of `count` pieces of equal length."""
    lengths = np.concatenate([[0.0], np.cumsum(abs(np.diff(polyline)) + 1e-100)])  # No slope may overflow.
    return np.asarray(np.interp((np.arange(count) + 0.5) / count * lengths[-1], lengths, polyline))


def nearest_segments(points: Points, starts: Points, ends: Points) -> tuple[Floats, NDArray[np.intp]]:
    """Returns each point's distance to the nearest of the segments, and that segment's index."""
    chords = ends - starts
    inverse_chords = chords.conj() / np.maximum(abs(chords) ** 2, 1e-300)  # It is 0 for a segment of no length.
    distances, indices = np.empty(len(points)), np.empty(len(points), dtype=np.intp)
    batch_size = 1 + _PAIRS_AT_ONCE // len(starts)
    for first in range(0, len(points), batch_size):
        batch = slice(first, first + batch_size)
        offsets = points[batch, None] - starts
        share_along = np.minimum(np.maximum((offsets * inverse_chords).real, 0), 1)
        all_distances = abs(offsets - share_along * chords)
        distances[batch], indices[batch] = all_distances.min(axis=1), all_distances.argmin(axis=1)
    return distances, indices


def segments_of(polylines: Sequence[Sequence[complex] | Points]) -> tuple[Points, Points, NDArray[np.intp]]:
    """Returns the start and the end of every segment, and the index of its polyline."""
    starts, ends = np.concatenate([line[:-1] for line in polylines]), np.concatenate([line[1:] for line in polylines])
    return starts, ends, np.repeat(np.arange(len(polylines)), [len(line) - 1 for line in polylines])
