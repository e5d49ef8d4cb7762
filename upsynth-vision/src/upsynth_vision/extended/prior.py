"""The prior on hidden inputs. Assigning shapes to roles costs bits, so an accident among many saves nothing."""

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
