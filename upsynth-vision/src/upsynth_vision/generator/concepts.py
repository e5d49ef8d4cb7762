"""Two-class problems about what shapes are, in the manner of Bongard's, as rules for drawing freehand pictures.

Each concept has a function that lays out one positive or negative picture on a `Page`. `page.make(kinds, radii,
filled)` returns a random figure, and `f` has the kinds, such as `f.triangle`. `page.put` moves figures as a group to a
random free place, and `page.scatter` moves each alone. `require` rejects the picture, which is then started again.

Points are complex numbers, x + iy, so `figure.posed(factor, shift)` scales and turns by a complex factor.
"""

from __future__ import annotations

import cmath
from collections.abc import Callable, Sequence

import numpy as np
from attrs import evolve

from upsynth_vision import curves
from upsynth_vision.generator import figures as f
from upsynth_vision.generator.canvas import require
from upsynth_vision.generator.figures import Figure, Maker
from upsynth_vision.generator.page import LARGE, SMALL, TINY, Page
from upsynth_vision.generator.problems import Problem

LayoutFunction = Callable[[Page, bool], None]

CONCEPTS: dict[int, Problem[Page]] = {}
NOT_TRIANGLES, NOT_CIRCLES = (f.circle, f.quadrangle), (f.triangle, f.quadrangle)


def concept(number: int, positive: str, negative: str) -> Callable[[LayoutFunction], None]:
    """Returns a decorator that enters a layout function in `CONCEPTS`, with its two classes in words."""
    return lambda layout: CONCEPTS.update({number: Problem(positive, negative, layout)})


def either(
    yes: Sequence[Maker], no: Sequence[Maker], size: tuple[float, float], filled: bool | None = None
) -> LayoutFunction:
    """Returns the layout of one figure, whose kind is among `yes` if the picture is positive, and else among `no`."""

    def layout(page: Page, positive: bool) -> None:
        page.put(page.make(yes if positive else no, size, filled))

    return layout


def several(
    page: Page,
    makers: Sequence[Maker],
    least: int,
    most: int,
    size: tuple[float, float] = SMALL,
    filled: bool | None = None,
) -> list[Figure]:
    """Returns from `least` to `most` random figures. `filled=None` fills each at random."""
    return [page.make(makers, size, filled) for _ in range(page.rng.randint(least, most))]


def tilt(page: Page, upright: bool) -> complex:
    """Returns the complex factor of a turn by about a right angle, or by about none."""
    return cmath.rect(1, page.rng.uniform(-0.15, 0.15)) * (1j if upright else 1)


def long_figure(page: Page, size: tuple[float, float]) -> Figure:
    """Returns an elongated convex figure that lies along the x axis."""
    figure = page.make((*f.BASIC, f.many_sided, f.egg), size, filled=None)
    return figure.stretched(page.rng.uniform(2.4, 3.4))


def _row(page: Page, count: int, straight: bool, step: tuple[float, float]) -> list[complex]:
    """Returns places on a line, or else clearly off every line. `step` is the range of the distances between them."""
    places = np.cumsum([page.rng.uniform(*step) for _ in range(count)]) + 0j
    if not straight:
        places = 0.7 * places + 1j * np.array([page.rng.uniform(-0.3, 0.3) * places[-1].real for _ in places])
        variance_off_best_line = np.linalg.eigvalsh(np.cov([places.real, places.imag]))[0]
        require(variance_off_best_line > (step[1] / 3.5) ** 2)
    return list(places * f.heading(page.rng))


concept(24, "a triangle", "a quadrangle")(either([f.triangle], [f.quadrangle, f.rectangle], (13, 36)))
concept(25, "a convex shape", "a shape with a dent")(either(f.CONVEX, f.CONCAVE, (16, 36)))
concept(26, "a shape with straight sides", "a smooth shape")(either(f.STRAIGHT, f.SMOOTH, (16, 36)))
concept(27, "a line that crosses itself", "a line that does not")(
    either([f.loop, f.eight], [f.wave, f.arc, f.blob, f.spiral], LARGE, False)
)
concept(28, "a shape with a neck", "a shape with none")(either([f.waisted], (*f.CONVEX, f.notched), LARGE))


@concept(29, "a blank picture", "one shape or more")
def _blank(page: Page, positive: bool) -> None:
    figures = several(page, f.CLOSED + f.OPEN, 1, 3, (7, 22))
    if not positive:
        page.scatter(*figures)


@concept(30, "a filled shape", "an outlined shape")
def _filled(page: Page, positive: bool) -> None:
    page.put(page.make(f.CLOSED, (8, 36), positive))


@concept(31, "a shape that is long from top to bottom", "a shape that is long from side to side")
def _upright(page: Page, positive: bool) -> None:
    figure = long_figure(page, (18, 36)) if page.rng.random() < 0.7 else f.wave(page.rng).posed(30)
    page.put(figure.posed(tilt(page, positive)))


@concept(32, "a shape with a wiggly edge", "a shape with a plain edge")
def _wiggly(page: Page, positive: bool) -> None:
    figure = page.rng.choice(f.CONVEX)(page.rng)
    page.put(page.make(lambda rng: f.ruffled(figure, rng) if positive else figure, LARGE))


@concept(33, "a closed line", "a line whose ends are close, but apart")
def _closed(page: Page, positive: bool) -> None:
    figure = page.make((*f.CONVEX, f.blob), (18, 36))
    line = np.roll(curves.resample(figure.line, int(curves.length(figure.line))), page.rng.randrange(99))
    page.put(figure if positive else Figure(line[page.rng.randint(7, 14) :], closed=False))


@concept(34, "some shape is a circle", "no shape is a circle")
def _some_circle(page: Page, positive: bool) -> None:
    first = page.make(f.circle if positive else NOT_CIRCLES, (6, 14), None)
    page.scatter(first, *several(page, NOT_CIRCLES, 0, 4, (6, 14)))


@concept(35, "some triangle is filled", "no triangle is filled")
def _filled_triangle(page: Page, positive: bool) -> None:
    page.scatter(page.make(f.triangle, SMALL, positive), page.make(NOT_TRIANGLES, SMALL, not positive))
    page.scatter(*several(page, NOT_TRIANGLES, 1, 3), *several(page, [f.triangle], 0, 1, filled=False))


@concept(36, "more filled shapes than outlined ones", "more outlined shapes than filled ones")
def _more_filled(page: Page, positive: bool) -> None:
    fewer = several(page, f.BASIC, 1, 4, TINY, not positive)
    page.scatter(*fewer, *several(page, f.BASIC, len(fewer) + 1, len(fewer) + 3, TINY, positive))


@concept(37, "the triangle is above the circle", "the circle is above the triangle")
def _above(page: Page, positive: bool) -> None:
    a, b = page.scatter(page.make(f.triangle, SMALL), page.make(f.circle, SMALL))
    require((b - a).imag * (1 if positive else -1) > 10)
    page.scatter(*several(page, [f.quadrangle], 0, 1, filled=False))


@concept(38, "the triangle is larger than the circle", "the circle is larger than the triangle")
def _larger(page: Page, positive: bool) -> None:
    size = page.rng.uniform(11, 24)
    large, small = (f.triangle, f.circle) if positive else (f.circle, f.triangle)
    page.scatter(page.make(large, (size, size * 1.1), None), page.make(small, (size * 0.4, size * 0.55), None))


@concept(39, "the dots lie in a line", "the dots do not")
def _dots_in_line(page: Page, positive: bool) -> None:
    count = page.rng.randint(3, 5)
    page.arrange([page.dot() for _ in range(count)], _row(page, count, positive, (9, 20)))
    page.scatter(*several(page, f.BASIC, 1, 3, filled=False))


@concept(40, "a triangle inside a circle", "a circle inside a triangle")
def _nested(page: Page, positive: bool) -> None:
    outer, inner = (f.circle, f.triangle) if positive else (f.triangle, f.circle)
    holder = page.put(page.make(outer, (24, 32)))
    page.scatter(page.make(inner, TINY), inside=holder)
    page.scatter(*several(page, f.BASIC, 0, 2, filled=False))


@concept(41, "an outlined shape lies on a filled one", "a filled shape lies on an outlined one")
def _on_top(page: Page, positive: bool) -> None:
    under, over = page.make(f.BASIC, (19, 26), positive), page.make(f.BASIC, (14, 20), not positive)
    page.put(under, evolve(over, opaque=True).posed(1, page.rng.choice(list(under.line)) * 1.1))


@concept(42, "the segments are parallel", "the segments are not")
def _parallel(page: Page, positive: bool) -> None:
    way = f.heading(page.rng)
    fan = 0 if positive else 1
    turns = [page.rng.uniform(-0.06, 0.06) + i * page.rng.uniform(0.7, 1.1) * fan for i in range(3)]
    lines = [f.segment(page.rng).posed(way * cmath.rect(page.rng.uniform(10, 25), turn)) for turn in turns]
    page.scatter(*lines[: page.rng.randint(2, 3)])


@concept(43, "a shape with an axis of symmetry", "a shape with none")
def _symmetric(page: Page, positive: bool) -> None:
    def radii_of_one_side() -> np.ndarray:
        return np.array([page.rng.uniform(0.35, 1.1) for _ in range(4)])

    right = radii_of_one_side()
    left = right if positive else radii_of_one_side()
    require(positive or np.abs(left - right).mean() > 0.25)
    turns = np.exp(1j * np.pi * np.arange(10) / 5)
    corners = turns * np.concatenate([[page.rng.uniform(0.6, 1.1)], right, [page.rng.uniform(0.6, 1.1)], left[::-1]])
    page.put(page.make(lambda rng: f.polyline(corners), LARGE, None))


@concept(44, "one shape has no copy", "every shape has a copy")
def _odd_one(page: Page, positive: bool) -> None:
    makers = page.rng.sample((f.circle, f.triangle, f.rectangle, f.star, f.arc), 3)
    odd, *kinds = (page.make(maker, (8, 10)) for maker in makers)
    copies = [kind for kind in kinds[: page.rng.randint(1, 2)] for _ in range(page.rng.randint(2, 3))]
    page.scatter(*([*copies, odd] if positive else copies))


@concept(45, "one line", "two lines that cross")
def _two_lines(page: Page, positive: bool) -> None:
    if positive:
        page.put(page.make((f.loop, f.wave, f.arc, f.eight), LARGE))
    else:
        a, b = page.make((f.arc, f.wave), LARGE), page.make((f.arc, f.segment), LARGE)
        i, j = (page.rng.randrange(f.POINTS // 4, 3 * f.POINTS // 4) for _ in range(2))
        crossing_angle = np.angle((a.line[i + 1] - a.line[i]) / (b.line[j + 1] - b.line[j]))
        require(abs(np.sin(crossing_angle)) > 0.7)
        page.put(a, b.posed(1, a.line[i] - b.line[j]))


@concept(46, "more small circles inside the outline than outside", "more outside than inside")
def _more_inside(page: Page, positive: bool) -> None:
    outline, fewer = page.put(page.make((f.egg, f.quadrangle), (32, 38))), page.rng.randint(0, 3)
    more = fewer + page.rng.randint(1, 2)
    counts = (more, fewer) if positive else (fewer, more)
    for count, inside in zip(counts, (outline, None), strict=True):
        page.scatter(*several(page, [f.circle], count, count, (3.2, 4), False), inside=inside)


@concept(47, "a white shape on a black one, along it", "a white shape on a black one, across it")
def _hole(page: Page, positive: bool) -> None:
    way = f.heading(page.rng)
    outer, inner = (page.rng.choice((f.circle(page.rng), f.rectangle(page.rng, 1))) for _ in range(2))
    hole = evolve(inner.stretched(2.2), opaque=True).posed(page.rng.uniform(11, 14) * way * tilt(page, not positive))
    page.put(outer.stretched(1.8).with_fill().posed(page.rng.uniform(36, 42) * way), hole)
