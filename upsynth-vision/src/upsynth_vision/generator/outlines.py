"""Random jagged outlines."""

from __future__ import annotations

from random import Random

import numpy as np

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.scene import Outline

HALVINGS = 4
ROUGHNESS = 0.17
"""How far a side's midpoint may be pushed, as a share of the side."""
WAIST = 0.3
"""No point lies nearer the middle than this share of the reach, so that a small copy stays hollow."""


def random_curve(rng: Random, radius: float) -> Curve:
    """Four corners, one to a quadrant, with sides roughened by midpoint displacement. Its centroid is the origin."""
    while True:
        turn = rng.random()
        angles = np.array([turn + (quadrant + rng.uniform(0.1, 0.9)) / 4 for quadrant in range(4)])
        curve: Curve = np.array([rng.uniform(0.45, 1) for _ in angles]) * np.exp(2j * np.pi * angles)
        for _ in range(HALVINGS):
            pushes = np.array([rng.uniform(-ROUGHNESS, ROUGHNESS) for _ in curve])
            middles = curve + np.diff(curve, append=curve[0]) * (0.5 + 1j * pushes)
            curve = np.column_stack([curve, middles]).ravel()
        # A curve that always advances round the origin cannot cross itself.
        if np.abs(curve).min() >= WAIST and (np.roll(curve, -1) / curve).imag.min() > 0:
            curve -= curves.centroid(curve)
            return curve * (radius / curves.radius(curves.resample(curve, len(curve))))


def random_outline(rng: Random) -> Outline:
    """A new outline of radius 1, like those of the SVRT."""
    return curves.to_outline(random_curve(rng, 1))
