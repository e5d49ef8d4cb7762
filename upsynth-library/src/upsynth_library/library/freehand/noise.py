"""The graded noise model: the farther a pen stroke is from the ink that a program draws, the more bits it costs.

A pen stroke's error is its symmetric chamfer distance: the root mean square of the distances from it to the drawn ink,
and from the drawn ink that is nearest to it back to the stroke. Each of its segments pays for that error under the
cheaper of two Gaussians, a narrow one for strokes that are drawn exactly and a wide one whose deviation is learned.

This domain measures a description in lines of program, and reports those as its bits. So every cost here is in nats
divided by `nats_per_line`. Points are complex numbers, in units of the `size` that `pen_drawing` returns, which is
about twice the extent of the drawing's largest stroke.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from upsynth_library.geometry.polylines import Floats, Points, nearest_segments, segments_of, vertices_of
from upsynth_library.geometry.strokes import Drawing, Stroke
from upsynth_library.language.statements import Library, Program, run
from upsynth_library.library.freehand.parameters import PARAMETERS
from upsynth_library.library.freehand.pen_strokes import pen_drawing

_ALONG = (np.arange(4) + 0.5) / 4
"""The fractions of its length at which each segment is sampled."""


class ShakyInk(tuple[Stroke, ...]):
    """A program's output: strokes, and the tolerance with which a hand draws them.

    `name_bits` is the cost of naming the library's parts that the program calls. The input prior charges it.
    """

    tolerance: float
    name_bits: float


def shaky_ink(program: Program, library: Library, tolerance: float, call_counts: Sequence[int]) -> ShakyInk:
    """Runs a program. `call_counts` has how often each of `library.shapes` is called in all the data."""
    ink, counts = ShakyInk(run(program, library.shapes)), dict(zip(library.shapes, call_counts, strict=True))
    ink.tolerance = tolerance
    ink.name_bits = sum(name_bits(counts[line.draw], sum(call_counts)) for line in program if line.draw in counts)
    return ink


def name_bits(calls: int, all_calls: int) -> float:
    """Returns what it costs to name a part that gets this share of the calls."""
    return math.log(all_calls / calls) / PARAMETERS.nats_per_line


def graded_noise(observed: Drawing, output: ShakyInk) -> float:
    """Returns the cost of a drawing's pen strokes, given the ink that its program draws."""
    if not observed or not output:
        return math.inf if observed or output else 0.0
    strokes, size = pen_drawing(observed)
    errors = squared_errors(strokes, [np.array(vertices_of(stroke)) / size for stroke in output])
    return float(segment_bits(errors, output.tolerance) @ [len(stroke) - 1 for stroke in strokes])


def segment_bits(squared_error: Floats, tolerance: float) -> Floats:
    """Returns what one segment of a pen stroke costs, given the stroke's squared error."""
    narrow = squared_error / (2 * PARAMETERS.precision**2)
    wide = squared_error / (2 * tolerance**2) + math.log(tolerance / PARAMETERS.precision)
    return np.minimum(narrow, wide) / PARAMETERS.nats_per_line


def fitted_tolerance(squared_error: Floats, segments: Floats, tolerance: float) -> float:
    """Returns the tolerance after one step of hard EM: the deviation of the errors that the wide Gaussian explains.

    `segments` has each stroke's number of segments. At a tolerance of `precision` both Gaussians are narrow,
    so the drawings count as exact, and the tolerance stays there.
    """
    is_wide = segment_bits(squared_error, tolerance) < segment_bits(squared_error, PARAMETERS.precision)
    if not is_wide.any():
        return PARAMETERS.precision
    return min(1.0, math.sqrt(np.average(squared_error[is_wide], weights=segments[is_wide])))


def squared_errors(observed: Sequence[Points], drawn: Sequence[Points]) -> Floats:
    """Returns the squared chamfer distance of each observed polyline."""
    starts, ends, owners = segments_of(observed)
    drawn_starts, drawn_ends, _ = segments_of(drawn)
    points, weights = _samples(starts, ends)
    drawn_points, drawn_weights = _samples(drawn_starts, drawn_ends)
    missed, _ = nearest_segments(points, drawn_starts, drawn_ends)
    strayed, nearest = nearest_segments(drawn_points, starts, ends)
    owners = np.concatenate([np.repeat(owners, len(_ALONG)), owners[nearest]])
    weights, distances = np.concatenate([weights, drawn_weights]), np.concatenate([missed, strayed])
    return np.asarray(np.bincount(owners, weights * distances**2) / np.bincount(owners, weights))


def _samples(starts: Points, ends: Points) -> tuple[Points, Floats]:
    """Returns points on the segments, each weighted by its segment's length. A dot counts as a very short segment."""
    points = starts[:, None] + (ends - starts)[:, None] * _ALONG
    return points.ravel(), np.repeat(abs(ends - starts) + PARAMETERS.precision, len(_ALONG))
