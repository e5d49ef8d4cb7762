"""The parser, from pixels to a `Scene`: it finds the ink, splits that into contours, matches copies, and relates them.

A `Contour` is a closed curve of complex numbers, x + iy, about its centre. Its `body` is its mask of pixels, and its
`patch` the connected ink that it came from. A *unit* is 1/128 of the picture's longer side, or one pixel if that is
more. A contour's *grain* is the finest detail that it can show: its line's width, but at most a unit.

A picture is read twice. First each contour is a *shape*. Then shapes that touch, and a row of marks such as beads or
dashes, are one *figure*. `Scene.figures` is that second reading, if it differs.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable
from functools import cache, partial
from itertools import combinations, permutations

import numpy as np
from attrs import evolve
from numpy.typing import NDArray
from PIL import Image

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.layout import SIDE
from upsynth_vision.parsing.contours import Contour, find_contours
from upsynth_vision.parsing.ink import shrink
from upsynth_vision.parsing.matching import Fit, match
from upsynth_vision.parsing.measuring import measure
from upsynth_vision.parsing.occlusion import complete_occluded
from upsynth_vision.rendering import to_png
from upsynth_vision.scene import Scene, Shape, Traits

THUMBNAIL_SIDE = 256
POSELESS_ELONGATION = 1.15
"""A circle that is less elongated than this has no pose."""
OUTLINE_POINTS = (48, 200)
"""The least and greatest number of points in an outline. Between them, it has one for every two units of length."""
CONTAINED_SHARE = 0.9
"""A contour is inside another if more than this share of its points are."""
INK_POINTS = 96
"""How many points are kept of all of a figure's lines."""


def parse_image(image: Image.Image) -> Scene:
    """Returns the shapes in a picture, if any. Raises `InputError` if it is overcrowded."""
    small, zoom = shrink(image)
    unit = max(1, max(small.size) / SIDE)
    contours = find_contours(np.asarray(small), unit)
    traits_of = cache(partial(measure, unit=unit, zoom=zoom))  # The two readings share most contours.
    scene_of = partial(_scene, image.size, unit, zoom, traits_of)
    figures = None if set(contours.figures) == set(contours.shapes) else scene_of(contours.figures, [])
    shapes, covers = complete_occluded(contours.shapes)
    return evolve(scene_of(shapes, covers), thumbnail=_thumbnail(small), figures=figures)


def _scene(
    size: tuple[int, int],
    unit: float,
    zoom: int,
    traits_of: Callable[[Contour], Traits],
    found: list[Contour],
    covers: list[tuple[int, int]],
) -> Scene:
    """Returns the scene of some contours, largest first.

    `covers` has pairs of indices into `found`, of an upper contour and one that it partly hides. `zoom` is how many of
    the given picture's pixels make one side of a pixel of the contours.
    """
    order = sorted(range(len(found)), key=lambda i: -round(found[i].radius, 6))
    contours = [found[i] for i in order]
    gaps = _gaps(contours)
    positions = range(len(contours))
    originals: list[Contour] = []
    return Scene(
        *size,
        shapes=tuple(_shape(contour, traits_of(contour), originals, unit, zoom) for contour in contours),
        contains=tuple((a, b) for a, b in permutations(positions, 2) if _contains(contours[a], contours[b])),
        borders=tuple((a, b) for a, b in combinations(positions, 2) if _borders(contours[a], contours[b], gaps[a, b])),
        gaps=tuple(map(tuple, (gaps * zoom).round(2).tolist())),
        covers=tuple(sorted((order.index(upper), order.index(lower)) for upper, lower in covers)),
    )


def _shape(contour: Contour, traits: Traits, originals: list[Contour], unit: float, zoom: int) -> Shape:
    """Returns a contour as a copy of the best of `originals`. If it matches none, it is added to them."""
    tried = (match(original.curve, contour.curve, contour.grain) for original in originals)
    fits = {number: fit for number, fit in enumerate(tried) if fit}
    outline_id = min(fits, key=lambda number: fits[number].error, default=len(originals))
    if not fits:
        originals.append(contour)
    fit = fits.get(outline_id, Fit())
    if traits.kind == "dot" or (traits.kind == "circle" and traits.elongation < POSELESS_ELONGATION):
        # The factor is complex, and holds a scale and a rotation. A round shape's rotation is an accident of pixels.
        fit = Fit(abs(fit.factor), fit.shift)
    points = int(np.clip(curves.length(contour.curve) / unit / 2, *OUTLINE_POINTS))
    centre = contour.centre + fit.shift
    radius = originals[outline_id].radius * abs(fit.factor)
    return Shape(
        x=round(float(centre.real + 0.5) * zoom - 0.5, 2),
        y=round(float(centre.imag + 0.5) * zoom - 0.5, 2),
        radius=round(float(radius) * zoom, 2),
        id=outline_id,
        scale=round(float(abs(fit.factor)), 3),
        rotation=round(math.degrees(cmath.phase(fit.factor)), 1) % 360,
        mirrored=fit.mirrored,
        open=contour.body.open,
        filled=not (contour.body.stroke or contour.body.hole),
        outline=curves.to_outline(curves.resample(contour.curve - fit.shift, points) / radius),
        traits=traits,
        colour=contour.colour,
        ink=() if contour.ink is None else curves.to_outline((_spread_out(contour.ink) - fit.shift) / radius),
    )


def _spread_out(points: Curve) -> Curve:
    """Returns `INK_POINTS` of the points, evenly spread, by farthest-point sampling."""
    chosen, distances = [], np.full(len(points), np.inf)
    for _ in range(min(INK_POINTS, len(points))):
        chosen.append(points[distances.argmax()])
        distances = np.minimum(distances, np.abs(points - chosen[-1]))
    return np.array(chosen)


def _gaps(contours: list[Contour]) -> NDArray[np.float64]:
    lines = [contour.curve + contour.centre for contour in contours]
    gaps = np.zeros((len(contours), len(contours)))
    for a, b in combinations(range(len(contours)), 2):
        gaps[a, b] = gaps[b, a] = curves.gap(lines[a], lines[b])
    return gaps


def _borders(a: Contour, b: Contour, gap: float) -> bool:
    """Returns whether two contours are joined by ink, and within about two line widths of each other."""
    return a.patch is b.patch and gap <= 2 * max(a.body.stroke, b.body.stroke, a.grain) + 1


def _contains(outer: Contour, inner: Contour) -> bool:
    """Returns whether nearly all of one contour's points fall within the mask of a larger, closed one."""
    if outer.body.open or outer.radius <= inner.radius:
        return False
    points = (inner.curve + inner.centre - outer.patch.corner).round()
    height, width = outer.body.mask.shape
    rows, columns = points.imag.astype(int).clip(0, height - 1), points.real.astype(int).clip(0, width - 1)
    return bool(outer.body.mask[rows, columns].mean() > CONTAINED_SHARE)


def _thumbnail(image: Image.Image) -> bytes:
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    return to_png(image)
