"""A parse: the shapes in a picture, and how they lie.

Lengths are pixels of the given picture. The middle of its top left pixel is (0, 0), and y runs down.
"""

from __future__ import annotations

from attrs import field, frozen

Point = tuple[float, float]
Colour = tuple[int, int, int]
"""Red, green and blue, from 0 to 255."""
Outline = tuple[Point, ...]
"""A polygon, about a shape's centre and in units of its radius. Along an open stroke it runs out and back."""


@frozen
class Traits:
    """What a shape is, and what it is like. Directions are degrees clockwise from level, from 0 up to 180.

    docs/vision-pictures.md defines each field. `kinds` has the chance of each kind, likeliest first. The defaults
    stand for a shape that was never measured.
    """

    kinds: tuple[tuple[str, float], ...] = ()
    corners: tuple[int, ...] = ()
    sides: int = 0
    straightness: float = 0.0
    wiggle: float = 0.0
    dent: float = 0.0
    neck: float = 1.0
    neck_direction: float = 0.0
    elongation: float = 1.0
    direction: float = 0.0
    asymmetry: float = 0.0
    area: float = 0.0
    length: float = 0.0
    line_width: float = 0.0
    crossings: int = 0
    branches: int = 0
    opening: float = 0.0
    curl: float = 0.0
    half_turn_asymmetry: float = 1.0
    regions: int = 0
    marks: int = 0

    @property
    def kind(self) -> str | None:
        return self.kinds[0][0] if self.kinds else None


@frozen
class Shape:
    """One outline, filled shape or group of open strokes.

    `x` and `y` are the centroid of the area enclosed, or of an open shape's ink. `radius` is the outline's root
    mean square distance from there, so the sizes of any two shapes compare.

    Copies of one outline share an `id`, and ids count from 0. The first copy is the largest. Any other is the first
    mirrored left to right if `mirrored`, then turned clockwise by `rotation` degrees (0 up to 360), and scaled by
    `scale`. Where several poses fit, the plainest is given: a `scale` of exactly 1, a `rotation` of exactly 0.

    `outline` is the shape as it is seen, already turned and mirrored. A figure may have lines within its outline, and
    then `ink` has points along all of its lines, in the same frame. `colour` is None for a hole.
    """

    x: float
    y: float
    radius: float
    id: int
    scale: float = 1.0
    rotation: float = 0.0
    mirrored: bool = False
    open: bool = False
    filled: bool = False
    outline: Outline = field(default=(), repr=False)
    traits: Traits = field(default=Traits(), repr=False)
    colour: Colour | None = None
    ink: Outline = field(default=(), repr=False)


@frozen(cache_hash=True)
class Scene:
    """A picture's shapes, largest first. The relations hold positions in `shapes`.

    `contains` has (outer, inner) at any depth, and `borders` has (a, b) with a < b for outlines that touch.
    `covers` has (upper, lower) where one shape hides a part of another.
    `gaps[a][b]` is the least distance between two outlines. `thumbnail` is a small PNG of the source, if any.

    `figures` is a second reading of the picture, in which shapes that touch are one, and so is a row of beads or
    dashes. It is None where that would change nothing.
    """

    width: int
    height: int
    shapes: tuple[Shape, ...]
    contains: tuple[tuple[int, int], ...] = ()
    borders: tuple[tuple[int, int], ...] = ()
    gaps: tuple[tuple[float, ...], ...] = field(default=(), repr=False)
    thumbnail: bytes = field(default=b"", eq=False, repr=False)
    covers: tuple[tuple[int, int], ...] = ()
    figures: Scene | None = field(default=None, repr=False)


TYPES = (Scene, Shape, Traits)
"""What a saved model may hold."""
