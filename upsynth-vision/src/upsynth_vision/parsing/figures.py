"""From ink to figures: one closed curve for each shape."""

from __future__ import annotations

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from scipy import ndimage
from skimage.measure import find_contours

from upsynth import InputError
from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.parsing.blots import Body, split
from upsynth_vision.parsing.ink import Mask

MOST_SHAPES = 32
OVERCROWDED = f"is overcrowded: it has more than the limit of {MOST_SHAPES} shapes"


@frozen(eq=False)
class Figure:
    """`curve` follows the middle of the stroke, about `centre`. `edge` follows the outside of the ink."""

    centre: complex
    curve: Curve
    edge: Curve
    body: Body
    corner: complex
    blot: int

    @property
    def radius(self) -> float:
        return curves.radius(self.curve)


def find_figures(ink: Mask) -> list[Figure]:
    labels, _ = ndimage.label(ink, np.ones((3, 3)))
    speck = max(3, max(ink.shape) / 200)
    figures: list[Figure] = []
    for blot, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        if max(rows.stop - rows.start, columns.stop - columns.start) < speck:
            continue
        corner = complex(columns.start - 1, rows.start - 1)
        figures += [_trace(body, corner, blot) for body in split(np.pad(labels[rows, columns] == blot, 1))]
        if len(figures) > MOST_SHAPES:
            raise InputError(OVERCROWDED)
    return sorted(figures, key=lambda figure: -round(figure.radius, 6))


def _trace(body: Body, corner: complex, blot: int) -> Figure:
    contour = max(find_contours(body.mask, 0.5, fully_connected="high"), key=len)[:-1]
    edge = contour[:, 1] + 1j * contour[:, 0]
    edge = edge if curves.area(edge) > 0 else edge[::-1]
    edge = curves.resample(edge, max(16, round(2 * curves.length(edge))))
    guide = curves.smooth(edge, 0.6 * max(1, body.stroke))
    inward = 1j * np.exp(1j * np.angle(np.roll(guide, -1) - np.roll(guide, 1)))
    curve = curves.smooth(edge + inward * body.stroke / 2, 0.5 * max(1, body.stroke))
    curve = curves.resample(curve, len(curve))
    centre = complex(curve.mean()) if body.open else curves.centroid(edge)
    return Figure(centre + corner, curve - centre, edge + corner, body, corner, blot)
