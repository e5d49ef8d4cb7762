"""Reads a component as the lines that a pen drew, where that is clearer than the regions between them."""

from __future__ import annotations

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
    """The bodies that the lines draw. There are none if a `hollow` component is better read by its regions."""
    strokes = trace(ink, width)
    rings = [stroke for stroke in strokes if stroke.closed]
    least = TAIL * max((ring.length for ring in rings), default=0)
    loose = [stroke for stroke in strokes if not stroke.closed and (stroke.length > least or not stroke.loose)]
    if hollow and strokes:
        lines = [stroke.line if stroke.closed else np.append(stroke.line, stroke.line[::-1]) for stroke in strokes]
        jagged, longest = is_jagged(lines, width), max((stroke.loose for stroke in loose), default=0)
        if loose and longest < (JAGGED_SPIKE if jagged else SPIKE) * unit:
            return []
        jagged = jagged and not any(map(_is_round, rings))
        if not loose and (jagged or sum(1 + ring.crossings for ring in rings) == 1):
            return []
    groups = [[ring] for ring in rings] + ([loose] if loose and max(ink.shape) < MARK * unit else _joined(loose))
    refuse_crowd(len(groups))
    return [_body(group, ink, width, alone=len(groups) == 1) for group in groups]


def is_jagged(lines: list[Curve], width: float) -> bool:
    blur = max(1, width / 2)
    strays = [curves.strays(curves.resample(line, 8 + len(line)), blur, 3 * blur) for line in lines]
    return float(np.median(np.concatenate(strays))) > JAGGED


def _is_round(ring: Stroke) -> bool:
    _, radius, error = curves.circle_fit(ring.line)
    return error < CIRCLE_ERROR * radius


def _joined(strokes: list[Stroke]) -> list[list[Stroke]]:
    """A line that ends on another is a branch of it. Lines that only cross stay apart."""
    groups: list[list[Stroke]] = []
    for stroke in strokes:
        near = [
            group for group in groups if any(_branches(stroke, other) or _branches(other, stroke) for other in group)
        ]
        groups = [group for group in groups if group not in near] + [[stroke, *(s for group in near for s in group)]]
    return groups


def _branches(branch: Stroke, trunk: Stroke) -> bool:
    return bool(set(branch.stops) & {*trunk.meets, *trunk.stops})


def _body(group: list[Stroke], ink: Mask, width: float, *, alone: bool) -> Body:
    mask = ink
    if not alone:
        points = np.concatenate([stroke.line for stroke in group])
        away = np.ones_like(ink)
        away[points.imag.astype(int), points.real.astype(int)] = False
        mask = ink & (masks.depths(away) <= width / 2 + 0.6)
    meets = [node for stroke in group for node in stroke.meets]
    closed = group[0].closed
    return Body(
        ndimage.binary_fill_holes(mask) if closed else mask,
        width,
        open=not closed,
        lines=tuple(stroke.line for stroke in sorted(group, key=lambda stroke: -stroke.length)),
        crossings=len(meets) - len(set(meets)),
    )
