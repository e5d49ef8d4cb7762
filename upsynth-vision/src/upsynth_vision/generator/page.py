"""A page for the generator of freehand pictures. It places figures at random, then imitates a pen and a scanner.

A `Figure` is a polyline of complex numbers, x + iy, and a `Maker` returns a random figure of one kind, such as a
triangle.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations
from random import Random

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from upsynth_vision import curves
from upsynth_vision.generator.canvas import TRIES, NoRoomError, require
from upsynth_vision.generator.figures import Figure, Maker, circle, heading
from upsynth_vision.layout import Array

SIDE = 100
MARGIN, CLEARANCE = 6, 5.5
"""The least distance from the page's edge, and between lines that do not touch, in pixels."""
SUPERSAMPLING = 4
"""The pen draws this many times larger than the scan."""
WOBBLE = 0.012
"""How far the hand strays, as a share of the figure's radius, on top of a fifth of a pixel."""
FILL_CHANCE = 0.4
SCAN_BLUR, SCAN_NOISE, INK_THRESHOLD, DUST_CHANCE = 0.4, 14, 140, 2e-4
"""The scanner's blur in pixels, its noise and its threshold in grey levels, and the chance of a speck in a pixel."""
TINY, SMALL, MEDIUM, LARGE = (4.5, 6.5), (6.5, 10), (12, 19), (24, 38)
"""Ranges of radii."""


class Page:
    """A square picture under construction. Its methods raise `NoRoomError` if they find no place."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.figures: list[Figure] = []

    def make(self, makers: Maker | Sequence[Maker], size: tuple[float, float], filled: bool | None = False) -> Figure:
        """Returns a figure of one of these kinds, with a radius in the range `size`. `filled=None` is random."""
        figure = (makers if callable(makers) else self.rng.choice(makers))(self.rng)
        figure = figure.with_fill(self.rng.random() < FILL_CHANCE if filled is None else filled)
        return figure.posed(self.rng.uniform(*size) * heading(self.rng))

    def dot(self) -> Figure:
        return self.make(circle, (1.3, 2), True)

    def put(self, *group: Figure, inside: Figure | None = None) -> Figure:
        """Moves figures as a rigid group to a free place, perhaps `inside` an earlier figure. Returns the first."""
        points = np.concatenate([member.line for member in group])
        spans = [(MARGIN - along.min(), SIDE - MARGIN - along.max()) for along in (points.real, points.imag)]
        require(all(low <= high for low, high in spans))
        for _ in range(3 * TRIES):
            shift = complex(*(self.rng.uniform(*span) for span in spans))
            moved = [member.posed(1, shift) for member in group]
            if all(_fits(new, old, old is inside) for new in moved for old in self.figures):
                self.figures += moved
                return moved[0]
        raise NoRoomError

    def scatter(self, *figures: Figure, inside: Figure | None = None) -> list[complex]:
        """Puts each figure in a free place of its own, and returns the places."""
        return [complex(self.put(figure, inside=inside).line.mean()) for figure in figures]

    def arrange(self, figures: Sequence[Figure], offsets: Sequence[complex]) -> None:
        """Puts the figures at these offsets from one free place."""
        group = [figure.posed(1, offset) for figure, offset in zip(figures, offsets, strict=True)]
        require(all(_fits(later, earlier, inside=False) for earlier, later in combinations(group, 2)))
        self.put(*group)

    def scan(self) -> Image.Image:
        """Returns the page in black and white, drawn with a shaky pen and then blurred, made noisy and thresholded."""
        noise = np.random.default_rng(self.rng.getrandbits(32))
        sheet = Image.new("L", (SUPERSAMPLING * SIDE,) * 2, 255)
        pen_width = self.rng.uniform(1.5, 2.3)
        for figure in self.figures:
            _draw_by_hand(ImageDraw.Draw(sheet), figure, pen_width, noise)
        levels = ndimage.gaussian_filter(np.asarray(sheet.reduce(SUPERSAMPLING), float), SCAN_BLUR)
        levels += noise.normal(0, SCAN_NOISE, levels.shape)
        ink = (levels < INK_THRESHOLD) | (noise.random(levels.shape) < DUST_CHANCE)
        return Image.fromarray(np.uint8(255) * ~ink)


def _draw_by_hand(pen: ImageDraw.ImageDraw, figure: Figure, pen_width: float, noise: np.random.Generator) -> None:
    """Draws a figure as a row of discs, whose places and widths drift slowly."""
    resample = curves.resample if figure.closed else curves.resample_open
    count = 8 + int(SUPERSAMPLING * curves.length(figure.line))
    line = resample(figure.line, count)
    wobble = 0.2 + WOBBLE * float(np.abs(line - line.mean()).mean())
    line = SUPERSAMPLING * (line + wobble * (_drift(noise, count) + 1j * _drift(noise, count)))
    if figure.filled or figure.opaque:
        pen.polygon(curves.to_outline(line), fill=0 if figure.filled else 255)
    widths = SUPERSAMPLING * np.maximum(1.3, pen_width * (1 + 0.15 * _drift(noise, count)))
    for point, radius in zip(line.tolist(), (widths / 2 - 0.5).tolist(), strict=True):
        pen.circle((point.real, point.imag), radius, fill=0)


def _drift(noise: np.random.Generator, count: int) -> Array:
    """Returns smooth periodic noise with a standard deviation of 1: a sum of a few slow waves."""
    frequencies = np.arange(1, 3 + count // 120)[:, None]
    phases = frequencies * np.arange(count) * math.tau / count + noise.uniform(0, math.tau, frequencies.shape)
    total = (np.cos(phases) * noise.uniform(0.3, 1, frequencies.shape) / np.sqrt(frequencies)).sum(0)
    return np.asarray(total / total.std())


def _fits(new: Figure, old: Figure, inside: bool) -> bool:
    """Returns whether a new figure keeps clear of an old one, and lies inside it or outside as asked."""
    if curves.encloses(old.line, new.line[0]) != inside or curves.encloses(new.line, old.line[0]):
        return False
    return bool(np.abs(new.line[::2, None] - old.line[::2]).min() >= CLEARANCE)
