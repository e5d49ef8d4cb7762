"""Splits a connected component of thin ink into shapes by following the pen, where that is reliable.

`trace` gives the component's `Stroke`s: centre lines that go smoothly on through junctions. A closed stroke, or *ring*,
is a shape by itself. Open strokes are one shape if one ends on another. Each shape is returned as a `Body`: its mask
and its lines. Jagged lines cannot be followed through junctions, and the caller then splits the component by the
regions that it encloses.

`width` is the pen's, in pixels. A *unit* is 1/128 of the picture's longer side, or one pixel if that is more.
"""

from __future__ import annotations

from itertools import chain

import numpy as np
from scipy import ndimage

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.parsing import masks
from upsynth_vision.parsing.crowding import refuse_crowd
from upsynth_vision.parsing.masks import Body, Mask
from upsynth_vision.parsing.skeleton import Stroke, trace

TAIL = 0.2
"""An open line shorter than this share of the outline that it touches is a tip of that outline."""
MARK = 20
"""In units. Lines that cross within this span are one mark, such as a cross."""
JAGGED = 0.092
"""In radians. Lines that stray further from their course, as a rule, give no clue where they go at a junction."""
CIRCLE_ERROR = 0.07
"""A ring that keeps within this share of its radius from a circle was not followed by accident."""
SPIKE, JAGGED_SPIKE = 7, 40
"""In units. A free end that is shorter may be an outline's spike, whose two sides ran together."""


def read_lines(ink: Mask, width: float, unit: float, *, hollow: bool) -> list[Body]:
    """Returns the bodies that the lines draw, or none if the ink is `hollow` and better read by its regions."""
    strokes = trace(ink, width)
    rings = [stroke for stroke in strokes if stroke.closed]
    longest_tip = TAIL * max((ring.length for ring in rings), default=0)
    open_strokes = [
        stroke for stroke in strokes if not stroke.closed and (stroke.length > longest_tip or not stroke.free_end)
    ]
    if hollow and strokes and _prefers_regions(strokes, rings, open_strokes, width, unit):
        return []
    is_one_mark = open_strokes and max(ink.shape) < MARK * unit
    groups = [[ring] for ring in rings] + ([open_strokes] if is_one_mark else _joined(open_strokes))
    refuse_crowd(len(groups))
    return [_body(group, ink, width, alone=len(groups) == 1) for group in groups]


def _prefers_regions(
    strokes: list[Stroke], rings: list[Stroke], open_strokes: list[Stroke], width: float, unit: float
) -> bool:
    """Returns whether tracing may have gone wrong, or has found only one plain outline."""
    lines = [stroke.line if stroke.closed else np.append(stroke.line, stroke.line[::-1]) for stroke in strokes]
    jagged = is_jagged(lines, width)
    if open_strokes:
        return max(stroke.free_end for stroke in open_strokes) < (JAGGED_SPIKE if jagged else SPIKE) * unit
    is_plain_outline = len(rings) == 1 and not rings[0].crossings
    return is_plain_outline or (jagged and not any(map(_is_round, rings)))


def is_jagged(lines: list[Curve], width: float) -> bool:
    """Returns whether closed curves usually run in another direction at a fine scale than at a coarse one."""
    blur = max(1, width / 2)
    angles = [curves.angles_between_scales(curves.resample(line, 8 + len(line)), blur, 3 * blur) for line in lines]
    return float(np.median(np.concatenate(angles))) > JAGGED


def _is_round(ring: Stroke) -> bool:
    _, radius, error = curves.circle_fit(ring.line)
    return error < CIRCLE_ERROR * radius


def _joined(strokes: list[Stroke]) -> list[list[Stroke]]:
    """Returns the groups of strokes that branch from each other. Strokes that only cross stay apart."""
    groups: list[list[Stroke]] = []
    for stroke in strokes:
        touched = [
            group for group in groups if any(_ends_on(stroke, other) or _ends_on(other, stroke) for other in group)
        ]
        groups = [group for group in groups if group not in touched]
        groups.append([stroke, *chain.from_iterable(touched)])
    return groups


def _ends_on(branch: Stroke, trunk: Stroke) -> bool:
    return bool(set(branch.ends_at) & {*trunk.passes, *trunk.ends_at})


def _body(group: list[Stroke], ink: Mask, width: float, *, alone: bool) -> Body:
    """Returns the shape that some strokes draw. Unless it is `alone`, it takes only the ink along its own lines."""
    mask = ink
    if not alone:
        points = np.concatenate([stroke.line for stroke in group])
        off_line = np.ones_like(ink)
        off_line[points.imag.astype(int), points.real.astype(int)] = False
        mask = ink & (masks.depths(off_line) <= width / 2 + 0.6)
    junctions = [node for stroke in group for node in stroke.passes]
    closed = group[0].closed
    return Body(
        ndimage.binary_fill_holes(mask) if closed else mask,
        width,
        open=not closed,
        lines=tuple(stroke.line for stroke in sorted(group, key=lambda stroke: -stroke.length)),
        crossings=len(junctions) - len(set(junctions)),
    )
