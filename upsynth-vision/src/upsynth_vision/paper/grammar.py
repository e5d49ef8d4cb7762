"""The productions, with a sketch for each count of latent lengths and angles.

    program   := (locate draw) for each shape, then assertions; the first locate is (teleport r[0])
    locate    := teleport r[j] | move l[j] angle | flip-X | flip-Y | jitter
    angle     := 0 | 90 | -90 | a[0]
    draw      := draw s[j] | draw s[j] :scale z
    assertion := contains i j | borders i j | contains-option i j | borders-option i j

Shapes, positions and the scale are paid for where they are first used, so each sketch covers all of their counts.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import combinations, permutations

from attrs import frozen

from upsynth import Choice, Grammar, InputError, Repeat, Rule, Sketch

MOST_SHAPES = 8
MOST_SHAPES_NONLINEAR = 6
"""With more shapes, only the linear special case is searched: one length, and no angle."""


@frozen
class Bounds:
    """The number of shapes drawn, and the most latent lengths and angles."""

    shapes: int
    lengths: int
    angles: int


def sketches(counts: Sequence[int]) -> list[Sketch]:
    """Programs draw the commonest number of shapes: the least, if several are as common."""
    shapes = Counter(sorted(counts)).most_common(1)[0][0]
    if shapes > MOST_SHAPES:
        raise InputError(f"grammar=paper draws at most {MOST_SHAPES} shapes, not {shapes}; use grammar=extended")
    latents = [(0, 0), (1, 0), *[(2, 0), (1, 1), (2, 1)] * (shapes <= MOST_SHAPES_NONLINEAR)]
    # One move can fix only one length, and its direction is the first heading.
    return [
        _sketch(Bounds(shapes, lengths, angles)) for lengths, angles in latents if max(lengths, 2 * angles) < shapes
    ]


@cache
def relations(shapes: int) -> tuple[tuple[str, int, int], ...]:
    """All that a program may assert, in the order of its slots."""
    inside = (("contains", *pair) for pair in permutations(range(shapes), 2))
    return (*inside, *(("borders", *pair) for pair in combinations(range(shapes), 2)))


def assertion_bits(shapes: int) -> float:
    """One of four productions, and two indexes."""
    return 2 + 2 * math.log2(shapes)


@cache
def _sketch(bounds: Bounds) -> Sketch:
    n, slots = bounds.shapes, len(relations(bounds.shapes))
    index = Choice(range(n))
    move = Rule("move", Choice(range(bounds.lengths)), Choice(("0", "90", "-90", "a")[: 3 + bounds.angles]))
    # The paper charges only for the assertions that are made. A code must also say where there is none.
    silence = math.log2(1 + 2 * 2 ** -assertion_bits(n))
    assertion = silence + assertion_bits(n)
    grammar = Grammar(
        program=Rule("program", Repeat("draw", n, n), Repeat("slot", slots, slots), Repeat("locate", n - 1, n - 1)),
        draw=[Rule("draw", index), Rule("draw-scaled", index)],
        slot=[Rule("silent", bits=silence), Rule("assert", bits=assertion), Rule("option", bits=assertion)],
        locate=[
            Rule("teleport", index),
            Rule("flip-X"),
            Rule("flip-Y"),
            Rule("jitter"),
            *[move] * bool(bounds.lengths),
        ],
    )
    return Sketch(grammar, name=f"{bounds.lengths} lengths, {bounds.angles} angles", bounds=bounds, solver="stepwise")
