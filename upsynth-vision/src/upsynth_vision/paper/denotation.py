"""The meaning of a turtle program: Eq. 7 to 31 in the supplement of Ellis, Solar-Lezama and Tenenbaum (2015).

At each *step* a program moves the turtle and draws a shape. Its commands refer to latent variables, which differ
between pictures: positions r[j], lengths l[j], an angle a[0], shapes s[j] and a scale z. Here a latent takes its value
from the picture at the step that first uses it, and later uses must agree. So running a program computes no numbers.
It emits constraints, such as "the move of step 3 is as long as that of step 1", which the noise model checks.

Each command is a transition: it returns the next state and a constraint, or None if it is not allowed. Latents must be
first used in the order of their indices, so that no program has a twin with the indices permuted.
"""

from __future__ import annotations

from functools import cache, partial
from typing import Any, NamedTuple

from attrs import evolve, frozen

from upsynth import Denotation, Model, Sketch, transition
from upsynth_vision.paper.grammar import relations

QUARTER_TURNS = {"0": 0, "90": 1, "-90": 3, "a": 0}
"""The right angles in each of a move's possible angles. "a" is the latent angle, which is counted separately."""


@frozen(cache_hash=True)
class Bearing:
    """A move's direction: that of the move at step `like`, plus some right angles, plus a multiple of a[0].

    a[0] is the turn from the move at step `like` to that at `angle_step`, less `angle_quarters` right angles.
    """

    like: int
    quarters: int
    angle_multiple: int = 0
    angle_step: int = 0
    angle_quarters: int = 0


@frozen(cache_hash=True)
class Locate:
    """The constraint on where a step's shape lies. `rule` is "teleport", "move", "jitter", "flip-X" or "flip-Y"."""

    step: int
    rule: str
    like: int | None = None  # The earlier step whose position, length or jitter this one repeats.
    bearing: Bearing | None = None  # A move's direction, if earlier moves determine it.


@frozen(cache_hash=True)
class Draw:
    """The constraint on a step's shape: it is a copy of step `like`'s, if any, scaled by z to the `power`."""

    step: int
    like: int | None
    power: int = 0
    scale_steps: tuple[int, int] | None = None  # An earlier scaled copy and unscaled copy, whose ratio is z.
    first_uses_scale: bool = False


@frozen(cache_hash=True)
class Assertion:
    """The shape of step `a` "contains" or "borders" that of `b`: always ("assert"), maybe ("option") or never."""

    rule: str  # For never, it is "silent".
    relation: str
    a: int
    b: int


Command = Draw | Locate | Assertion


class Output(NamedTuple):
    """A program's constraints. `order` is the hidden input: the picture's shape that each step draws."""

    order: tuple[int, ...]
    draws: tuple[Draw, ...]
    assertions: tuple[Assertion, ...]
    locates: tuple[Locate, ...]


class _Move(NamedTuple):
    """A move's step and its heading: the first heading, plus `quarters` right angles, plus `turns` times a[0]."""

    step: int
    quarters: int
    turns: int


@frozen(cache_hash=True)
class _Turtle:
    """The state between locate commands. It starts after step 0, which is always (teleport r[0])."""

    step: int = 1
    positions: tuple[int, ...] = (0,)  # The step that first used each r[j].
    lengths: tuple[int, ...] = ()  # The same for each l[j].
    jitter: int | None = None  # The same for the jitter.
    quarters: int = 0  # With `turns`, the heading, as in `_Move`.
    turns: int = 0
    defining_moves: tuple[_Move, ...] = ()  # The moves that fixed the first heading, and then a[0].


@frozen(cache_hash=True)
class _Pen:
    """The state between draw commands."""

    step: int = 0
    shapes: tuple[tuple[int, bool], ...] = ()  # The step that first drew each s[j], and whether it was scaled.
    scale_steps: tuple[int, int] | None = None  # As in `Draw`.
    has_used_scale: bool = False


def denotation(sketch: Sketch) -> Denotation:
    """Returns each rule's meaning. A program's draws, assertions and locates are three independent sequences."""
    return _denotation(sketch.bounds.shapes)


@cache
def _denotation(shapes: int) -> Denotation:
    slots = relations(shapes)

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
    """Returns a learned program's constraints, with no order."""
    output: Output = model.objective.run(model.program, ())
    return output


def _use_latent(first_uses: tuple[int, ...], j: int, step: int) -> tuple[tuple[int, ...], int | None]:
    """Returns the first uses of some latents once `step` has used number `j`, and any earlier step that used it."""
    return (first_uses, first_uses[j]) if j < len(first_uses) else ((*first_uses, step), None)


def _teleport(turtle: _Turtle, j: int) -> tuple[_Turtle, Locate] | None:
    """Goes to r[j], and resets the heading (Eq. 8)."""
    if j > len(turtle.positions):
        return None
    positions, like = _use_latent(turtle.positions, j, turtle.step)
    after = evolve(turtle, step=turtle.step + 1, positions=positions, quarters=0, turns=0)
    return after, Locate(turtle.step, "teleport", like)


def _flip(rule: str, turtle: _Turtle) -> tuple[_Turtle, Locate]:
    """Goes to the mirror image of the current place (Eq. 9 and 10)."""
    return evolve(turtle, step=turtle.step + 1), Locate(turtle.step, rule)


def _jitter(turtle: _Turtle) -> tuple[_Turtle, Locate]:
    """Moves by a small latent offset (Eq. 11)."""
    after = evolve(turtle, step=turtle.step + 1, jitter=turtle.jitter or turtle.step)
    return after, Locate(turtle.step, "jitter", turtle.jitter)


def _move(turtle: _Turtle, j: int, angle: str) -> tuple[_Turtle, Locate] | None:
    """Turns by the angle, and goes forward by l[j] (Eq. 13 to 17 and 27, which include Eq. 28 to 31)."""
    if j > len(turtle.lengths):
        return None
    lengths, like = _use_latent(turtle.lengths, j, turtle.step)
    quarters = (turtle.quarters + QUARTER_TURNS[angle]) % 4
    turns = turtle.turns + 1 if angle == "a" else turtle.turns
    bearing = _bearing(turtle.defining_moves, quarters, turns)
    defining_moves = turtle.defining_moves if bearing else (*turtle.defining_moves, _Move(turtle.step, quarters, turns))
    after = _Turtle(turtle.step + 1, turtle.positions, lengths, turtle.jitter, quarters, turns, defining_moves)
    return after, Locate(turtle.step, "move", like, bearing)


def _bearing(defining_moves: tuple[_Move, ...], quarters: int, turns: int) -> Bearing | None:
    """Returns a heading in terms of earlier moves, or None if they do not determine it."""
    for move in defining_moves:
        if turns == move.turns:
            return Bearing(move.step, (quarters - move.quarters) % 4)
    if len(defining_moves) < 2:
        return None
    first, second = defining_moves
    sign = second.turns - first.turns  # It is 1 or -1, since `turns` rises one at a time from 0.
    angle_quarters = (second.quarters - first.quarters) % 4
    return Bearing(
        first.step, (quarters - first.quarters) % 4, sign * (turns - first.turns), second.step, angle_quarters
    )


@cache
def _draw(scaled: bool, pen: _Pen, j: int) -> tuple[_Pen, Draw] | None:
    """Draws s[j], scaled by z or not (Eq. 18 to 22)."""
    if j > len(pen.shapes):
        return None
    step, first_uses_scale, has_used_scale = pen.step, scaled and not pen.has_used_scale, scaled or pen.has_used_scale
    if j == len(pen.shapes):
        after = _Pen(step + 1, (*pen.shapes, (step, scaled)), pen.scale_steps, has_used_scale)
        return after, Draw(step, None, first_uses_scale=first_uses_scale)
    like, was_scaled = pen.shapes[j]
    if scaled == was_scaled:
        return _Pen(step + 1, pen.shapes, pen.scale_steps, has_used_scale), Draw(step, like)
    power, this_pair = (1, (step, like)) if scaled else (-1, (like, step))
    after = _Pen(step + 1, pen.shapes, pen.scale_steps or this_pair, has_used_scale)
    return after, Draw(step, like, power, pen.scale_steps, first_uses_scale)
