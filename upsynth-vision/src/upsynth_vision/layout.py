"""A parsed picture (a `Scene`) as NumPy arrays, so that a relation can be measured for many shapes at once."""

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
"""A shape's position in the scene's list, or an array of such positions."""


class Pairs(Protocol):
    """A table with an entry for each ordered pair of shapes. It is usually a square array."""

    def __getitem__(self, pair: tuple[Index, Index], /) -> Any: ...


@frozen(eq=False)
class Layout:
    """The arrays have an entry for each shape, and the tables one for each pair of shapes."""

    place: Array  # The centre, as x + iy from the picture's middle.
    radius: Array
    outline_id: Array  # Equal for copies of one outline.
    rotation: Array  # In degrees clockwise from the first copy, after any mirroring.
    mirrored: Array
    depth: Array  # The number of shapes that contain this one.
    gap: Pairs  # The least distance between two outlines.
    contains: Pairs  # Indexed by [outer, inner].
    touches: Pairs

    def relative_pose(self, a: Index, b: Index) -> tuple[Array, Array]:
        """Returns whether the copy `b` is `a` mirrored, and by how many degrees (0 to 180) it is then turned."""
        mirrored = self.mirrored[a] != self.mirrored[b]
        degrees = self.rotation[b] + np.where(mirrored, 1, -1) * self.rotation[a]
        return mirrored, np.abs((degrees + 180) % 360 - 180)


def middle_of(scene: Scene) -> complex:
    return complex(scene.width - 1, scene.height - 1) / 2


def layout_of(scene: Scene) -> Layout:
    """Returns a scene's arrays. If the scene has no gaps, all its shapes count as far apart."""
    shapes, zoom = scene.shapes, SIDE / max(scene.width, scene.height)
    contains, touches = np.zeros((2, len(shapes), len(shapes)), bool)
    for outer, inner in scene.contains:
        contains[outer, inner] = True
    for a, b in scene.borders:
        touches[a, b] = touches[b, a] = True
    return Layout(
        place=(np.array([complex(shape.x, shape.y) for shape in shapes]) - middle_of(scene)) * zoom,
        radius=np.array([shape.radius for shape in shapes]) * zoom,
        outline_id=np.array([shape.id for shape in shapes], int),
        rotation=np.array([shape.rotation for shape in shapes]),
        mirrored=np.array([shape.mirrored for shape in shapes]),
        depth=contains.sum(0),
        gap=np.array(scene.gaps) * zoom if scene.gaps else np.full(contains.shape, float(SIDE)),
        contains=contains,
        touches=touches,
    )
