"""From pixels to contours: one closed curve for each shape in a picture, and one for each figure.

The ink is binarised and cut into connected components, each a `Patch`. A component is split into the shapes that drew
it, each a `Body` (a mask), whose boundary is traced. Points are complex numbers, x + iy.

A *figure* is a component taken as a whole, or the plain line that a row of marks stands for. So two triangles that
touch are two shapes and one figure, and so are twelve beads in a ring. Marks too fine to be shapes are only the
*texture* of their line.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray
from scipy import ndimage

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.parsing import masks
from upsynth_vision.parsing.components import LEAST_REGION_AREA, split
from upsynth_vision.parsing.crowding import refuse_crowd
from upsynth_vision.parsing.grouping import find_groups
from upsynth_vision.parsing.ink import find_ink
from upsynth_vision.parsing.masks import Body, Patch
from upsynth_vision.scene import Colour

MOST_MARKS_PER_SHAPE = 16
"""A picture is refused at once if it has more components than this many for each shape allowed."""
LEAST_EXTENT = 3
"""In pixels. A component that is smaller across than this, or than a unit, is dust."""


@frozen(eq=False)
class Contour:
    """The outline of a shape or figure. Along an open line, it runs out and back."""

    centre: complex
    curve: Curve  # It follows the middle of the stroke, relative to `centre`.
    radius: float
    body: Body  # Its mask has its top left at `patch.corner`.
    patch: Patch  # Contours with the same patch are joined by ink.
    grain: float  # Detail that is finer than this many pixels may be an accident of drawing.
    colour: Colour | None = None
    regions: int = 0  # The number of areas of paper that it encloses.
    marks: int = 0  # The number of beads, dashes or teeth that it is drawn in.
    ink: Curve | None = None  # Points along all of a figure's lines, if `curve` misses some.


class Contours(NamedTuple):
    """A contour that is both a shape and a figure is the same object in both lists."""

    shapes: list[Contour]
    figures: list[Contour]


def find_contours(pixels: NDArray[np.uint8], unit: float) -> Contours:
    """Returns the contours among RGB pixels. `unit` is 1/128 of the longer side, or one pixel if that is more."""
    components = _components(pixels, unit)
    groups = find_groups(components, unit)
    grouped = {member for group in groups for member in group.members}
    textures = {member for group in groups if group.is_texture for member in group.members}
    refuse_crowd(len(components) - len(textures))
    found = Contours([], [])
    for patch in components:
        if patch not in textures:
            shapes = _shapes(patch, pixels, unit)
            refuse_crowd(len(found.shapes) + len(shapes))
            found.shapes.extend(shapes)
            if patch not in grouped:
                found.figures.append(_figure(patch, shapes, unit))
    for group in groups:
        colour = _colour(pixels, np.concatenate([member.points() for member in group.members]))
        shapes = [evolve(shape, colour=colour, marks=group.marks) for shape in _shapes(group.line, pixels, unit)]
        if group.is_texture:
            found.shapes.extend(shapes)
        found.figures.append(_figure(group.line, shapes, unit))
    refuse_crowd(len(found.shapes))
    return found


def _components(pixels: NDArray[np.uint8], unit: float) -> list[Patch]:
    """Returns the connected components of ink, without specks of dust."""
    labels, _ = ndimage.label(find_ink(pixels), masks.DIAGONALS)
    boxes = {
        label: (rows, columns)
        for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1)
        if max(rows.stop - rows.start, columns.stop - columns.start) >= max(LEAST_EXTENT, unit)
    }
    refuse_crowd(len(boxes), per_shape=MOST_MARKS_PER_SHAPE)
    return [
        Patch(np.pad(labels[rows, columns] == label, 1), complex(columns.start - 1, rows.start - 1))
        for label, (rows, columns) in boxes.items()
    ]


def _shapes(patch: Patch, pixels: NDArray[np.uint8], unit: float) -> list[Contour]:
    """Returns the shapes that drew a component. A shape's colour is that of its ink, less any shape within it."""
    height, width = patch.mask.shape
    rows = (np.arange(height) + int(patch.corner.imag)).clip(0, pixels.shape[0] - 1)
    columns = (np.arange(width) + int(patch.corner.real)).clip(0, pixels.shape[1] - 1)
    bodies = split(patch.mask, pixels[np.ix_(rows, columns)], unit)
    colours, unclaimed = {}, patch.mask
    for body in sorted(bodies, key=lambda body: body.mask.sum()):
        colours[body] = None if body.hole else _colour(pixels, Patch(unclaimed & body.mask, patch.corner).points())
        unclaimed = unclaimed & ~body.mask
    return [evolve(_trace(body, patch, unit), colour=colours[body]) for body in bodies]


def _colour(pixels: NDArray[np.uint8], points: Curve) -> Colour | None:
    """Returns the median colour at some points, or None if there are none."""
    if not len(points):
        return None
    rows, columns = points.imag.clip(0, pixels.shape[0] - 1), points.real.clip(0, pixels.shape[1] - 1)
    red, green, blue = np.median(pixels[rows.astype(int), columns.astype(int)], axis=0)
    return int(red), int(green), int(blue)


def _figure(patch: Patch, shapes: list[Contour], unit: float) -> Contour:
    """Returns a component as one figure, whose contour is its outer edge. Often that is its only shape."""
    largest = max(shapes, key=lambda shape: shape.radius)
    stroke = largest.body.stroke
    holes, _ = ndimage.label(masks.enclosed(patch.mask))
    regions = int((np.bincount(holes.ravel())[1:] >= LEAST_REGION_AREA * largest.grain**2).sum())
    if len(shapes) == 1 and regions == largest.regions and not largest.body.crossings:
        return largest
    is_open = bool(stroke) and not regions
    lines = tuple(line for shape in shapes for line in shape.body.lines) if is_open else ()
    outer = _trace(Body(patch.mask | (holes > 0), stroke, open=is_open, lines=lines), patch, unit)
    ink = patch.points() - outer.centre if stroke else None
    return evolve(outer, colour=largest.colour, regions=regions, marks=largest.marks, ink=ink)


def _trace(body: Body, patch: Patch, unit: float) -> Contour:
    """Returns a body's contour: its outer edge, moved inward by half the line's width and smoothed."""
    edge, width = masks.edge(body.mask), max(1, body.stroke)
    regions = 1 if body.stroke and not body.open else 0
    if body.crossings and len(body.lines) == 1:  # The outer edge of a line that crosses itself would miss inner loops.
        line = np.append(body.lines[0], body.lines[0][::-1]) if body.open else body.lines[0]
        curve = curves.smooth(curves.resample(line, 2 * len(line)), width)
        regions += body.crossings
    else:
        inward = curves.normals(curves.smooth(edge, 0.6 * width))
        curve = curves.resample(curves.smooth(edge + inward * body.stroke / 2, 0.5 * width), len(edge))
    centre = complex(curve.mean()) if body.open else curves.centroid(edge)
    grain = min(width, unit) if body.stroke else unit
    radius = curves.radius(curve - centre)
    return Contour(centre + patch.corner, curve - centre, radius, body, patch, grain, regions=regions)
