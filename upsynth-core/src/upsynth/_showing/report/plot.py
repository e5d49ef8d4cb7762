"""The geometry of the plots. Each is a few lines of SVG, which spares the core a plotting library."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from upsynth._model.model import Alternative, Model

WIDTH, HEIGHT = 400, 130


@frozen
class Plot:
    """Points in the plot's own units, with the values at the ends of its axes."""

    best: Sequence[tuple[float, float]]
    bound: Sequence[tuple[float, float]]
    low: float
    high: float
    seconds: float
    width: int = WIDTH
    height: int = HEIGHT


def progress_plot(model: Model) -> Plot:
    seconds = max(model.seconds, 1e-3)
    best = [(step.seconds, step.best) for step in model.history if step.best is not None]
    bound = [(step.seconds, step.bound) for step in model.history if step.bound is not None]
    best.append((seconds, model.bits.total))
    if model.lower_bound is not None:
        bound.append((seconds, model.lower_bound))
    levels = [bits for _, bits in best + bound]
    margin = max(0.0, 1 - (max(levels) - min(levels))) / 2
    low, high = min(levels) - margin, max(levels) + margin

    def staircase(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
        placed = [
            (round(WIDTH * t / seconds, 1), round(HEIGHT * (high - bits) / (high - low), 1)) for t, bits in points
        ]
        treads = zip(placed, [*placed[1:], *placed[-1:]], strict=True)
        return [corner for (x, y), (next_x, _) in treads for corner in ((x, y), (next_x, y))]

    return Plot(staircase(best), staircase(bound), low, high, seconds)


@frozen
class Scatter:
    """Each alternative's program bits across, and its data bits up, with the values at the ends of the axes."""

    points: Sequence[tuple[float, float]]
    across: tuple[float, float]
    up: tuple[float, float]
    width: int = WIDTH
    height: int = HEIGHT


def alternatives_plot(alternatives: Sequence[Alternative]) -> Scatter:
    pairs = [
        (alternative.bits.program, alternative.bits.inputs + alternative.bits.noise) for alternative in alternatives
    ]
    (left, right), (low, high) = ((min(axis) - 1, max(axis) + 1) for axis in zip(*pairs, strict=True))
    points = [
        (round(WIDTH * (x - left) / (right - left), 1), round(HEIGHT * (high - y) / (high - low), 1)) for x, y in pairs
    ]
    return Scatter(points, (left, right), (low, high))
