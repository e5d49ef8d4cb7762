"""From pixels to a scene: find the ink, split it into contours, match the copies, and relate them."""

from __future__ import annotations

import cmath
import io
import math
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from upsynth_vision import curves
from upsynth_vision.parsing.contours import Contour, find_contours
from upsynth_vision.parsing.ink import shrink
from upsynth_vision.parsing.matching import Fit, match
from upsynth_vision.parsing.measuring import measure
from upsynth_vision.parsing.occlusion import complete_occluded
from upsynth_vision.scene import Scene, Shape

UNIT_SIDE = 128
"""In a picture larger than this, the finest detail may be wider than a pixel."""
THUMBNAIL_SIDE = 128
ROUND = 1.15
"""A circle that is less elongated than this has no pose."""
OUTLINE_POINTS = (48, 200)
"""The fewest and the most. Between them, an outline has a point to each two units of its length."""


def parse_image(image: Image.Image) -> Scene:
    """The shapes in a picture, if any. One that is overcrowded raises `InputError`."""
    small, zoom = shrink(image)
    unit = max(1, max(small.size) / UNIT_SIDE)
    found, covers = complete_occluded(find_contours(np.asarray(small), unit))
    order = sorted(range(len(found)), key=lambda i: -round(found[i].radius, 6))
    contours = [found[i] for i in order]
    gaps = _gaps(contours)
    positions = range(len(contours))
    return Scene(
        *image.size,
        shapes=_shapes(contours, unit, zoom),
        contains=tuple((a, b) for a, b in permutations(positions, 2) if _contains(contours[a], contours[b])),
        borders=tuple((a, b) for a, b in combinations(positions, 2) if _borders(contours[a], contours[b], gaps[a, b])),
        gaps=tuple(map(tuple, (gaps * zoom).round(2).tolist())),
        thumbnail=_thumbnail(small),
        covers=tuple(sorted((order.index(upper), order.index(lower)) for upper, lower in covers)),
    )


def _shapes(contours: list[Contour], unit: float, zoom: int) -> tuple[Shape, ...]:
    originals: list[Contour] = []
    shapes = []
    for contour in contours:
        tried = (match(original.curve, contour.curve, contour.grain) for original in originals)
        fits = {kind: fit for kind, fit in enumerate(tried) if fit}
        kind = min(fits, key=lambda i: fits[i].error, default=len(originals))
        if not fits:
            originals.append(contour)
        fit = fits.get(kind, Fit())
        traits = measure(contour, unit, zoom)
        if traits.kind == "dot" or (traits.kind == "circle" and traits.elongation < ROUND):
            fit = Fit(abs(fit.factor), fit.shift)  # Any other pose is an accident of the pixels.
        points = int(np.clip(curves.length(contour.curve) / unit / 2, *OUTLINE_POINTS))
        centre = contour.centre + fit.shift
        radius = originals[kind].radius * abs(fit.factor)
        shapes.append(
            Shape(
                x=round(float(centre.real + 0.5) * zoom - 0.5, 2),
                y=round(float(centre.imag + 0.5) * zoom - 0.5, 2),
                radius=round(float(radius) * zoom, 2),
                id=kind,
                scale=round(float(abs(fit.factor)), 3),
                rotation=round(math.degrees(cmath.phase(fit.factor)), 1) % 360,
                mirrored=fit.mirrored,
                open=contour.body.open,
                filled=not (contour.body.stroke or contour.body.hole),
                outline=curves.to_outline(curves.resample(contour.curve - fit.shift, points) / radius),
                traits=traits,
            )
        )
    return tuple(shapes)


def _gaps(contours: list[Contour]) -> NDArray[np.float64]:
    lines = [contour.curve + contour.centre for contour in contours]
    gaps = np.zeros((len(contours), len(contours)))
    for a, b in combinations(range(len(contours)), 2):
        gaps[a, b] = gaps[b, a] = curves.gap(lines[a], lines[b])
    return gaps


def _borders(a: Contour, b: Contour, gap: float) -> bool:
    return a.component == b.component and gap <= 2 * max(a.body.stroke, b.body.stroke, a.grain) + 1


def _contains(outer: Contour, inner: Contour) -> bool:
    if outer.body.open or outer.radius <= inner.radius:
        return False
    points = inner.curve + inner.centre - outer.corner
    height, width = outer.body.mask.shape
    rows, columns = (
        points.imag.round().astype(int).clip(0, height - 1),
        points.real.round().astype(int).clip(0, width - 1),
    )
    return bool(outer.body.mask[rows, columns].mean() > 0.9)


def _thumbnail(image: Image.Image) -> bytes:
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()
