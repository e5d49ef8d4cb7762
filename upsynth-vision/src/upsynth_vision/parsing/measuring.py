"""Shape descriptors of one contour: its kind, corners, convexity, symmetry and size."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.parsing import corners
from upsynth_vision.parsing.contours import Contour
from upsynth_vision.parsing.kinds import fit_kinds
from upsynth_vision.scene import Traits

DOT = 3.2
"""In units. A filled shape of a smaller radius is a dot."""
CIRCLE_ELONGATION = 1.33
"""An ellipse that is less elongated than this is a circle."""
DETAIL, COURSE = 0.8, 4.5
"""In grains: the blurs that leave a line's wiggles, and only its course."""
WIGGLY = 13
"""In degrees. A line that strays further from its course is wiggly, and its kind is that of its course."""
NAMES = {3: "triangle", 4: "quadrangle"}


class Sides(NamedTuple):
    """A shape's lines cut at their corners. `straightness` is the share of their length that is in straight sides."""

    number: int
    angles: list[float]
    straightness: float


def measure(contour: Contour, unit: float, zoom: int) -> Traits:
    """Returns a contour's traits. `zoom` is how many of the given picture's pixels make one side of the contour's."""
    body, closed = contour.body, not contour.body.open
    grain = min(unit, max(1, contour.radius / 14, body.stroke / 1.5))
    outline = curves.resample(contour.curve, max(16, round(curves.length(contour.curve) / grain))) / grain
    lines = [outline] if closed else [_smoothed(line / grain) for line in body.lines] or [outline[: len(outline) // 2]]
    course_blur = min(COURSE, len(outline) / 30)
    course = curves.smooth(outline, course_blur)
    wiggle = math.degrees(np.quantile(curves.strays(outline, DETAIL, course_blur), 0.55))
    hull = curves.hull(outline)
    elongation, direction = _axis(hull, body.stroke / grain)
    cuts = [corners.find_corners(line, closed=closed) for line in lines]
    fits: dict[int, float] = {}
    if closed and not body.crossings:
        fits, cuts[0] = _fit_simple_outline(outline, course, wiggle, cuts[0])
    sides = _sides(lines, cuts, closed=closed)
    kinds = _closed_kinds(fits, sides.straightness, elongation) if closed else _open_kinds(sides, contour)
    kinds = _with_dot(kinds, contour, unit)
    dent = _dent(outline, hull)
    neck, neck_direction = _neck(outline) if closed and dent > 0.1 and not body.crossings else (1.0, 0.0)
    length = (curves.length(outline) if closed else sum(map(curves.open_length, lines))) * grain
    area = float(body.mask.sum()) if body.crossings else abs(curves.area(contour.curve))
    likeliest_first = sorted(kinds, key=lambda kind: -kinds[kind])
    return Traits(
        kinds=tuple((kind, round(kinds[kind], 2)) for kind in likeliest_first if kinds[kind] > 0.01),
        corners=tuple(map(round, sides.angles)) if kinds["dot"] < 0.5 else (),
        sides=sides.number,
        straightness=round(sides.straightness, 2),
        wiggle=round(wiggle, 1),
        dent=round(dent, 3),
        neck=round(neck, 2),
        neck_direction=round(neck_direction, 1),
        elongation=round(elongation, 2),
        direction=round(direction, 1),
        asymmetry=round(_asymmetry(course if wiggle > WIGGLY else outline), 3),
        area=round(area * zoom**2, 1) * closed,
        length=round(length * zoom, 1),
        line_width=round(body.stroke * zoom, 1),
        crossings=body.crossings,
        branches=len(lines) - 1,
        opening=0.0 if closed else round(float(abs(lines[0][0] - lines[0][-1])) * grain * zoom, 1),
        curl=0.0 if closed else round(_curl(lines[0]), 2),
        half_turn_asymmetry=round(_half_turn_asymmetry(course), 3),
        regions=contour.regions,
        marks=contour.marks,
    )


def _fit_simple_outline(
    outline: Curve, course: Curve, wiggle: float, found_corners: list[int]
) -> tuple[dict[int, float], list[int]]:
    """Returns the chances that `fit_kinds` gives, and the corners: those of the best model, if it is trustworthy."""
    is_wiggly = wiggle > WIGGLY and len(outline) > 100
    fits, fitted_corners = fit_kinds(course if is_wiggly else outline, is_wiggly * 0.3)
    best = max(fits, key=fits.__getitem__)
    is_trustworthy = best >= 0 and not is_wiggly and (best < 5 or len(found_corners) >= best - 2)
    return fits, fitted_corners.get(best, []) if is_trustworthy else found_corners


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
    dot = 0 if is_hollow else _below(contour.radius + contour.body.stroke / 2, DOT * unit, 12)
    dot *= 1 if contour.radius < 2 * DOT else kinds.get("circle", 0)
    return {kind: chance * (1 - dot) for kind, chance in kinds.items()} | {"dot": dot}


def _smoothed(line: Curve) -> Curve:
    """An open line without the pixels' steps, and with a point to each grain."""
    points = curves.resample_open(line, max(4, round(curves.open_length(line))))
    padded = np.pad(points, 2, "reflect", reflect_type="odd")
    smooth = np.convolve(padded, np.array([1, 4, 6, 4, 1]) / 16, "valid")
    return curves.resample_open(smooth, max(4, round(curves.open_length(smooth))))


def _below(value: float, limit: float, power: float) -> float:
    return 1 / (1 + math.pow(value / limit, power))


def _closed_kinds(fits: dict[int, float], straight: float, elongation: float) -> dict[str, float]:
    circle, angular = _below(elongation, CIRCLE_ELONGATION, 30), 1 - _below(straight, 0.75, 16)
    other = 1 - sum(fits.get(sides, 0) for sides in (0, *NAMES))
    return {
        "circle": fits.get(0, 0) * circle,
        "ellipse": fits.get(0, 0) * (1 - circle),
        **{name: fits.get(sides, 0) for sides, name in NAMES.items()},
        "polygon": other * angular,
        "curve": other * (1 - angular),
    }


def _open_kinds(sides: Sides, contour: Contour) -> dict[str, float]:
    if contour.body.crossings and len(contour.body.lines) == 2 == sides.number:
        return {"cross": 1}
    segment = sides.straightness if sides.number == 1 else 0
    return {"segment": segment, "curve": 1 - segment}


def _axis(hull: Curve, width: float) -> tuple[float, float]:
    """The ratio of the hull's spreads along its axes, and the degrees clockwise from level of the longer."""
    middle = curves.centroid(hull) if abs(curves.area(hull)) > 1e-6 else hull.mean()
    a, b = hull - middle, curves.rolled(hull, -1) - middle
    weights = np.abs((a.conj() * b).imag) + 1e-9
    skew = np.average(a * a + a * b + b * b, weights=weights) / 6
    size = np.average(np.abs(a) ** 2 + (a * b.conj()).real + np.abs(b) ** 2, weights=weights) / 6 + width**2 / 6 + 1e-3
    return math.sqrt((size + abs(skew)) / (size - abs(skew))), math.degrees(np.angle(skew) / 2) % 180


def _dent(outline: Curve, hull: Curve) -> float:
    """How far the outline falls inside its hull, less what pixels explain, as a share of its radius."""
    edges = np.exp(-1j * np.angle(curves.rolled(hull, -1) - hull))
    depth = np.abs(((outline[:, None] - hull) * edges).imag).min(1).max()
    return max(0.0, float(depth) - 0.5) / curves.radius(outline)


def _neck(outline: Curve) -> tuple[float, float]:
    """The least ratio of the width between two lobes to the thinner lobe's, and the direction in which it runs."""
    points = curves.resample(curves.smooth(outline, 1), 80)
    chords = points - points[:, None]
    inward = (chords / curves.normals(points)[:, None]).real
    discs = np.where(inward > 1e-6, np.abs(chords) ** 2 / (2 * np.maximum(inward, 1e-6)), curves.length(points))
    radii, across, steps = discs.min(1), discs.argmin(1), np.arange(len(points))
    between = (steps - steps[:, None]) % len(points) < ((across - steps) % len(points))[:, None]
    lobes = np.minimum((radii * between).max(1), (radii * ~between).max(1))
    ratios = (radii + 0.5) / (lobes + 0.5)
    i = ratios.argmin()
    return min(1.0, float(ratios[i])), (math.degrees(np.angle(chords[i, across[i]])) + 90) % 180


def _asymmetry(outline: Curve) -> float:
    """The least distance from its own mirror image, as a share of its radius."""
    spectrum = np.fft.fft(curves.resample(outline, 256))[1:]
    return math.sqrt(
        max(0, 2 - 2 * np.abs(np.fft.fft(np.append(0, spectrum**2))).max() / (np.abs(spectrum) ** 2).sum())
    )


def _half_turn_asymmetry(outline: Curve) -> float:
    """The distance from the outline to itself turned through 180 degrees, as a share of its radius."""
    points = curves.resample(outline, 96)
    points -= points.mean()
    return curves.radius(np.abs(points[:, None] + points).min(1) + 0j) / curves.radius(points)


def _curl(line: Curve) -> float:
    """The turns that a line makes clockwise, from the end that is nearer its middle."""
    steps = np.diff(line[:: min(3, len(line) // 3)])
    turns = float(np.angle(steps[1:] * steps[:-1].conj()).sum() / math.tau)
    return turns if abs(line[0] - line.mean()) < abs(line[-1] - line.mean()) else -turns
