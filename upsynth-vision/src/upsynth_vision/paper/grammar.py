"""The grammar of turtle programs, from the supplement of Ellis, Solar-Lezama and Tenenbaum (2015).

    program   := (locate draw) for each shape, then assertions; the first locate is (teleport r[0])
    locate    := teleport r[j] | move l[j] angle | flip-X | flip-Y | jitter
    angle     := 0 | 90 | -90 | a[0]
    draw      := draw s[j] | draw s[j] :scale z
    assertion := contains i j | borders i j | contains-option i j | borders-option i j

r, l, a, s and z are each picture's latent positions, lengths, angle, shapes and scale. A *sketch* is one bounded
grammar for the solver, and there is one for each number of lengths and angles. The other latents are paid for on first
use, so need no bound.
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
    """Returns the sketches for pictures with these numbers of shapes. Programs draw the commonest number."""
    shapes = Counter(sorted(counts)).most_common(1)[0][0]  # On a tie, the smaller.
    if shapes > MOST_SHAPES:
        raise InputError(f"grammar=paper draws at most {MOST_SHAPES} shapes, not {shapes}; use grammar=extended")
    latent_counts = [(0, 0), (1, 0)]
    if shapes <= MOST_SHAPES_NONLINEAR:
        latent_counts += [(2, 0), (1, 1), (2, 1)]
    # Each length needs a move of its own. An angle needs two moves, since the first only sets the heading.
    most_moves = shapes - 1
    return [
        _sketch(Bounds(shapes, lengths, angles))
        for lengths, angles in latent_counts
        if max(lengths, 2 * angles) <= most_moves
    ]


@cache
def relations(shapes: int) -> tuple[tuple[str, int, int], ...]:
    """Returns every relation that a program could assert. A program has one slot for each, in this order."""
    inside = (("contains", *pair) for pair in permutations(range(shapes), 2))
    return (*inside, *(("borders", *pair) for pair in combinations(range(shapes), 2)))


def assertion_bits(shapes: int) -> float:
    """Returns the paper's cost of an assertion: one of four productions, and two shapes."""
    return 2 + 2 * math.log2(shapes)


@cache
def _sketch(bounds: Bounds) -> Sketch:
    """Returns a grammar whose programs are three lists: the draws, the assertions' slots, and the locates."""
    shapes, slots = bounds.shapes, len(relations(bounds.shapes))
    index = Choice(range(shapes))
    locates = [Rule("teleport", index), Rule("flip-X"), Rule("flip-Y"), Rule("jitter")]
    if bounds.lengths:
        angles = ("0", "90", "-90", "a") if bounds.angles else ("0", "90", "-90")
        locates.append(Rule("move", Choice(range(bounds.lengths)), Choice(angles)))
    # The paper charges only for the assertions that are made. A prefix code must also charge for a silent slot.
    silence = math.log2(1 + 2 * 2 ** -assertion_bits(shapes))
    assertion = silence + assertion_bits(shapes)
    parts = Repeat("draw", shapes, shapes), Repeat("slot", slots, slots), Repeat("locate", shapes - 1, shapes - 1)
    grammar = Grammar(
        program=Rule("program", *parts),
        draw=[Rule("draw", index), Rule("draw-scaled", index)],
        slot=[Rule("silent", bits=silence), Rule("assert", bits=assertion), Rule("option", bits=assertion)],
        locate=locates,
    )
    return Sketch(grammar, name=f"{bounds.lengths} lengths, {bounds.angles} angles", bounds=bounds, solver="stepwise")
