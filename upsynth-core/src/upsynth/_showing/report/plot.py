"""Computes the coordinates for a report's two plots. The page draws them as SVG, so no plotting library is needed.

One plot shows the search's best total and its lower bound, in bits, over time. The other is a scatter plot of the
alternatives, which are the shortest programs found: the bits of each program against those of the data given it.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from attrs import frozen

from upsynth._model.model import Alternative, Model

Point = tuple[float, float]

LEAST_SECONDS, LEAST_BITS = 1e-3, 1.0
"""The axes of the progress plot span at least this much, even if the search ended at once."""
MARGIN_BITS = 1.0
"""The room around the points of the scatter plot."""


@frozen
class Axes:
    """The values at the four edges of a plot, and its size in SVG units."""

    left: float
    right: float
    bottom: float
    top: float
    width: int = 400
    height: int = 130

    def place(self, point: Point) -> Point:
        """Returns a point's SVG coordinates, in which y runs downward."""
        x = self.width * (point[0] - self.left) / (self.right - self.left)
        y = self.height * (self.top - point[1]) / (self.top - self.bottom)
        return round(x, 1), round(y, 1)


def progress_plot(model: Model) -> tuple[Axes, list[Point], list[Point]]:
    """Returns the axes, the line of the best total, and the line of the lower bound, which may be empty."""
    seconds = max(model.seconds, LEAST_SECONDS)
    best = [(step.seconds, step.best) for step in model.history if step.best is not None]
    bound = [(step.seconds, step.bound) for step in model.history if step.bound is not None]
    best.append((seconds, model.bits.total))
    if model.lower_bound is not None:
        bound.append((seconds, model.lower_bound))
    levels = [bits for _, bits in best + bound]
    margin = max(0.0, LEAST_BITS - (max(levels) - min(levels))) / 2
    axes = Axes(0.0, seconds, min(levels) - margin, max(levels) + margin)
    return axes, _staircase(list(map(axes.place, best))), _staircase(list(map(axes.place, bound)))


def _staircase(points: list[Point]) -> list[Point]:
    """Returns the corners of a line that stays level after each point, until the next one."""
    return [corner for (x, y), (next_x, _) in pairwise(points + points[-1:]) for corner in ((x, y), (next_x, y))]


def alternatives_plot(alternatives: Sequence[Alternative]) -> tuple[Axes, list[Point]]:
    """Returns the axes, and a point for each alternative."""
    xs = [alternative.bits.program for alternative in alternatives]
    ys = [alternative.bits.inputs + alternative.bits.noise for alternative in alternatives]
    axes = Axes(min(xs) - MARGIN_BITS, max(xs) + MARGIN_BITS, min(ys) - MARGIN_BITS, max(ys) + MARGIN_BITS)
    return axes, list(map(axes.place, zip(xs, ys, strict=True)))
