"""Closed curves as arrays of complex numbers, x + iy. The last point joins the first."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upsynth_vision.scene import Outline

Curve = NDArray[np.complex128]
_DIRECTIONS = np.exp(-2j * np.pi * np.arange(96) / 96)[:, None]


def rolled(curve: Curve, steps: int) -> Curve:
    """`np.roll` by less than a whole turn, without its overhead."""
    return np.concatenate((curve[-steps:], curve[:-steps]))


def length(curve: Curve) -> float:
    return float(np.abs(rolled(curve, -1) - curve).sum())


def open_length(line: Curve) -> float:
    return float(np.abs(line[1:] - line[:-1]).sum())


def resample(curve: Curve, count: int) -> Curve:
    """`count` points at equal steps along the curve."""
    closed = np.concatenate((curve, curve[:1]))
    along = np.concatenate(([0], np.abs(closed[1:] - curve).cumsum()))
    points: Curve = np.interp(np.arange(count) * along[-1] / count, along, closed)
    return points


def resample_open(line: Curve, count: int) -> Curve:
    """`count` points at equal steps from one end of an open line to the other."""
    along = np.append(0, np.abs(np.diff(line)).cumsum())
    points: Curve = np.interp(np.linspace(0, along[-1], count), along, line)
    return points


def smooth(curve: Curve, sigma: float) -> Curve:
    """A Gaussian blur along an evenly sampled curve. `sigma` is a length."""
    steps = sigma * len(curve) / length(curve)
    return np.fft.ifft(np.fft.fft(curve) * np.exp(-2 * (np.pi * steps * _frequencies(len(curve))) ** 2))


_frequencies = lru_cache(1024)(np.fft.fftfreq)


def normals(curve: Curve) -> Curve:
    """Unit vectors across the curve, which point inward if it runs clockwise."""
    across: Curve = 1j * np.exp(1j * np.angle(rolled(curve, -1) - rolled(curve, 1)))
    return across


def strays(curve: Curve, detail: float, course: float) -> NDArray[np.float64]:
    """At each point, the angle between the curve's directions under a slight blur and under a wide one."""
    return np.abs(np.angle(normals(smooth(curve, detail)) / normals(smooth(curve, course))))


def hull(points: Curve) -> Curve:
    """The points that lie farthest in each of many directions, clockwise: all but the convex hull."""
    farthest = (points * _DIRECTIONS).real.argmax(1)
    corners: Curve = points[farthest[(farthest != np.roll(farthest, 1)) | (np.ptp(farthest) == 0)]]
    return corners


def circle_fit(points: Curve) -> tuple[complex, float, float]:
    """The centre and radius of the best circle, which is vast for a line, and the points' error (Taubin's fit)."""
    z = points - points.mean()
    size = float(np.mean(np.abs(z) ** 2)) + 1e-9
    terms = np.array([(np.abs(z) ** 2 - size) / (2 * np.sqrt(size)), z.real, z.imag])
    errors, vectors = np.linalg.eigh(terms @ terms.T / len(z))
    a, b, c = vectors[:, 0]
    centre = -complex(b, c) * np.sqrt(size) / (a or 1e-12)
    return complex(centre + points.mean()), float(np.sqrt(abs(centre) ** 2 + size)), float(np.sqrt(abs(errors[0])))


def area(curve: Curve) -> float:
    """The area enclosed: positive if the curve runs clockwise on the screen."""
    return float((curve.conj() * rolled(curve, -1)).imag.sum() / 2)


def centroid(curve: Curve) -> complex:
    """The centroid of the area enclosed."""
    after = rolled(curve, -1)
    weights = (curve.conj() * after).imag
    return complex(((curve + after) * weights).sum() / (3 * weights.sum()))


def radius(curve: Curve) -> float:
    """An evenly sampled curve's root mean square distance from the origin."""
    return float(np.sqrt(np.vdot(curve, curve).real / len(curve)))


def mirror(curve: Curve) -> Curve:
    """The curve mirrored left to right, still running the same way round."""
    return -curve[::-1].conj()


def gap(a: Curve, b: Curve) -> float:
    """The least distance between two evenly sampled curves. Long ones are searched coarsely, then near the best."""
    strides = 1 + len(a) // 200, 1 + len(b) // 200
    coarse = np.abs(a[:: strides[0], None] - b[:: strides[1]])
    a, b = (
        curve.take(best * stride + np.arange(-2 * stride, 2 * stride + 1), mode="wrap")
        for curve, best, stride in zip((a, b), np.unravel_index(coarse.argmin(), coarse.shape), strides, strict=True)
    )
    return float(np.abs(a[:, None] - b).min())


def encloses(outer: Curve, points: Any) -> Any:
    """Whether a point lies inside the curve; or, for an array of points, whether each does."""
    from skimage.measure import points_in_poly

    pairs = (np.column_stack([np.real(z), np.imag(z)]) for z in (points, outer))
    return points_in_poly(*pairs).reshape(np.shape(points))  # type: ignore[no-untyped-call]


def from_outline(outline: Outline) -> Curve:
    return np.array([complex(x, y) for x, y in outline])


def to_outline(curve: Curve) -> Outline:
    return tuple(zip(curve.real.round(3).tolist(), curve.imag.round(3).tolist(), strict=True))
