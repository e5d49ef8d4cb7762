"""Whether one curve is a copy of another, and in what pose.

Circular cross-correlation of the two curves gives rough poses, and point-to-line iterative closest points refines them.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator

import numpy as np
from attrs import frozen

from upsynth_vision import curves
from upsynth_vision.curves import Curve

POINTS = 64
BLUR = 0.6
"""In grains. It takes off the pixels' steps."""
STEPS = 3
RADII, TOLERANCES = (0, 4, 7.5, 10), (0, 0.22, 0.32, 0.48)
"""In grains. Rounding to pixels can move an outline by half a grain, but small shapes fit that well by chance."""
UPRIGHT_TOLERANCES = (0, 0.45, 0.5, 0.55)
"""The same for an unturned copy, which seldom fits by chance. It allows for all of the rounding."""
RELATIVE_TOLERANCE = 0.02
"""A large copy may be off by this share of its radius."""
PLAINNESS = 0.06
"""The further error, in grains, that a plainer pose is allowed."""


@frozen
class Fit:
    """The copy is `factor * original + shift`, mirrored first if `mirrored`, to within `error` pixels."""

    factor: complex = 1
    shift: complex = 0
    mirrored: bool = False
    error: float = 0


def match(original: Curve, copy: Curve, grain: float) -> Fit | None:
    """The plainest pose in which `original` fits the no larger `copy`, if any does. Both lie about the origin."""
    if len(original) == len(copy) and np.allclose(original, copy):
        return Fit()
    scale = curves.radius(copy) / curves.radius(original)
    blur = max(BLUR * grain, curves.length(copy) / POINTS / 3)
    a = curves.resample(curves.smooth(original, blur / scale), POINTS)
    b = curves.resample(curves.smooth(copy, blur), POINTS)
    allowed, allowed_upright = (_tolerance(a * scale, b, grain, ladder) for ladder in (TOLERANCES, UPRIGHT_TOLERANCES))
    fits = [_refine(a, b, start, scaling=True, turning=True) for start in _starts(a, b, scale, allowed)]
    fits = [_straightened(a, b, fit, grain) for fit in fits]
    fits = [fit for fit in fits if fit.error <= (allowed_upright if _is_upright(fit) else allowed)]
    if not fits:
        return None
    enough = min(fit.error for fit in fits) + max(PLAINNESS * grain, 0.004 * curves.radius(b))
    return next(fit for fit in _plainest_first(a, b, scale, fits) if fit.error <= enough)


def _straightened(a: Curve, b: Curve, fit: Fit, grain: float) -> Fit:
    """Returns the fit without its turn, if that moves the outline by less than a grain, as rounding may."""
    if fit.mirrored or not 0 < abs(cmath.phase(fit.factor)) * curves.radius(b) < grain:
        return fit
    return _refine(a, b, Fit(abs(fit.factor), fit.shift), scaling=True, turning=False)


def _is_upright(fit: Fit) -> bool:
    return not fit.mirrored and abs(cmath.phase(fit.factor)) < 0.1


def _tolerance(a: Curve, b: Curve, grain: float, tolerances: tuple[float, ...]) -> float:
    """How far apart two drawings of one curve may lie, as a root mean square in pixels.

    It must not hide the detail that tells a shape from a circle.
    """
    radius = curves.radius(b)
    detail = min(float(np.abs(curve).std()) for curve in (a, b))
    rounding = grain * float(np.interp(radius / grain, RADII, tolerances))
    return max(RELATIVE_TOLERANCE * radius, min(rounding, max(0.3, 0.7 * detail)))


def _starts(a: Curve, b: Curve, scale: float, allowed: float) -> list[Fit]:
    """Rough poses: the peaks of the two curves' correlation, over the point at which one of them starts."""
    a, b = a - a.mean(), b - b.mean()
    products = np.fft.ifft(np.fft.fft(b) * np.fft.fft([a, curves.mirror(a)]).conj()) / POINTS
    errors = np.sqrt(np.maximum(0, curves.radius(b) ** 2 - np.abs(products) ** 2 / curves.radius(a) ** 2))
    peaks = (errors <= np.roll(errors, 1, 1)) & (errors <= np.roll(errors, -1, 1))
    peaks &= errors <= min(errors.min() + allowed, 5 * allowed)
    places = sorted(np.argwhere(peaks).tolist(), key=lambda place: errors[*place])[:8]
    return [Fit(scale * products[m, k] / abs(products[m, k]), 0, bool(m), errors[m, k]) for m, k in places]


def _plainest_first(a: Curve, b: Curve, scale: float, fits: list[Fit]) -> Iterator[Fit]:
    """Fits with no turn, then flips and half turns, then any turn; each unscaled before scaled."""
    sizes = [1.0, scale] if scale > 0.9 else [scale]
    for mirrored, sign in ((False, 1), (True, 1), (True, -1), (False, -1)):
        for size in sizes:
            yield _refine(a, b, Fit(sign * size, 0, mirrored), scaling=size != 1, turning=False)
    for fit in sorted(fits, key=lambda fit: (fit.mirrored, abs(cmath.phase(fit.factor)))):
        if scale > 0.9:
            yield _refine(a, b, Fit(fit.factor / abs(fit.factor), 0, fit.mirrored), scaling=False, turning=True)
        yield fit


def _refine(a: Curve, b: Curve, start: Fit, *, scaling: bool, turning: bool) -> Fit:
    """Gauss-Newton steps on the distance from each curve's points to the other curve."""
    a = curves.mirror(a) if start.mirrored else a
    factor, shift = start.factor, start.shift
    normal_a, normal_b = curves.normals(a), curves.normals(b)
    for step in range(STEPS + 1):
        moved = factor * a + shift
        distances = np.abs(moved[:, None] - b)
        to_b, to_a = distances.argmin(axis=1), distances.argmin(axis=0)
        points = np.append(moved, moved[to_a])
        offsets = np.append(b[to_b], b) - points
        normals = np.append(normal_b[to_b], normal_a[to_a] * factor / abs(factor)).conj()
        offsets *= normals
        if step == STEPS:
            break
        levers = (points - shift) * normals
        jacobian = np.array([normals.real, -normals.imag, scaling * levers.real, turning * -levers.imag])
        x, y, growth, turn = np.linalg.solve(jacobian @ jacobian.T + np.eye(4), jacobian @ offsets.real)
        factor, shift = factor * cmath.exp(complex(growth, turn)), shift + complex(x, y)
    beyond = np.maximum(0, np.abs(offsets.imag) - curves.length(b) / POINTS / 2)
    return Fit(factor, shift, start.mirrored, math.sqrt(np.mean(offsets.real**2 + beyond**2)))
