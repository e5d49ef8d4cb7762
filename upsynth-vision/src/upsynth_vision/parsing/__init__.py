"""From pixels to a scene: find the ink, split it into figures, match the copies, and relate them."""

from __future__ import annotations

import cmath
import io
import math
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from upsynth import InputError
from upsynth_vision import curves
from upsynth_vision.parsing.figures import Figure, find_figures
from upsynth_vision.parsing.ink import shrink
from upsynth_vision.parsing.matching import Fit, match
from upsynth_vision.scene import Scene, Shape

THUMBNAIL_SIDE = 128
OUTLINE_POINTS = 48


def parse_image(image: Image.Image) -> Scene:
    """The shapes in a picture. One that is blank or overcrowded raises `InputError`."""
    small, zoom = shrink(image)
    figures = find_figures(np.asarray(small))
    if not figures:
        raise InputError("is blank, or has no plain background: no shape stands out")
    gaps = _gaps(figures)
    positions = range(len(figures))
    return Scene(
        *image.size,
        shapes=_shapes(figures, zoom),
        contains=tuple((a, b) for a, b in permutations(positions, 2) if _contains(figures[a], figures[b])),
        borders=tuple((a, b) for a, b in combinations(positions, 2) if _borders(figures[a], figures[b], gaps[a, b])),
        gaps=tuple(map(tuple, (gaps * zoom).round(2).tolist())),
        thumbnail=_thumbnail(small),
    )


def _shapes(figures: list[Figure], zoom: int) -> tuple[Shape, ...]:
    originals: list[Figure] = []
    shapes = []
    for figure in figures:
        tried = (match(original.curve, figure.curve, figure.grain) for original in originals)
        fits = {kind: fit for kind, fit in enumerate(tried) if fit}
        kind = min(fits, key=lambda i: fits[i].error, default=len(originals))
        if not fits:
            originals.append(figure)
        fit = fits.get(kind, Fit())
        centre = figure.centre + fit.shift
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
                open=figure.body.open,
                filled=not figure.body.stroke,
                outline=curves.to_outline(curves.resample(figure.curve - fit.shift, OUTLINE_POINTS) / radius),
            )
        )
    return tuple(shapes)


def _gaps(figures: list[Figure]) -> NDArray[np.float64]:
    lines = [figure.curve + figure.centre for figure in figures]
    gaps = np.zeros((len(figures), len(figures)))
    for a, b in combinations(range(len(figures)), 2):
        gaps[a, b] = gaps[b, a] = curves.gap(lines[a], lines[b])
    return gaps


def _borders(a: Figure, b: Figure, gap: float) -> bool:
    return a.blot == b.blot and gap <= 2 * max(a.body.stroke, b.body.stroke, a.grain) + 1


def _contains(outer: Figure, inner: Figure) -> bool:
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
