"""From pixels to figures: one closed curve for each shape."""

from __future__ import annotations

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.parsing import masks
from upsynth_vision.parsing.blots import split
from upsynth_vision.parsing.crowding import refuse_crowd
from upsynth_vision.parsing.ink import find_ink
from upsynth_vision.parsing.masks import Body


@frozen(eq=False)
class Figure:
    """`curve` follows the middle of the stroke, about `centre`. The body's mask has its top left at `corner`.

    Figures with one `blot` are joined by ink. Detail finer than `grain` pixels may be an accident of drawing.
    """

    centre: complex
    curve: Curve
    radius: float
    body: Body
    corner: complex
    blot: int
    grain: float


def find_figures(pixels: NDArray[np.uint8], unit: float) -> list[Figure]:
    """The figures among RGB pixels. `unit` grows with the picture's size."""
    labels, _ = ndimage.label(np.pad(find_ink(pixels), 1), masks.DIAGONALS)
    colours = np.pad(pixels, ((1, 1), (1, 1), (0, 0)), "edge")
    boxes = {
        blot: np.s_[rows.start - 1 : rows.stop + 1, columns.start - 1 : columns.stop + 1]
        for blot, (rows, columns) in enumerate(ndimage.find_objects(labels), 1)
        if max(rows.stop - rows.start, columns.stop - columns.start) >= max(3, unit)  # Anything smaller is dust.
    }
    refuse_crowd(len(boxes))
    figures: list[Figure] = []
    for blot, box in boxes.items():
        bodies = split(labels[box] == blot, colours[box], unit)
        refuse_crowd(len(figures) + len(bodies))
        figures += [_trace(body, complex(box[1].start - 1, box[0].start - 1), blot, unit) for body in bodies]
    return figures


def _trace(body: Body, corner: complex, blot: int, unit: float) -> Figure:
    edge, width = masks.edge(body.mask), max(1, body.stroke)
    inward = curves.normals(curves.smooth(edge, 0.6 * width))
    curve = curves.resample(curves.smooth(edge + inward * body.stroke / 2, 0.5 * width), len(edge))
    if body.crossings and len(body.lines) == 1:  # The outer edge would miss a loop on the inside.
        line = np.append(body.lines[0], body.lines[0][::-1]) if body.open else body.lines[0]
        curve = curves.smooth(curves.resample(line, 2 * len(line)), width)
    centre = complex(curve.mean()) if body.open else curves.centroid(edge)
    grain = min(width, unit) if body.stroke else unit
    return Figure(centre + corner, curve - centre, curves.radius(curve - centre), body, corner, blot, grain)
