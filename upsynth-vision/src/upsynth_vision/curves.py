"""Plane geometry on polygons that are stored as arrays of complex numbers, x + iy, with y running down.

A *curve* is closed: its last point joins its first. A *line* is open. An `Outline` is a curve as a tuple of (x, y)
pairs.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upsynth_vision.scene import Outline

Curve = NDArray[np.complex128]
_HULL_DIRECTIONS = np.exp(-2j * np.pi * np.arange(96) / 96)[:, None]
_COARSE_POINTS = 200
"""About how many points of each curve `gap` compares in its first pass."""


def rolled(curve: Curve, steps: int) -> Curve:
    """Returns `np.roll(curve, steps)` for fewer steps than points, without that function's overhead."""
    return np.concatenate((curve[-steps:], curve[:-steps]))


def length(curve: Curve) -> float:
    return float(np.abs(rolled(curve, -1) - curve).sum())


def open_length(line: Curve) -> float:
    return float(np.abs(line[1:] - line[:-1]).sum())


def resample(curve: Curve, count: int) -> Curve:
    """Returns `count` points at equal steps along the curve."""
    closed = np.concatenate((curve, curve[:1]))
    along = np.concatenate(([0], np.abs(closed[1:] - curve).cumsum()))
    points: Curve = np.interp(np.arange(count) * along[-1] / count, along, closed)
    return points


def resample_open(line: Curve, count: int) -> Curve:
    """Returns `count` points at equal steps from one end of an open line to the other."""
    along = np.append(0, np.abs(np.diff(line)).cumsum())
    points: Curve = np.interp(np.linspace(0, along[-1], count), along, line)
    return points


def smooth(curve: Curve, sigma: float) -> Curve:
    """Returns an evenly sampled curve after a Gaussian blur along it, by FFT. `sigma` is a length."""
    steps = sigma * len(curve) / length(curve)
    return np.fft.ifft(np.fft.fft(curve) * np.exp(-2 * (np.pi * steps * _frequencies(len(curve))) ** 2))


_frequencies = lru_cache(1024)(np.fft.fftfreq)


def normals(curve: Curve) -> Curve:
    """Returns unit vectors across the curve, which point inward if it runs clockwise."""
    across: Curve = 1j * np.exp(1j * np.angle(rolled(curve, -1) - rolled(curve, 1)))
    return across


def angles_between_scales(curve: Curve, fine: float, coarse: float) -> NDArray[np.float64]:
    """Returns the angle at each point between the curve blurred by `fine` and by `coarse`: how much it wiggles."""
    return np.abs(np.angle(normals(smooth(curve, fine)) / normals(smooth(curve, coarse))))


def hull(points: Curve) -> Curve:
    """Returns an approximate convex hull, clockwise: the points that lie farthest in each of many directions."""
    farthest = (points * _HULL_DIRECTIONS).real.argmax(1)
    is_new = farthest != np.roll(farthest, 1)
    corners: Curve = points[farthest[is_new] if is_new.any() else farthest]
    return corners


def circle_fit(points: Curve) -> tuple[complex, float, float]:
    """Returns the centre, radius and root mean square error of Taubin's algebraic fit. A line has a vast radius."""
    centred = points - points.mean()
    variance = float(np.mean(np.abs(centred) ** 2)) + 1e-9
    terms = np.array([(np.abs(centred) ** 2 - variance) / (2 * np.sqrt(variance)), centred.real, centred.imag])
    squared_errors, vectors = np.linalg.eigh(terms @ terms.T / len(points))
    a, b, c = vectors[:, 0]
    centre = -complex(b, c) * np.sqrt(variance) / (a or 1e-12)
    return complex(centre + points.mean()), math.sqrt(abs(centre) ** 2 + variance), math.sqrt(abs(squared_errors[0]))


def area(curve: Curve) -> float:
    """Returns the area enclosed, by the shoelace formula. It is positive if the curve runs clockwise on the screen."""
    return float((curve.conj() * rolled(curve, -1)).imag.sum() / 2)


def centroid(curve: Curve) -> complex:
    """Returns the centroid of the area enclosed."""
    after = rolled(curve, -1)
    weights = (curve.conj() * after).imag
    return complex(((curve + after) * weights).sum() / (3 * weights.sum()))


def radius(curve: Curve) -> float:
    """Returns an evenly sampled curve's root mean square distance from the origin."""
    return float(np.sqrt(np.vdot(curve, curve).real / len(curve)))


def mirror(curve: Curve) -> Curve:
    """Returns the curve mirrored left to right, still running the same way round."""
    return -curve[::-1].conj()


def gap(a: Curve, b: Curve) -> float:
    """Returns the least distance between two evenly sampled curves, by a coarse search and then a fine one."""
    stride_a, stride_b = 1 + len(a) // _COARSE_POINTS, 1 + len(b) // _COARSE_POINTS
    coarse = np.abs(a[::stride_a, None] - b[::stride_b])
    nearest_a, nearest_b = np.unravel_index(coarse.argmin(), coarse.shape)
    part_a = a.take(nearest_a * stride_a + np.arange(-2 * stride_a, 2 * stride_a + 1), mode="wrap")
    part_b = b.take(nearest_b * stride_b + np.arange(-2 * stride_b, 2 * stride_b + 1), mode="wrap")
    return float(np.abs(part_a[:, None] - part_b).min())


def encloses(outer: Curve, points: Any) -> Any:
    """Returns whether a point lies inside the curve; or, for an array of points, whether each does."""
    from skimage.measure import points_in_poly

    pairs = (np.column_stack([np.real(z), np.imag(z)]) for z in (points, outer))
    return points_in_poly(*pairs).reshape(np.shape(points))  # type: ignore[no-untyped-call]


def from_outline(outline: Outline) -> Curve:
    return np.array([complex(x, y) for x, y in outline])


def to_outline(curve: Curve) -> Outline:
    return tuple(zip(curve.real.round(3).tolist(), curve.imag.round(3).tolist(), strict=True))
