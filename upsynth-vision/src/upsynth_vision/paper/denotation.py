"""The turtle (Eq. 7 to 31).

A latent value is read from the picture where it is first used, and later uses are tested against that. So the turtle
holds no numbers: it remembers which step fixed each latent, and each step emits what it must agree with.
"""

from __future__ import annotations

from functools import cache, partial
from typing import Any, NamedTuple

from attrs import frozen

from upsynth import Denotation, Model, Sketch, transition
from upsynth_vision.paper.grammar import relations

QUARTERS = {"0": 0, "90": 1, "-90": 3, "a": 0}


@frozen(cache_hash=True)
class Bearing:
    """A move's direction: that of step `like`, turned by right angles, and `times` the angle from it to step `to`."""

    like: int
    quarters: int
    times: int = 0
    to: int = 0
    to_quarters: int = 0


@frozen(cache_hash=True)
class Locate:
    """How shape `step` is placed. It repeats the position, jitter or length of step `like`, unless that is None."""

    step: int
    rule: str
    like: int | None = None
    bearing: Bearing | None = None


@frozen(cache_hash=True)
class Draw:
    """Shape `step` copies shape `like`, if any, scaled by z to the `power`.

    `fixed` has a scaled and an unscaled copy that fix z, if there are any yet. `pays` marks the first use of z.
    """

    step: int
    like: int | None
    power: int = 0
    fixed: tuple[int, int] | None = None
    pays: bool = False


@frozen(cache_hash=True)
class Assertion:
    rule: str
    relation: str
    a: int
    b: int


class Output(NamedTuple):
    """`order` is the permutation of Eq. 33 to 40: the observed shape that each step draws."""

    order: tuple[int, ...]
    draws: tuple[Draw, ...]
    assertions: tuple[Assertion, ...]
    locates: tuple[Locate, ...]


@frozen(cache_hash=True)
class _Turtle:
    """The heading is the first one, turned by `quarters` right angles and `turns` times a[0].

    `known` has the (step, quarters, turns) of the moves that fixed the first heading and then a[0].
    """

    step: int = 1
    positions: tuple[int, ...] = (0,)
    lengths: tuple[int, ...] = ()
    jitter: int | None = None
    quarters: int = 0
    turns: int = 0
    known: tuple[tuple[int, int, int], ...] = ()


@frozen(cache_hash=True)
class _Pen:
    """`shapes` has the step that first drew each latent shape, and whether it was scaled."""

    step: int = 0
    shapes: tuple[tuple[int, bool], ...] = ()
    fixed: tuple[int, int] | None = None
    paid: bool = False


def denotation(sketch: Sketch) -> Denotation:
    slots = relations(sketch.bounds.shapes)

    def program(order: tuple[int, ...], draws: Any, assertions: Any, locates: Any) -> Output:
        return Output(order, draws.scan(_Pen()), assertions.scan(0), locates.scan(_Turtle()))

    def slot(rule: str, number: int) -> tuple[int, Assertion]:
        return number + 1, Assertion(rule, *slots[number])

    return {
        "program": program,
        "teleport": transition(_teleport),
        "move": transition(_move),
        "jitter": transition(_jitter),
        "draw": transition(partial(_draw, False)),
        "draw-scaled": transition(partial(_draw, True)),
        **{rule: transition(partial(_flip, rule)) for rule in ("flip-X", "flip-Y")},
        **{rule: transition(partial(slot, rule)) for rule in ("silent", "assert", "option")},
    }


def output_of(model: Model) -> Output:
    output: Output = model.objective.run(model.program, ())
    return output


def _use(firsts: tuple[int, ...], j: int, step: int) -> tuple[tuple[int, ...], int | None]:
    """The steps that fix each latent of a kind, once latent `j` is used; and the earlier step that fixed it."""
    return (firsts, firsts[j]) if j < len(firsts) else ((*firsts, step), None)


def _teleport(t: _Turtle, j: int) -> tuple[_Turtle, Locate] | None:
    """Eq. 8. Latents are numbered in the order of their first use, here and below."""
    if j > len(t.positions):
        return None
    positions, like = _use(t.positions, j, t.step)
    return _Turtle(t.step + 1, positions, t.lengths, t.jitter, 0, 0, t.known), Locate(t.step, "teleport", like)


def _flip(rule: str, t: _Turtle) -> tuple[_Turtle, Locate]:
    """Eq. 9 and 10."""
    return _Turtle(t.step + 1, t.positions, t.lengths, t.jitter, t.quarters, t.turns, t.known), Locate(t.step, rule)


def _jitter(t: _Turtle) -> tuple[_Turtle, Locate]:
    """Eq. 11."""
    after = _Turtle(t.step + 1, t.positions, t.lengths, t.jitter or t.step, t.quarters, t.turns, t.known)
    return after, Locate(t.step, "jitter", t.jitter)


def _move(t: _Turtle, j: int, angle: str) -> tuple[_Turtle, Locate] | None:
    """Eq. 13 to 17 and 27. With one length and no angle every move is the first one turned, which is Eq. 28 to 31."""
    if j > len(t.lengths):
        return None
    lengths, like = _use(t.lengths, j, t.step)
    quarters, turns = (t.quarters + QUARTERS[angle]) % 4, t.turns + (angle == "a")
    bearing = _bearing(t.known, quarters, turns)
    known = t.known if bearing else (*t.known, (t.step, quarters, turns))
    after = _Turtle(t.step + 1, t.positions, lengths, t.jitter, quarters, turns, known)
    return after, Locate(t.step, "move", like, bearing)


def _bearing(known: tuple[tuple[int, int, int], ...], quarters: int, turns: int) -> Bearing | None:
    """The direction, if earlier moves fix it."""
    for step, its_quarters, its_turns in known:
        if turns == its_turns:
            return Bearing(step, (quarters - its_quarters) % 4)
    if len(known) < 2:
        return None
    # The turns rise one at a time from 0, so those of the two known moves differ by 1.
    (first, q1, t1), (second, q2, t2) = known
    return Bearing(first, (quarters - q1) % 4, (turns - t1) * (t2 - t1), second, (q2 - q1) % 4)


@cache
def _draw(scaled: bool, pen: _Pen, j: int) -> tuple[_Pen, Draw] | None:
    """Eq. 18 to 22."""
    if j > len(pen.shapes):
        return None
    step, pays, paid = pen.step, scaled and not pen.paid, scaled or pen.paid
    if j == len(pen.shapes):
        return _Pen(step + 1, (*pen.shapes, (step, scaled)), pen.fixed, paid), Draw(step, None, pays=pays)
    like, was_scaled = pen.shapes[j]
    power = scaled - was_scaled
    fixed = pen.fixed or {0: None, 1: (step, like), -1: (like, step)}[power]
    return _Pen(step + 1, pen.shapes, fixed, paid), Draw(step, like, power, pen.fixed if power else None, pays)
