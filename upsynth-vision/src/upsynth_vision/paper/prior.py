"""The prior on a turtle program's latents: Eq. 41 to 46 in the supplement of Ellis and others (2015), taken as bits.

Each picture has its own latent shapes, positions, lengths, angle and scale, which are read from the picture where the
program first uses them. They are paid for there too. A command whose `like` names an earlier step reuses that step's
latent, for free. So the only hidden input to search for is the order in which the program draws the picture's shapes.
"""

from __future__ import annotations

from typing import Any

from upsynth import Permutation, Prior, total, vectorized
from upsynth_vision.paper.denotation import Draw, Locate, Output
from upsynth_vision.paper.grammar import Bounds
from upsynth_vision.scene import Scene

SHAPE_BITS, POSITION_BITS, REAL_BITS = 1000.0, 20.0, 10.0


def prior(bounds: Bounds) -> Prior:
    """Returns the prior. A picture with the wrong number of shapes has no input: the noise model charges for it."""

    def orders(scene: Scene) -> Any:
        return Permutation(bounds.shapes, bits=0.0) if len(scene.shapes) == bounds.shapes else ()

    def bits_of_picture(scene: Scene, output: Output) -> Any:
        return latent_bits(output) if len(scene.shapes) == bounds.shapes else 0.0

    return Prior(orders, drawn=bits_of_picture)


def latent_bits(output: Output) -> Any:
    """Returns the bits of one picture's latents, starting with the turtle's first position."""
    return total([POSITION_BITS, *map(draw_bits, output.draws), *map(locate_bits, output.locates)])


@vectorized
def draw_bits(draw: Draw) -> float:
    shape_bits = SHAPE_BITS if draw.like is None else 0.0
    return shape_bits + REAL_BITS if draw.first_uses_scale else shape_bits


@vectorized
def locate_bits(locate: Locate) -> float:
    """Returns the bits of the latents that a command uses first. A move with no `bearing` fixes a new direction."""
    if locate.rule == "move":
        length_bits = REAL_BITS if locate.like is None else 0.0
        return length_bits + REAL_BITS if locate.bearing is None else length_bits
    if locate.rule in ("flip-X", "flip-Y") or locate.like is not None:
        return 0.0
    return POSITION_BITS if locate.rule == "teleport" else 2 * REAL_BITS  # A jitter has two coordinates.
