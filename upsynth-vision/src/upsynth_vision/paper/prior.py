"""The priors of Eq. 41 to 46, taken as bits. Each latent is paid for where it is first used."""

from __future__ import annotations

from typing import Any

from upsynth import Permutation, Prior, total, vectorized
from upsynth_vision.paper.denotation import Draw, Locate, Output
from upsynth_vision.paper.grammar import Bounds
from upsynth_vision.scene import Scene

SHAPE_BITS, POSITION_BITS, REAL_BITS = 1000.0, 20.0, 10.0


def prior(bounds: Bounds) -> Prior:
    def space(scene: Scene) -> Any:
        return Permutation(bounds.shapes, bits=0.0) if len(scene.shapes) == bounds.shapes else ()

    def drawn(scene: Scene, output: Output) -> Any:
        if len(scene.shapes) != bounds.shapes:
            return 0.0
        return total([POSITION_BITS, *map(draw_bits, output.draws), *map(locate_bits, output.locates)])

    return Prior(space, drawn=drawn)


@vectorized
def draw_bits(draw: Draw) -> float:
    return SHAPE_BITS * (draw.like is None) + REAL_BITS * draw.pays


@vectorized
def locate_bits(locate: Locate) -> float:
    if locate.rule == "move":
        return REAL_BITS * ((locate.like is None) + (locate.bearing is None))
    if locate.rule in ("flip-X", "flip-Y") or locate.like is not None:
        return 0.0
    return POSITION_BITS if locate.rule == "teleport" else 2 * REAL_BITS
