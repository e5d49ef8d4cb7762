"""The 23 problems of the Synthetic Visual Reasoning Test (Fleuret et al., 2011), as rules for drawing pictures.

Each problem has a positive and a negative class, and a function that lays out one picture of either on a `Canvas`. The
canvas makes random outlines, and puts them in random free places: `scatter` one by one, `arrange` at given offsets from
each other, and `put` as a rigid group. `require` rejects the picture, which is then started again.

Outlines and offsets are complex numbers, x + iy, in pixels. So `outline / 2` is half the size, and `outline * heading`
is turned.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from attrs import frozen

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.generator.canvas import CLEARANCE, Canvas, all_apart, are_apart, distance, require

SMALL, MEDIUM, LARGE = 5.5, 11.5, 32.0
"""Radii, in pixels."""
LEAST_MISS = 8
"""A picture that breaks a rule about places breaks it by at least this many pixels."""

LayoutFunction = Callable[[Canvas, bool], None]
Surface = TypeVar("Surface")


@frozen
class Problem(Generic[Surface]):
    """The two classes in words, and a function that lays out a positive or a negative picture."""

    positive: str
    negative: str
    layout: Callable[[Surface, bool], None]


PROBLEMS: dict[int, Problem[Canvas]] = {}


def _problem(number: int, positive: str, negative: str) -> Callable[[LayoutFunction], None]:
    """Returns a decorator that enters a layout function in `PROBLEMS`."""
    return lambda layout: PROBLEMS.update({number: Problem(positive, negative, layout)})


def _copies(canvas: Canvas, radius: float, *counts: int) -> list[Curve]:
    """Returns so many copies of a new outline for each count. The counts 2, 1 give [a, a, b]."""
    return [copy for count in counts for copy in [canvas.outline(radius)] * count]


def _line(canvas: Canvas) -> list[complex]:
    """Returns three offsets on a line, in order."""
    heading = canvas.heading()
    return [-canvas.rng.uniform(14, 58) * heading, 0, canvas.rng.uniform(14, 58) * heading]


def _square(canvas: Canvas) -> list[complex]:
    corner = canvas.step(16, 48)
    return [corner * 1j**k for k in range(4)]


def _unequal(canvas: Canvas, length: float, least: float, most: float) -> float:
    """Returns a random length in a range, which clearly differs from `length`."""
    other = canvas.rng.uniform(least, most)
    require(abs(other - length) >= LEAST_MISS)
    return other


def _mirrored_places(canvas: Canvas, left: Curve, right: Curve, *, symmetric: bool) -> None:
    """Puts three level pairs on the canvas, each with one outline on either side of the vertical axis."""
    group: list[Curve] = []
    for y in canvas.rng.sample(range(110), 3):
        x = canvas.rng.randint(8, 54)
        other = x if symmetric else round(_unequal(canvas, x, 8, 54))
        group += [left + complex(-x, y), right + complex(other, y)]
    require(all_apart(group))
    canvas.put(group, centred=True)


def _scaled_pair(canvas: Canvas, *, same: bool) -> list[Curve]:
    first, second = _copies(canvas, canvas.rng.uniform(13, 25), *([2] if same else [1, 1]))
    return [first, second * canvas.rng.uniform(0.45, 0.85)]


@_problem(1, "two identical shapes", "two different shapes")
def _same(canvas: Canvas, positive: bool) -> None:
    canvas.scatter(*_copies(canvas, 14, *([2] if positive else [1, 1])))


@_problem(2, "a small shape inside a large one, near its edge", "a small shape inside a large one, near its middle")
def _near_edge(canvas: Canvas, positive: bool) -> None:
    large = canvas.outline(LARGE)
    gaps = (CLEARANCE - 1, CLEARANCE) if positive else (14, LARGE)
    canvas.put([large, canvas.within(large, canvas.outline(SMALL), *gaps)])


@_problem(3, "four shapes in two touching pairs", "three shapes that touch, and one apart")
def _touching_groups(canvas: Canvas, positive: bool) -> None:
    a, b, c, d = _copies(canvas, MEDIUM, 1, 1, 1, 1)
    b = canvas.against(a, b)
    if positive:
        first, second = [a, b], [c, canvas.against(c, d)]
    else:
        c = canvas.against(a, c)
        require(are_apart(b, c))
        first, second = [a, b, c], [d]
    canvas.put(first)
    canvas.put(second)
    placed_first, placed_second = canvas.curves[: len(first)], canvas.curves[len(first) :]
    require(all(distance(one, other) > LEAST_MISS for one in placed_first for other in placed_second))


@_problem(4, "a small shape inside a large one", "a small shape outside a large one")
def _inside(canvas: Canvas, positive: bool) -> None:
    large, small = canvas.outline(LARGE), canvas.outline(SMALL)
    if positive:
        canvas.put([large, canvas.within(large, small)])
    else:
        canvas.scatter(large, small)


@_problem(5, "two pairs of identical shapes", "four different shapes")
def _two_pairs(canvas: Canvas, positive: bool) -> None:
    canvas.scatter(*_copies(canvas, MEDIUM, *([2, 2] if positive else [1, 1, 1, 1])))


@_problem(6, "two identical pairs, equally far apart within each pair", "two identical pairs, unequally far apart")
def _equal_distances(canvas: Canvas, positive: bool) -> None:
    length = canvas.rng.uniform(22, 90)
    for span in (length, length if positive else _unequal(canvas, length, 22, 90)):
        canvas.arrange(_copies(canvas, SMALL, 2), [0, span * canvas.heading()])


@_problem(7, "six shapes: two kinds, three of each", "six shapes: three kinds, two of each")
def _groups(canvas: Canvas, positive: bool) -> None:
    canvas.scatter(*_copies(canvas, MEDIUM, *([3, 3] if positive else [2, 2, 2])))


@_problem(8, "a half-size copy inside a shape", "a half-size copy outside a shape, or another shape inside it")
def _copy_inside(canvas: Canvas, positive: bool) -> None:
    large = canvas.outline(LARGE - 3)
    if positive:
        canvas.put([large, canvas.within(large, large / 2)])
    elif canvas.rng.random() < 0.5:
        canvas.scatter(large, large / 2)
    else:
        canvas.put([large, canvas.within(large, canvas.outline(LARGE - 3) / 2)])


@_problem(9, "three copies on a line, the large one at an end", "three copies on a line, the large one in the middle")
def _large_at_end(canvas: Canvas, positive: bool) -> None:
    small = canvas.outline(SMALL)
    canvas.arrange([2 * small, small, small] if positive else [small, 2 * small, small], _line(canvas))


@_problem(10, "four copies on a square", "four copies placed at random")
def _on_square(canvas: Canvas, positive: bool) -> None:
    if positive:
        canvas.arrange(_copies(canvas, SMALL, 4), _square(canvas))
    else:
        canvas.scatter(*_copies(canvas, SMALL, 4))


@_problem(11, "a large and a small shape that touch", "a large and a small shape apart")
def _touching(canvas: Canvas, positive: bool) -> None:
    large, small = canvas.outline(LARGE - 3), canvas.outline(MEDIUM)
    if positive:
        canvas.put([large, canvas.against(large, small)])
    else:
        canvas.scatter(large, small)
        require(distance(*canvas.curves) > LEAST_MISS)


@_problem(
    12,
    "two small shapes close together, and a large one equally far from both",
    "a small and a large shape close together, and a small one equally far from both",
)
def _close_pair(canvas: Canvas, positive: bool) -> None:
    a, b, large = canvas.outline(SMALL + 1), canvas.outline(SMALL + 1), canvas.outline(MEDIUM + 2)
    apex = canvas.step(30, 80)
    half = 1j * apex * canvas.rng.uniform(0.12, 0.4)
    canvas.arrange([a, b, large] if positive else [a, large, b], [half, -half, apex])


@_problem(13, "two large-and-small pairs with the same offset", "two large-and-small pairs with different offsets")
def _same_offset(canvas: Canvas, positive: bool) -> None:
    pair, offset = [canvas.outline(19), canvas.outline(SMALL + 1)], canvas.step(26, 56)
    other = offset if positive else canvas.step(26, 56)
    require(positive or abs(other - offset) >= LEAST_MISS)
    for step in (offset, other):
        canvas.arrange(pair, [0, step])


@_problem(14, "three copies on a line", "three copies not on a line")
def _on_line(canvas: Canvas, positive: bool) -> None:
    a, b, c = places = _line(canvas) if positive else [canvas.step(10, 60) for _ in range(3)]
    least_height = abs(((b - a) * (c - a).conjugate()).imag) / max(abs(b - a), abs(c - a), abs(c - b))
    require(positive or least_height >= LEAST_MISS)
    canvas.arrange(_copies(canvas, SMALL, 3), places)


@_problem(15, "four copies on a square", "four different shapes on a square")
def _copies_on_square(canvas: Canvas, positive: bool) -> None:
    canvas.arrange(_copies(canvas, SMALL, *([4] if positive else [1, 1, 1, 1])), _square(canvas))


@_problem(
    16,
    "six copies at left-right symmetric places, those of one half mirrored",
    "six copies at left-right symmetric places, none mirrored",
)
def _mirror_image(canvas: Canvas, positive: bool) -> None:
    outline = canvas.outline(SMALL)
    _mirrored_places(canvas, outline, curves.mirror(outline) if positive else outline, symmetric=True)


@_problem(17, "an odd shape equally far from three copies", "an odd shape unequally far from three copies")
def _equidistant(canvas: Canvas, positive: bool) -> None:
    span = canvas.rng.uniform(22, 58)
    spans = [span if positive else _unequal(canvas, span, 22, 70) for _ in range(2)]
    canvas.arrange(_copies(canvas, SMALL, 1, 3), [length * canvas.heading() for length in (0, span, *spans)])


@_problem(18, "six copies at left-right symmetric places", "six copies in pairs that only share their height")
def _symmetric_places(canvas: Canvas, positive: bool) -> None:
    _mirrored_places(canvas, *_copies(canvas, SMALL, 2), symmetric=positive)


@_problem(19, "one shape at two scales", "two different shapes")
def _scaled(canvas: Canvas, positive: bool) -> None:
    canvas.scatter(*_scaled_pair(canvas, same=positive))


@_problem(20, "a shape and its reflection about the line halfway between them", "two different shapes")
def _reflected(canvas: Canvas, positive: bool) -> None:
    first, second = _copies(canvas, 9.5, *([2] if positive else [1, 1]))
    heading = canvas.heading()
    canvas.arrange([first * heading, curves.mirror(second) * heading], [0, canvas.rng.uniform(22, 100) * heading])


@_problem(21, "one shape, turned and scaled", "two different shapes")
def _turned(canvas: Canvas, positive: bool) -> None:
    canvas.scatter(*(outline * canvas.heading() for outline in _scaled_pair(canvas, same=positive)))


@_problem(22, "three copies on a line", "three different shapes on a line")
def _copies_on_line(canvas: Canvas, positive: bool) -> None:
    canvas.arrange(_copies(canvas, SMALL, *([3] if positive else [1, 1, 1])), _line(canvas))


@_problem(23, "one small shape inside a large one, and one outside", "two small shapes, both inside or both outside")
def _one_inside(canvas: Canvas, positive: bool) -> None:
    large, small = canvas.outline(LARGE), _copies(canvas, SMALL, 1, 1)
    count = 1 if positive else canvas.rng.choice([0, 2])
    inside = [canvas.within(large, outline) for outline in small[:count]]
    require(count < 2 or are_apart(*inside))
    canvas.put([large, *inside])
    canvas.scatter(*small[count:])
