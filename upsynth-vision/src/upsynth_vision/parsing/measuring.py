"""Shape descriptors: measures one contour's kind, corners, convexity, symmetry and size, as `Traits`.

A contour is a closed curve of complex numbers, x + iy. For an open shape it runs out and back, and `body.lines` has the
centre lines. All are first rescaled to *grains*, the finest reliable detail, so that thresholds hold at any resolution.
An outline's *course* is the outline with its wiggles smoothed away. A *unit* is 1/128 of the picture's longer side, or
at least a pixel.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from attrs import evolve

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.parsing import corners
from upsynth_vision.parsing.contours import Contour
from upsynth_vision.parsing.kinds import ELLIPSE, NO_FIT, fit_kinds
from upsynth_vision.scene import Traits

DOT = 3.2
"""In units. A filled shape of a smaller radius is a dot."""
CIRCLE_ELONGATION = 1.33
"""An ellipse that is less elongated than this is a circle."""
DETAIL, COURSE = 0.8, 4.5
"""In grains: the blurs that leave a line's wiggles, and only its course."""
WIGGLY = 13
"""In degrees. A line that strays further from its course is wiggly, and its kind is that of its course."""
WIGGLE_ROUGHNESS, LEAST_WIGGLY_LENGTH = 0.3, 100
"""In grains: the error that wiggles leave in a course, and the length below which they may be corners."""
POLYGON_STRAIGHTNESS = 0.75
"""An outline of no other kind is a polygon if this share of it is straight, and else a curve."""
LEAST_DENT_FOR_NECK = 0.1
PIXEL_SLACK = 0.5
"""In grains: the depth of a dent, or the change in a width, that rounding to pixels explains."""
NAMES = {3: "triangle", 4: "quadrangle"}


class Sides(NamedTuple):
    """A shape's lines cut at their corners. `straightness` is the share of their length that is in straight sides."""

    number: int
    angles: list[float]
    straightness: float


def measure(contour: Contour, unit: float, zoom: int) -> Traits:
    """Returns a contour's traits. `zoom` is how many of the given picture's pixels make one side of the contour's."""
    body = contour.body
    grain = min(unit, max(1, contour.radius / 14, body.stroke / 1.5))
    outline = curves.resample(contour.curve, max(16, round(curves.length(contour.curve) / grain))) / grain
    course_blur = min(COURSE, len(outline) / 30)
    course = curves.smooth(outline, course_blur)
    wiggle = math.degrees(np.quantile(curves.angles_between_scales(outline, DETAIL, course_blur), 0.55))
    hull = curves.hull(outline)
    dent = _dent(outline, hull)
    elongation, direction = _axis(hull, body.stroke / grain)
    traits = Traits(
        wiggle=round(wiggle, 1),
        dent=round(dent, 3),
        elongation=round(elongation, 2),
        direction=round(direction, 1),
        asymmetry=round(_asymmetry(course if wiggle > WIGGLY else outline), 3),
        half_turn_asymmetry=round(_half_turn_asymmetry(course), 3),
        line_width=round(body.stroke * zoom, 1),
        crossings=body.crossings,
        regions=contour.regions,
        marks=contour.marks,
    )
    if body.open:
        lines = [_smoothed(line / grain) for line in body.lines] or [outline[: len(outline) // 2]]
        sides = _sides(lines, [corners.find_corners(line, closed=False) for line in lines], closed=False)
        kinds, length = _open_kinds(sides, contour), sum(map(curves.open_length, lines))
        opening = float(abs(lines[0][0] - lines[0][-1])) * grain * zoom
        traits = evolve(traits, branches=len(lines) - 1, opening=round(opening, 1), curl=round(_curl(lines[0]), 2))
    else:
        fits, found_corners = _fit_outline(outline, course, wiggle, is_simple=not body.crossings)
        sides = _sides([outline], [found_corners], closed=True)
        kinds, length = _closed_kinds(fits, sides.straightness, elongation), curves.length(outline)
        area = float(body.mask.sum()) if body.crossings else abs(curves.area(contour.curve))
        neck, neck_direction = _neck(outline) if dent > LEAST_DENT_FOR_NECK and not body.crossings else (1.0, 0.0)
        traits = evolve(
            traits, area=round(area * zoom**2, 1), neck=round(neck, 2), neck_direction=round(neck_direction, 1)
        )
    kinds = _with_dot(kinds, contour, unit)
    likeliest_first = sorted(kinds, key=lambda kind: -kinds[kind])
    return evolve(
        traits,
        kinds=tuple((kind, round(kinds[kind], 2)) for kind in likeliest_first if kinds[kind] > 0.01),
        corners=tuple(map(round, sides.angles)) if kinds["dot"] < 0.5 else (),
        sides=sides.number,
        straightness=round(sides.straightness, 2),
        length=round(length * grain * zoom, 1),
    )


def _fit_outline(
    outline: Curve, course: Curve, wiggle: float, *, is_simple: bool
) -> tuple[dict[int, float], list[int]]:
    """Returns the probability of each model, by its number of corners, and the indices of the outline's corners.

    Only a simple outline, which does not cross itself, is fitted. A reliable fit has better corners than the detector.
    """
    is_wiggly = wiggle > WIGGLY and len(outline) > LEAST_WIGGLY_LENGTH
    if not is_simple:
        return {}, corners.find_corners(outline, closed=True)
    fits, fitted_corners = fit_kinds(course, WIGGLE_ROUGHNESS) if is_wiggly else fit_kinds(outline, 0)
    best = max(fits, key=fits.__getitem__)
    if not is_wiggly and best in (ELLIPSE, *NAMES):
        return fits, fitted_corners.get(best, [])
    detected = corners.find_corners(outline, closed=True)
    # Five or six sides can also fit a smooth curve, so the detector must have found most of their corners.
    is_confirmed = not is_wiggly and best != NO_FIT and len(detected) >= best - 2
    return fits, fitted_corners[best] if is_confirmed else detected


def _sides(lines: list[Curve], cuts: list[list[int]], *, closed: bool) -> Sides:
    sides: list[Curve] = []
    angles: list[float] = []
    for line, cut in zip(lines, cuts, strict=True):
        pieces = corners.sides_of(line, cut, closed=closed)
        sides += pieces
        angles += corners.angles(pieces, closed=closed) if cut else []
    straight_length = sum(corners.straightness(side) * len(side) for side in sides)
    return Sides(len(sides), angles, straight_length / sum(map(len, sides)))


def _with_dot(kinds: dict[str, float], contour: Contour, unit: float) -> dict[str, float]:
    """Adds the chance that the shape is a dot: small, not hollow, and round if it has enough pixels to tell."""
    is_hollow = contour.body.stroke and not contour.body.open
    dot = 0 if is_hollow else _below(contour.radius + contour.body.stroke / 2, DOT * unit, power=12)
    dot *= 1 if contour.radius < 2 * DOT else kinds.get("circle", 0)
    return {kind: chance * (1 - dot) for kind, chance in kinds.items()} | {"dot": dot}


def _smoothed(line: Curve) -> Curve:
    """Returns an open line after a binomial filter, with a point to each grain."""
    points = curves.resample_open(line, max(4, round(curves.open_length(line))))
    padded = np.pad(points, 2, "reflect", reflect_type="odd")
    smooth = np.convolve(padded, np.array([1, 4, 6, 4, 1]) / 16, "valid")
    return curves.resample_open(smooth, max(4, round(curves.open_length(smooth))))


def _below(value: float, limit: float, power: float) -> float:
    """Returns a soft threshold, from 1 well under the limit to 0 well over it. A higher power makes it sharper."""
    return 1 / (1 + math.pow(value / limit, power))


def _closed_kinds(fits: dict[int, float], straightness: float, elongation: float) -> dict[str, float]:
    """Returns the probability of each named kind, from those of the fitted models."""
    round_share = _below(elongation, CIRCLE_ELONGATION, power=30)
    angular_share = 1 - _below(straightness, POLYGON_STRAIGHTNESS, power=16)
    unnamed = 1 - sum(fits.get(model, 0) for model in (ELLIPSE, *NAMES))
    return {
        "circle": fits.get(ELLIPSE, 0) * round_share,
        "ellipse": fits.get(ELLIPSE, 0) * (1 - round_share),
        **{name: fits.get(sides, 0) for sides, name in NAMES.items()},
        "polygon": unnamed * angular_share,
        "curve": unnamed * (1 - angular_share),
    }


def _open_kinds(sides: Sides, contour: Contour) -> dict[str, float]:
    if contour.body.crossings and len(contour.body.lines) == 2 == sides.number:
        return {"cross": 1}
    segment = sides.straightness if sides.number == 1 else 0
    return {"segment": segment, "curve": 1 - segment}


def _axis(hull: Curve, width: float) -> tuple[float, float]:
    """Returns the hull's elongation and direction, from the second moments of its area, as drawn by a pen this wide."""
    middle = curves.centroid(hull) if abs(curves.area(hull)) > 1e-6 else hull.mean()
    a, b = hull - middle, curves.rolled(hull, -1) - middle  # The triangles (0, a, b) make up the hull.
    areas = np.abs((a.conj() * b).imag) + 1e-9
    mean_square = np.average(a * a + a * b + b * b, weights=areas) / 6  # Its angle is twice the principal axis's.
    variance = (
        np.average(np.abs(a) ** 2 + (a * b.conj()).real + np.abs(b) ** 2, weights=areas) / 6 + width**2 / 6 + 1e-3
    )
    elongation = math.sqrt((variance + abs(mean_square)) / (variance - abs(mean_square)))
    return elongation, math.degrees(np.angle(mean_square) / 2) % 180


def _dent(outline: Curve, hull: Curve) -> float:
    """Returns how far the outline falls inside its convex hull, as a share of its radius."""
    onto_edges = np.exp(-1j * np.angle(curves.rolled(hull, -1) - hull))
    depth = np.abs(((outline[:, None] - hull) * onto_edges).imag).min(1).max()
    return max(0.0, float(depth) - PIXEL_SLACK) / curves.radius(outline)


def _neck(outline: Curve) -> tuple[float, float]:
    """Returns the least ratio of the width between two lobes to the thinner lobe's, and the direction of that neck.

    The width at a point is that of the largest inscribed disc that touches it, as in the medial axis transform.
    """
    points = curves.resample(curves.smooth(outline, 1), 80)
    chords = points - points[:, None]
    inward = (chords / curves.normals(points)[:, None]).real
    # At [i, j], the radius of the disc that is tangent at point i and passes through point j.
    discs = np.where(inward > 1e-6, np.abs(chords) ** 2 / (2 * np.maximum(inward, 1e-6)), curves.length(points))
    radii, opposite, indices = discs.min(1), discs.argmin(1), np.arange(len(points))
    # The chord from each point to its opposite cuts the outline into two lobes.
    in_first_lobe = (indices - indices[:, None]) % len(points) < ((opposite - indices) % len(points))[:, None]
    thinner_lobe = np.minimum(np.where(in_first_lobe, radii, 0).max(1), np.where(in_first_lobe, 0, radii).max(1))
    ratios = (radii + PIXEL_SLACK) / (thinner_lobe + PIXEL_SLACK)
    neck = ratios.argmin()
    return min(1.0, float(ratios[neck])), (math.degrees(np.angle(chords[neck, opposite[neck]])) + 90) % 180


def _asymmetry(outline: Curve) -> float:
    """Returns the Procrustes distance from the outline to its mirror image, by cross-correlation."""
    spectrum = np.fft.fft(curves.resample(outline, 256))[1:]
    correlation = np.abs(np.fft.fft(np.append(0, spectrum**2))).max() / (np.abs(spectrum) ** 2).sum()
    return math.sqrt(max(0, 2 - 2 * correlation))


def _half_turn_asymmetry(outline: Curve) -> float:
    """Returns the distance from the outline to itself turned through 180 degrees, as a share of its radius."""
    points = curves.resample(outline, 96)
    points -= points.mean()
    return curves.radius(np.abs(points[:, None] + points).min(1) + 0j) / curves.radius(points)


def _curl(line: Curve) -> float:
    """Returns the turns that a line makes clockwise, from the end that is nearer its middle."""
    steps = np.diff(line[:: min(3, len(line) // 3)])
    turns = float(np.angle(steps[1:] * steps[:-1].conj()).sum() / math.tau)
    return turns if abs(line[0] - line.mean()) < abs(line[-1] - line.mean()) else -turns
