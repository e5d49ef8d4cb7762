"""A picture as a hand draws it and a scanner reads it: with wobble, an uneven line and noise."""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from upsynth_vision import curves
from upsynth_vision.generator.canvas import TRIES, Misfit, require
from upsynth_vision.generator.figures import Drawn, Maker, circle, heading
from upsynth_vision.layout import Array

SIDE = 100
MARGIN, CLEARANCE = 6, 5.5
"""From the edge, and between lines that do not touch."""
FINE = 4
"""The pen draws this many times larger than the scan."""
WOBBLE = 0.012
"""How far the hand strays, as a share of the figure's radius, on top of a fifth of a pixel."""
TINY, SMALL, MEDIUM, LARGE = (4.5, 6.5), (6.5, 10), (12, 19), (24, 38)
"""Ranges of radii."""


class Page:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.figures: list[Drawn] = []

    def make(self, makers: Maker | Sequence[Maker], size: tuple[float, float], filled: bool | None = False) -> Drawn:
        """A figure of one of these kinds, turned at random. With `filled=None`, chance fills it or not."""
        figure = (makers if callable(makers) else self.rng.choice(makers))(self.rng)
        figure = figure.solid(self.rng.random() < 0.4 if filled is None else filled)
        return figure.posed(self.rng.uniform(*size) * heading(self.rng))

    def dot(self) -> Drawn:
        return self.make(circle, (1.3, 2), True)

    def put(self, *group: Drawn, inside: Drawn | None = None) -> Drawn:
        """Moves figures as one to a free place, and returns the first."""
        points = np.concatenate([member.line for member in group])
        spans = [(MARGIN - along.min(), SIDE - MARGIN - along.max()) for along in (points.real, points.imag)]
        require(all(low <= high for low, high in spans))
        for _ in range(3 * TRIES):
            shift = complex(*(self.rng.uniform(*span) for span in spans))
            moved = [member.posed(1, shift) for member in group]
            if all(_fits(new, old, old is inside) for new in moved for old in self.figures):
                self.figures += moved
                return moved[0]
        raise Misfit

    def scatter(self, *figures: Drawn, inside: Drawn | None = None) -> list[complex]:
        """Puts each figure in a free place of its own, and returns the places."""
        return [complex(self.put(figure, inside=inside).line.mean()) for figure in figures]

    def arrange(self, figures: Sequence[Drawn], places: Sequence[complex], inside: Drawn | None = None) -> None:
        group = [figure.posed(1, place) for figure, place in zip(figures, places, strict=True)]
        require(all(_fits(a, b, False) for i, a in enumerate(group) for b in group[:i]))
        self.put(*group, inside=inside)

    def scan(self) -> Image.Image:
        noise = np.random.default_rng(self.rng.getrandbits(32))
        sheet = Image.new("L", (FINE * SIDE,) * 2, 255)
        pen, nib = ImageDraw.Draw(sheet), self.rng.uniform(1.5, 2.3)
        for figure in self.figures:
            line = figure.line
            line = (curves.resample if figure.closed else curves.resample_open)(line, 8 + int(4 * curves.length(line)))
            stray = 0.2 + WOBBLE * float(np.abs(line - line.mean()).mean())
            line = FINE * (line + stray * (_drift(noise, len(line)) + 1j * _drift(noise, len(line))))
            if figure.filled or figure.opaque:
                pen.polygon(curves.to_outline(line), fill=0 if figure.filled else 255)
            widths = FINE * np.maximum(1.3, nib * (1 + 0.15 * _drift(noise, len(line))))
            for point, reach in zip(line.tolist(), (widths / 2 - 0.5).tolist(), strict=True):
                pen.circle((point.real, point.imag), reach, fill=0)
        levels = ndimage.gaussian_filter(np.asarray(sheet.reduce(FINE), float), 0.4) + noise.normal(0, 14, (SIDE, SIDE))
        ink = (levels < 140) | (noise.random(levels.shape) < 2e-4)
        return Image.fromarray(np.uint8(255) * ~ink)


def _drift(noise: np.random.Generator, count: int) -> Array:
    """A slow random wave that ends where it starts, with a spread of 1."""
    waves = np.arange(1, 3 + count // 120)[:, None]
    phases = waves * np.arange(count) * math.tau / count + noise.uniform(0, math.tau, waves.shape)
    total = (np.cos(phases) * noise.uniform(0.3, 1, waves.shape) / np.sqrt(waves)).sum(0)
    return np.asarray(total / total.std())


def _fits(new: Drawn, old: Drawn, inside: bool) -> bool:
    if curves.encloses(old.line, new.line[0]) != inside or curves.encloses(new.line, old.line[0]):
        return False
    return bool(np.abs(new.line[::2, None] - old.line[::2]).min() >= CLEARANCE)
