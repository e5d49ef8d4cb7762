"""Random figures with a name, about the origin and about one unit in radius."""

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
ROUND = np.arange(POINTS) * math.tau / POINTS
ALONG = np.linspace(-1, 1, POINTS)


@frozen(eq=False)
class Drawn:
    """A line to draw. A closed one that is `opaque` hides what was drawn before it."""

    line: Array
    closed: bool = True
    filled: bool = False
    opaque: bool = False

    def posed(self, factor: complex = 1, shift: complex = 0) -> Drawn:
        return evolve(self, line=self.line * factor + shift)

    def stretched(self, ratio: float) -> Drawn:
        """Flattened, so that it lies along the x axis."""
        return evolve(self, line=np.asarray(self.line.real + 1j * self.line.imag / ratio, complex))

    def solid(self, filled: bool = True) -> Drawn:
        return evolve(self, filled=filled and self.closed)


Maker = Callable[[Random], Drawn]


def heading(rng: Random) -> complex:
    return cmath.rect(1, rng.uniform(0, math.tau))


def through(corners: Array, *, closed: bool = True) -> Drawn:
    return Drawn((curves.resample if closed else curves.resample_open)(corners + 0j, POINTS), closed)


def circle(rng: Random) -> Drawn:
    return Drawn(0.9 * np.exp(1j * ROUND))


def ellipse(rng: Random) -> Drawn:
    return circle(rng).stretched(rng.uniform(1.6, 2.6)).posed(1.2)


def polygon(rng: Random, sides: int) -> Drawn:
    """A convex one."""
    turns = np.array([i + rng.uniform(-0.17, 0.17) for i in range(sides)]) / sides
    return through(np.exp(1j * math.tau * turns) * (1.15 if sides == 3 else 1)).stretched(rng.uniform(1, 1.3))


def triangle(rng: Random) -> Drawn:
    return polygon(rng, 3)


def quadrangle(rng: Random) -> Drawn:
    return polygon(rng, 4) if rng.random() < 0.5 else rectangle(rng, rng.uniform(1, 1.5))


def rectangle(rng: Random, ratio: float = 0) -> Drawn:
    return through(0.8 * np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])).stretched(ratio or rng.uniform(1.7, 2.8))


def many_sided(rng: Random) -> Drawn:
    return polygon(rng, rng.choice((5, 6)))


def star(rng: Random) -> Drawn:
    points = rng.randint(3, 6)
    reach = np.array([rng.uniform(0.85, 1.15) * (0.11 * points - 0.08 if i % 2 else 1) for i in range(2 * points)])
    return through(reach * np.exp(1j * np.pi * np.arange(2 * points) / points))


def notched(rng: Random) -> Drawn:
    """A polygon with one corner pushed in."""
    sides = rng.randint(5, 7)
    corners = np.exp(1j * math.tau * np.array([i + rng.uniform(-0.15, 0.15) for i in range(sides)]) / sides)
    corners[0] *= rng.uniform(-0.2, 0.1)
    return through(corners)


def egg(rng: Random) -> Drawn:
    return Drawn(np.exp(1j * ROUND) * (0.9 + 0.06 * np.cos(3 * ROUND + rng.uniform(0, 6)))).stretched(
        rng.uniform(1, 1.5)
    )


def blob(rng: Random) -> Drawn:
    """Smooth, with a dent or several."""
    lobes = rng.randint(2, 4)
    ripple = sum(rng.uniform(0.03, 0.09) * np.cos(k * ROUND + rng.uniform(0, 6)) for k in (1, 2, 3, 4) if k != lobes)
    return Drawn(np.exp(1j * ROUND) * (0.8 + (0.5 - 0.08 * lobes) * np.cos(lobes * ROUND) + ripple))


def waisted(rng: Random) -> Drawn:
    """Two lobes along the x axis, and a neck between them."""
    x, y = np.cos(ROUND), np.sin(ROUND)
    return Drawn(x + 1j * y * (rng.uniform(0.08, 0.16) + x**2 * (1 + rng.uniform(-0.3, 0.3) * x)))


def segment(rng: Random) -> Drawn:
    return Drawn(ALONG + 0j, closed=False)


def arc(rng: Random, turn: float = 0) -> Drawn:
    """`turn` is its share of a circle."""
    line = np.exp(1j * np.pi * ALONG * (turn or rng.uniform(0.3, 0.65)))
    return Drawn(line - line.mean(), closed=False)


def wave(rng: Random) -> Drawn:
    height = rng.uniform(0.25, 0.45) * np.sin(rng.uniform(3, 6) * ALONG + rng.uniform(0, 6))
    return Drawn(ALONG + 1j * height, closed=False)


def zigzag(rng: Random, pieces: int = 0) -> Drawn:
    xs = np.linspace(-1, 1, (pieces or rng.randint(2, 5)) + 1)
    return through(xs + 1j * np.array([(-1) ** i * rng.uniform(0.25, 0.5) for i in range(len(xs))]), closed=False)


def loop(rng: Random) -> Drawn:
    """An open line that crosses itself once."""
    t = ALONG * rng.uniform(1.4, 1.6)
    line = (t**2 + 1j * rng.uniform(0.6, 0.9) * (t**3 - t)) / 1.6
    return Drawn(line - line.mean(), closed=False)


def eight(rng: Random) -> Drawn:
    return Drawn(np.cos(ROUND) + 1j * np.sin(2 * ROUND) * rng.uniform(0.35, 0.6) * (1 + 0.3 * np.cos(ROUND)))


def spiral(rng: Random) -> Drawn:
    """It runs clockwise from its middle."""
    t = (ALONG + 1) / 2
    return Drawn((0.15 + 0.85 * t) * np.exp(1j * math.tau * rng.uniform(1.4, 2.4) * t), closed=False)


def ruffled(figure: Drawn, rng: Random) -> Drawn:
    """A closed figure with a wavy or toothed edge."""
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
