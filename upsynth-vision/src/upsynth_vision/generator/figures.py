"""Random figures of named kinds, such as triangles, stars and spirals, for the generator of freehand pictures.

A figure is a polyline, stored as an array of complex numbers, x + iy. Each lies about the origin, and is about one unit
in radius. The ranges of the random numbers were chosen so that a person would give the figure its name.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable
from random import Random

import numpy as np
from attrs import evolve, frozen

from upsynth_vision import curves
from upsynth_vision.layout import Array

POINTS = 160
ANGLES, ALONG = np.arange(POINTS) * math.tau / POINTS, np.linspace(-1, 1, POINTS)
"""The values of the parameter of a closed curve, and of an open one."""


@frozen(eq=False)
class Figure:
    """A line to draw. A closed one that is `opaque` hides what was drawn before it."""

    line: Array
    closed: bool = True
    filled: bool = False
    opaque: bool = False

    def posed(self, factor: complex = 1, shift: complex = 0) -> Figure:
        """Returns the figure scaled and turned by a complex factor, and then moved."""
        return evolve(self, line=self.line * factor + shift)

    def stretched(self, ratio: float) -> Figure:
        """Returns the figure flattened by this ratio, so that it lies along the x axis."""
        return evolve(self, line=np.asarray(self.line.real + 1j * self.line.imag / ratio, complex))

    def with_fill(self, filled: bool = True) -> Figure:
        return evolve(self, filled=filled and self.closed)


Maker = Callable[[Random], Figure]


def heading(rng: Random) -> complex:
    """Returns a random unit vector."""
    return cmath.rect(1, rng.uniform(0, math.tau))


def polyline(corners: Array, *, closed: bool = True) -> Figure:
    return Figure((curves.resample if closed else curves.resample_open)(corners + 0j, POINTS), closed)


def circle(rng: Random) -> Figure:
    return Figure(0.9 * np.exp(1j * ANGLES))


def ellipse(rng: Random) -> Figure:
    return circle(rng).stretched(rng.uniform(1.6, 2.6)).posed(1.2)


def polygon(rng: Random, sides: int) -> Figure:
    """Returns a convex polygon. A triangle is enlarged, to look as large as the others."""
    turns = np.array([i + rng.uniform(-0.17, 0.17) for i in range(sides)]) / sides
    return polyline(np.exp(1j * math.tau * turns) * (1.15 if sides == 3 else 1)).stretched(rng.uniform(1, 1.3))


def triangle(rng: Random) -> Figure:
    return polygon(rng, 3)


def quadrangle(rng: Random) -> Figure:
    return polygon(rng, 4) if rng.random() < 0.5 else rectangle(rng, rng.uniform(1, 1.5))


def rectangle(rng: Random, ratio: float = 0) -> Figure:
    return polyline(0.8 * np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])).stretched(ratio or rng.uniform(1.7, 2.8))


def many_sided(rng: Random) -> Figure:
    return polygon(rng, rng.choice((5, 6)))


def star(rng: Random) -> Figure:
    tips = rng.randint(3, 6)
    inner_radius = 0.11 * tips - 0.08
    radii = np.array([rng.uniform(0.85, 1.15) * radius for radius in [1, inner_radius] * tips])
    return polyline(radii * np.exp(1j * np.pi * np.arange(2 * tips) / tips))


def notched(rng: Random) -> Figure:
    """Returns a polygon with one corner pushed in."""
    sides = rng.randint(5, 7)
    corners = np.exp(1j * math.tau * np.array([i + rng.uniform(-0.15, 0.15) for i in range(sides)]) / sides)
    corners[0] *= rng.uniform(-0.2, 0.1)
    return polyline(corners)


def egg(rng: Random) -> Figure:
    radii = 0.9 + 0.06 * np.cos(3 * ANGLES + rng.uniform(0, 6))
    return Figure(np.exp(1j * ANGLES) * radii).stretched(rng.uniform(1, 1.5))


def blob(rng: Random) -> Figure:
    """Returns a smooth outline with two to four lobes."""
    lobes = rng.randint(2, 4)
    ripple = sum(rng.uniform(0.03, 0.09) * np.cos(k * ANGLES + rng.uniform(0, 6)) for k in (1, 2, 3, 4) if k != lobes)
    return Figure(np.exp(1j * ANGLES) * (0.8 + (0.5 - 0.08 * lobes) * np.cos(lobes * ANGLES) + ripple))


def waisted(rng: Random) -> Figure:
    """Returns two lobes along the x axis, with a neck between them."""
    x, y = np.cos(ANGLES), np.sin(ANGLES)
    return Figure(x + 1j * y * (rng.uniform(0.08, 0.16) + x**2 * (1 + rng.uniform(-0.3, 0.3) * x)))


def segment(rng: Random) -> Figure:
    return Figure(ALONG + 0j, closed=False)


def arc(rng: Random) -> Figure:
    line = np.exp(1j * np.pi * ALONG * rng.uniform(0.3, 0.65))
    return Figure(line - line.mean(), closed=False)


def wave(rng: Random) -> Figure:
    height = rng.uniform(0.25, 0.45) * np.sin(rng.uniform(3, 6) * ALONG + rng.uniform(0, 6))
    return Figure(ALONG + 1j * height, closed=False)


def zigzag(rng: Random) -> Figure:
    xs = np.linspace(-1, 1, rng.randint(2, 5) + 1)
    return polyline(xs + 1j * np.array([(-1) ** i * rng.uniform(0.25, 0.5) for i in range(len(xs))]), closed=False)


def loop(rng: Random) -> Figure:
    """Returns an open line that crosses itself once."""
    t = ALONG * rng.uniform(1.4, 1.6)
    line = (t**2 + 1j * rng.uniform(0.6, 0.9) * (t**3 - t)) / 1.6
    return Figure(line - line.mean(), closed=False)


def eight(rng: Random) -> Figure:
    return Figure(np.cos(ANGLES) + 1j * np.sin(2 * ANGLES) * rng.uniform(0.35, 0.6) * (1 + 0.3 * np.cos(ANGLES)))


def spiral(rng: Random) -> Figure:
    """Returns a spiral that runs clockwise from its middle."""
    t = (ALONG + 1) / 2
    return Figure((0.15 + 0.85 * t) * np.exp(1j * math.tau * rng.uniform(1.4, 2.4) * t), closed=False)


def ruffled(figure: Figure, rng: Random) -> Figure:
    """Returns a closed figure with its edge made wavy or toothed."""
    line = curves.resample(figure.line, 4 * POINTS)
    waves = np.sin(np.arange(len(line)) * math.tau * rng.randint(14, 22) / len(line))
    teeth = waves if rng.random() < 0.5 else np.arcsin(waves) * 0.8
    return evolve(figure, line=line + curves.normals(curves.smooth(line, 0.1)) * teeth * rng.uniform(0.05, 0.075))


BASIC = (circle, triangle, quadrangle)
CONVEX = (*BASIC, ellipse, many_sided, egg)
CONCAVE = (star, notched, blob)
STRAIGHT = (triangle, quadrangle, many_sided, star, notched)
SMOOTH = (circle, ellipse, egg, blob)
CLOSED = (*CONVEX, *CONCAVE)
OPEN = (segment, arc, wave, zigzag)
