"""From pixels to contours: one closed curve for each shape."""

from __future__ import annotations

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.parsing import masks
from upsynth_vision.parsing.components import split
from upsynth_vision.parsing.crowding import refuse_crowd
from upsynth_vision.parsing.ink import find_ink
from upsynth_vision.parsing.masks import Body


@frozen(eq=False)
class Contour:
    """`curve` follows the middle of the stroke, about `centre`. The body's mask has its top left at `corner`.

    Contours with one `component` are joined by ink. Detail finer than `grain` pixels may be an accident of drawing.
    """

    centre: complex
    curve: Curve
    radius: float
    body: Body
    corner: complex
    component: int
    grain: float


def find_contours(pixels: NDArray[np.uint8], unit: float) -> list[Contour]:
    """The contours among RGB pixels. `unit` grows with the picture's size."""
    labels, _ = ndimage.label(np.pad(find_ink(pixels), 1), masks.DIAGONALS)
    colours = np.pad(pixels, ((1, 1), (1, 1), (0, 0)), "edge")
    boxes = {
        component: np.s_[rows.start - 1 : rows.stop + 1, columns.start - 1 : columns.stop + 1]
        for component, (rows, columns) in enumerate(ndimage.find_objects(labels), 1)
        if max(rows.stop - rows.start, columns.stop - columns.start) >= max(3, unit)  # Anything smaller is dust.
    }
    refuse_crowd(len(boxes))
    contours: list[Contour] = []
    for component, box in boxes.items():
        bodies = split(labels[box] == component, colours[box], unit)
        refuse_crowd(len(contours) + len(bodies))
        contours += [_trace(body, complex(box[1].start - 1, box[0].start - 1), component, unit) for body in bodies]
    return contours


def _trace(body: Body, corner: complex, component: int, unit: float) -> Contour:
    edge, width = masks.edge(body.mask), max(1, body.stroke)
    inward = curves.normals(curves.smooth(edge, 0.6 * width))
    curve = curves.resample(curves.smooth(edge + inward * body.stroke / 2, 0.5 * width), len(edge))
    if body.crossings and len(body.lines) == 1:  # The outer edge would miss a loop on the inside.
        line = np.append(body.lines[0], body.lines[0][::-1]) if body.open else body.lines[0]
        curve = curves.smooth(curves.resample(line, 2 * len(line)), width)
    centre = complex(curve.mean()) if body.open else curves.centroid(edge)
    grain = min(width, unit) if body.stroke else unit
    return Contour(centre + corner, curve - centre, curves.radius(curve - centre), body, corner, component, grain)
