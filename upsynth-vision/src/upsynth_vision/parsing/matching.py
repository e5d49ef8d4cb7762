"""Decides whether one closed curve is a copy of another, and finds the similarity transform between them.

Circular cross-correlation of the two curves gives rough poses, and point-to-line iterative closest points refines them.
A symmetrical curve fits in several poses, and the *plainest* is returned: unturned before turned, unscaled before
scaled. Curves are arrays of complex numbers, x + iy, so one complex factor both scales and turns. A *grain* is the
finest detail that a curve can show, which is about a pixel. Below, `a` is the original and `b` the copy.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterator

import numpy as np
from attrs import frozen

from upsynth_vision import curves
from upsynth_vision.curves import Curve

POINTS, ITERATIONS, MOST_STARTS = 64, 3, 8
BLUR = 0.6
"""In grains. It smooths away the pixel grid."""
RADII, TOLERANCES = (0, 4, 7.5, 10), (0, 0.22, 0.32, 0.48)
"""The error allowed at each radius, in grains. Rounding can cause half a grain, but small shapes fit by luck."""
UPRIGHT_TOLERANCES = (0, 0.45, 0.5, 0.55)
"""The same for an unturned copy, which seldom fits by chance. It allows for all of the rounding."""
UPRIGHT_TURN = 0.1
"""In radians. A copy that is turned by less counts as unturned."""
RELATIVE_TOLERANCE = 0.02
"""A large copy may be off by this share of its radius."""
PLAINNESS, RELATIVE_PLAINNESS = 0.06, 0.004
"""The further error that a plainer pose is allowed, in grains or as a share of the radius."""
NEARLY_UNSCALED = 0.9
"""Above this ratio of their radii, the curves may be of one size."""


@frozen
class Fit:
    """The copy is `factor * original + shift`, mirrored first if `mirrored`, to within `error` pixels."""

    factor: complex = 1
    shift: complex = 0
    mirrored: bool = False
    error: float = 0


def match(original: Curve, copy: Curve, grain: float) -> Fit | None:
    """Returns the plainest pose in which `original` fits the no larger `copy`, or None. Both lie about the origin."""
    if len(original) == len(copy) and np.allclose(original, copy):
        return Fit()
    scale = curves.radius(copy) / curves.radius(original)
    blur = max(BLUR * grain, curves.length(copy) / POINTS / 3)
    a = curves.resample(curves.smooth(original, blur / scale), POINTS)
    b = curves.resample(curves.smooth(copy, blur), POINTS)
    allowed, allowed_upright = (_tolerance(a * scale, b, grain, table) for table in (TOLERANCES, UPRIGHT_TOLERANCES))
    fits = [_refine(a, b, start, scaling=True, turning=True) for start in _rough_poses(a, b, scale, allowed)]
    fits = [_straightened(a, b, fit, grain) for fit in fits]
    fits = [fit for fit in fits if fit.error <= (allowed_upright if _is_upright(fit) else allowed)]
    if not fits:
        return None
    good_enough = min(fit.error for fit in fits) + max(PLAINNESS * grain, RELATIVE_PLAINNESS * curves.radius(b))
    return next(fit for fit in _plainest_first(a, b, scale, fits) if fit.error <= good_enough)


def _straightened(a: Curve, b: Curve, fit: Fit, grain: float) -> Fit:
    """Returns the fit without its turn, if that moves the outline by less than a grain, as rounding may."""
    if fit.mirrored or not 0 < abs(cmath.phase(fit.factor)) * curves.radius(b) < grain:
        return fit
    return _refine(a, b, Fit(abs(fit.factor), fit.shift), scaling=True, turning=False)


def _is_upright(fit: Fit) -> bool:
    return not fit.mirrored and abs(cmath.phase(fit.factor)) < UPRIGHT_TURN


def _tolerance(a: Curve, b: Curve, grain: float, tolerances: tuple[float, ...]) -> float:
    """Returns how far apart two drawings of one curve may lie, as a root mean square in pixels."""
    radius = curves.radius(b)
    rounding = grain * float(np.interp(radius / grain, RADII, tolerances))
    # The allowance for rounding must not hide the detail that tells either curve from a circle.
    detail = min(float(np.abs(curve).std()) for curve in (a, b))
    return max(RELATIVE_TOLERANCE * radius, min(rounding, max(0.3, 0.7 * detail)))


def _rough_poses(a: Curve, b: Curve, scale: float, allowed: float) -> list[Fit]:
    """Returns the best local minima of the Procrustes error, over the starting point of `a` and of its mirror image."""
    a, b = a - a.mean(), b - b.mean()
    correlations = np.fft.ifft(np.fft.fft(b) * np.fft.fft([a, curves.mirror(a)]).conj()) / POINTS
    errors = np.sqrt(np.maximum(0, curves.radius(b) ** 2 - np.abs(correlations) ** 2 / curves.radius(a) ** 2))
    is_minimum = (errors <= np.roll(errors, 1, 1)) & (errors <= np.roll(errors, -1, 1))
    is_promising = errors <= min(errors.min() + allowed, 5 * allowed)
    poses = []
    for mirrored, start in np.argwhere(is_minimum & is_promising):
        turn = correlations[mirrored, start]
        poses.append(Fit(scale * turn / abs(turn), 0, bool(mirrored), errors[mirrored, start]))
    return sorted(poses, key=lambda pose: pose.error)[:MOST_STARTS]


def _plainest_first(a: Curve, b: Curve, scale: float, fits: list[Fit]) -> Iterator[Fit]:
    """Yields fits with no turn, then flips and half turns, then any turn; each unscaled before scaled."""
    sizes = [1.0, scale] if scale > NEARLY_UNSCALED else [scale]
    for mirrored, sign in ((False, 1), (True, 1), (True, -1), (False, -1)):
        for size in sizes:
            yield _refine(a, b, Fit(sign * size, 0, mirrored), scaling=size != 1, turning=False)
    for fit in sorted(fits, key=lambda fit: (fit.mirrored, abs(cmath.phase(fit.factor)))):
        if scale > NEARLY_UNSCALED:
            yield _refine(a, b, Fit(fit.factor / abs(fit.factor), 0, fit.mirrored), scaling=False, turning=True)
        yield fit


def _refine(a: Curve, b: Curve, start: Fit, *, scaling: bool, turning: bool) -> Fit:
    """Returns a fit after damped Gauss-Newton steps on the distance from each curve's points to the other curve."""
    a = curves.mirror(a) if start.mirrored else a
    factor, shift = start.factor, start.shift
    normal_a, normal_b = curves.normals(a), curves.normals(b)
    is_free = np.array([[True], [True], [scaling], [turning]])
    for iteration in range(ITERATIONS + 1):
        moved = factor * a + shift
        distances = np.abs(moved[:, None] - b)
        nearest_b, nearest_a = distances.argmin(axis=1), distances.argmin(axis=0)
        points = np.append(moved, moved[nearest_a])
        # Multiplying by a normal's conjugate splits an offset into parts across (real) and along (imaginary) the curve.
        frames = np.append(normal_b[nearest_b], normal_a[nearest_a] * factor / abs(factor)).conj()
        offsets = (np.append(b[nearest_b], b) - points) * frames
        if iteration == ITERATIONS:
            break
        arms = (points - shift) * frames
        jacobian = np.where(is_free, [frames.real, -frames.imag, arms.real, -arms.imag], 0)
        x, y, growth, turn = np.linalg.solve(jacobian @ jacobian.T + np.eye(4), jacobian @ offsets.real)
        factor, shift = factor * cmath.exp(complex(growth, turn)), shift + complex(x, y)
    # Along the curve, an offset of up to half the points' spacing is only an effect of sampling.
    along = np.maximum(0, np.abs(offsets.imag) - curves.length(b) / POINTS / 2)
    return Fit(factor, shift, start.mirrored, math.sqrt(np.mean(offsets.real**2 + along**2)))
