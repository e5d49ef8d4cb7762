"""A scene as arrays, so that a relation can be measured for many choices of shapes at once."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from upsynth_vision.scene import Scene

SIDE = 128
"""The picture's longer side. Lengths are in these units, so the size of the file does not matter."""

Array = NDArray[Any]
Index = Any
"""A position among the shapes, or an array of them."""


class Pairs(Protocol):
    def __getitem__(self, pair: tuple[Index, Index], /) -> Any: ...


@frozen(eq=False)
class Layout:
    """Places are complex numbers, x + iy, from the picture's middle. `depth` is how many shapes hold each one."""

    place: Array
    radius: Array
    kind: Array
    rotation: Array
    mirrored: Array
    depth: Array
    gap: Pairs
    holds: Pairs
    touches: Pairs

    def turn(self, a: Index, b: Index) -> tuple[Array, Array]:
        """For copies: whether `b` is `a` mirrored, and by how many degrees (0 to 180, either way) it is then turned."""
        mirrored = self.mirrored[a] != self.mirrored[b]
        degrees = self.rotation[b] + np.where(mirrored, 1, -1) * self.rotation[a]
        return mirrored, np.abs((degrees + 180) % 360 - 180)


def middle_of(scene: Scene) -> complex:
    return complex(scene.width - 1, scene.height - 1) / 2


def layout_of(scene: Scene) -> Layout:
    shapes, zoom = scene.shapes, SIDE / max(scene.width, scene.height)
    holds, touches = np.zeros((2, len(shapes), len(shapes)), bool)
    for outer, inner in scene.contains:
        holds[outer, inner] = True
    for a, b in scene.borders:
        touches[a, b] = touches[b, a] = True
    return Layout(
        place=(np.array([complex(shape.x, shape.y) for shape in shapes]) - middle_of(scene)) * zoom,
        radius=np.array([shape.radius for shape in shapes]) * zoom,
        kind=np.array([shape.id for shape in shapes], int),
        rotation=np.array([shape.rotation for shape in shapes]),
        mirrored=np.array([shape.mirrored for shape in shapes]),
        depth=holds.sum(0),
        gap=np.array(scene.gaps) * zoom if scene.gaps else np.full(holds.shape, float(SIDE)),
        holds=holds,
        touches=touches,
    )
