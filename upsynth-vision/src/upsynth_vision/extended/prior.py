"""The extended grammar's prior on a picture's hidden input, which is uniform.

A program names some shapes, and may have two alternatives. The input says which of the picture's shapes has each name,
and which alternative holds. Paying for that choice means that a relation which only holds by luck, under one choice of
many, saves nothing.
"""

from __future__ import annotations

from upsynth import Choice, Permutation, Prior
from upsynth_vision.extended.denotation import Casting
from upsynth_vision.extended.grammar import Bounds
from upsynth_vision.scene import Scene


def prior(bounds: Bounds) -> Prior:
    def space(scene: Scene) -> Casting:
        shapes = Permutation(len(scene.shapes), length=min(len(scene.shapes), bounds.named))
        return Casting(shapes, Choice(range(bounds.alternatives)))  # type: ignore[arg-type]

    return Prior(space)
