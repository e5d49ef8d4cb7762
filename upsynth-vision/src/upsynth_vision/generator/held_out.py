"""Twelve more two-class problems for the generator of freehand pictures, which are held out for validation.

Change no constant of the learner to suit them. docs/benchmarks-vision.md says how they were used.

Each has a function that lays out one positive or negative picture on a `Page`. `page.make(kinds, radii, filled)`
returns a random figure, which `filled=None` fills at random, and `several` returns a random number of them. `page.put`
moves figures as a group to a free place, and `page.scatter` moves each alone. `require` rejects the picture. Points and
turns are complex numbers.
"""

from __future__ import annotations

import cmath

from attrs import evolve

from upsynth_vision.generator import figures as f
from upsynth_vision.generator.canvas import require
from upsynth_vision.generator.concepts import NOT_CIRCLES, NOT_TRIANGLES, concept, either, long_figure, several, tilt
from upsynth_vision.generator.page import LARGE, MEDIUM, SMALL, TINY, Page

HELD_OUT = range(48, 60)

concept(48, "an ellipse", "a circle or an oblong")(either([f.ellipse], [f.circle, f.rectangle], (10, 32)))


@concept(49, "exactly two triangles", "one triangle, or three")
def _two_triangles(page: Page, positive: bool) -> None:
    count = 2 if positive else page.rng.choice((1, 3))
    page.scatter(*several(page, [f.triangle], count, count), *several(page, NOT_TRIANGLES, 0, 3))


@concept(50, "every circle is filled", "some circle is outlined")
def _filled_circles(page: Page, positive: bool) -> None:
    page.scatter(page.make(f.circle, SMALL, positive), *several(page, [f.circle], 0, 2, filled=True))
    page.scatter(*several(page, NOT_CIRCLES, 1, 3))


@concept(51, "more triangles than quadrangles", "more quadrangles than triangles")
def _more_triangles(page: Page, positive: bool) -> None:
    many, few = (f.triangle, f.quadrangle) if positive else (f.quadrangle, f.triangle)
    fewer = several(page, [few], 1, 3, (5.5, 8))
    page.scatter(*fewer, *several(page, [many], len(fewer) + 1, len(fewer) + 2, (5.5, 8)))


@concept(52, "the filled shape is left of the outlined ones", "it is right of them")
def _filled_left(page: Page, positive: bool) -> None:
    first, *others = page.scatter(page.make(f.CLOSED, SMALL, True), *several(page, f.CONVEX, 1, 3, filled=False))
    require(all((other - first).real * (1 if positive else -1) > 8 for other in others))


@concept(53, "two long shapes at a right angle", "two long shapes at a slighter angle")
def _right_angle(page: Page, positive: bool) -> None:
    way = f.heading(page.rng)
    turn = tilt(page, True) if positive else cmath.rect(1, page.rng.uniform(-0.8, 0.8))
    page.scatter(long_figure(page, (14, 24)).posed(way), long_figure(page, (14, 24)).posed(way * turn))


@concept(54, "the largest shape is a quadrangle", "the largest shape is not")
def _largest(page: Page, positive: bool) -> None:
    page.put(page.make(f.quadrangle if positive else (f.circle, f.triangle, f.egg), (15, 22), None))
    page.scatter(page.make(f.quadrangle, SMALL, None), *several(page, f.BASIC, 0, 2))


@concept(55, "some line is open", "every line is closed")
def _some_open(page: Page, positive: bool) -> None:
    page.scatter(page.make(f.OPEN if positive else f.CLOSED, MEDIUM), *several(page, f.CLOSED, 1, 2, (8, 15), False))


@concept(56, "a filled shape inside an outline", "an outlined shape inside an outline")
def _filled_inside(page: Page, positive: bool) -> None:
    page.scatter(page.make(f.BASIC, TINY, positive), inside=page.put(page.make(f.CONVEX, (22, 32))))
    page.scatter(*several(page, f.BASIC, 1, 2, TINY))


@concept(57, "the shapes are all of one kind", "they are of two kinds")
def _one_kind(page: Page, positive: bool) -> None:
    usual, odd = page.rng.sample(f.BASIC, 2)
    page.scatter(page.make(usual if positive else odd, (7, 14), None), *several(page, [usual], 1, 4, (6, 13)))


@concept(58, "an open line with corners", "an open line with none")
def _cornered_line(page: Page, positive: bool) -> None:
    page.put(page.make([f.zigzag] if positive else [f.arc, f.wave, f.spiral], LARGE))


@concept(59, "a circle lies on a quadrangle", "a quadrangle lies on a circle")
def _circle_on_top(page: Page, positive: bool) -> None:
    lower, upper = (f.quadrangle, f.circle) if positive else (f.circle, f.quadrangle)
    under, over = page.make(lower, (17, 26)), page.make(upper, (15, 24), None)
    page.put(under, evolve(over, opaque=True).posed(1, page.rng.choice(list(under.line)) * 1.1))
