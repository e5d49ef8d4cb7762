"""Polylines: joining strokes into them, simplifying them, and measuring distances to them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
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
    return points_along(stroke, _CURVE_POINTS).tolist() if stroke.radius or stroke.controls else list(stroke[:2])


def join_strokes(strokes: Sequence[Stroke], tolerance: float, look_ahead: float) -> list[tuple[list[int], bool]]:
    """Joins strokes whose ends meet into paths. Returns the ends by which each path enters them, and if it is closed.

    End 2i is the start of stroke i, and end 2i + 1 is its end. Where more than two ends meet, those that continue each
    other most straightly over the distance `look_ahead` are joined. A circle or a dot is a path by itself.
    """
    ends = [point for stroke in strokes for point in stroke[:2]]
    meetings = _clusters(ends, [i for i in range(len(ends)) if abs(ends[i] - ends[i ^ 1]) > tolerance], tolerance)
    partner = {end: other for meeting in meetings if len(meeting) == 2 for end, other in (meeting, meeting[::-1])}

    def walk(entry: int) -> Iterator[int]:
        end: int | None = entry
        while end is not None:
            yield end
            end = None if (following := partner.get(end ^ 1)) == entry else following

    def heading(entry: int) -> complex:
        for end in walk(entry):
            if abs(step := ends[end ^ 1] - ends[entry]) >= look_ahead:
                return step / abs(step) * look_ahead
        return step

    # Paths that cross on a grid may share a few steps. Forks that near are one junction, and the shared stub is left.
    stub_length = look_ahead / 3
    for junction in _clusters(ends, [end for meeting in meetings if len(meeting) > 2 for end in meeting], stub_length):
        headings = {end: step for end in junction if abs(step := heading(end)) > stub_length}
        for a, b in sorted(combinations(headings, 2), key=lambda pair: -abs(headings[pair[0]] - headings[pair[1]])):
            if a not in partner and b not in partner:
                partner[a], partner[b] = b, a
    paths, visited = [], set[int]()
    for entry in sorted(range(len(ends)), key=partner.__contains__):  # An open path must be entered at a free end.
        if entry // 2 not in visited:
            paths.append((path := list(walk(entry)), entry in partner))
            visited.update(end // 2 for end in path)
    return paths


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
    chords, step = ends - starts, 1 + _PAIRS_AT_ONCE // len(starts)
    projectors = chords.conj() / np.maximum(abs(chords) ** 2, 1e-300)
    distances, indices = np.empty(len(points)), np.empty(len(points), dtype=np.intp)
    for first in range(0, len(points), step):
        offsets = points[first : first + step, None] - starts
        to_each = abs(offsets - np.minimum(np.maximum((offsets * projectors).real, 0), 1) * chords)
        distances[first : first + step], indices[first : first + step] = to_each.min(axis=1), to_each.argmin(axis=1)
    return distances, indices


def segments_of(polylines: Sequence[Sequence[complex] | Points]) -> tuple[Points, Points, NDArray[np.intp]]:
    """Returns the start and the end of every segment, and the index of its polyline."""
    starts, ends = np.concatenate([line[:-1] for line in polylines]), np.concatenate([line[1:] for line in polylines])
    return starts, ends, np.repeat(np.arange(len(polylines)), [len(line) - 1 for line in polylines])
