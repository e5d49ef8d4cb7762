"""The result of parsing a picture: a `Scene` lists its shapes and their relations. The learner sees only this.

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
    """Measurements of one shape. The defaults stand for a shape that was never measured.

    Angles are in degrees, and directions run clockwise from horizontal, from 0 up to 180.
    """

    kinds: tuple[tuple[str, float], ...] = ()  # The probability of "circle", "triangle" and so on, likeliest first.
    corners: tuple[int, ...] = ()  # The interior angle at each corner.
    sides: int = 0
    straightness: float = 0.0  # The share of the line that is in straight sides.
    wiggle: float = 0.0  # The usual angle between the line and a smoothed version of it.
    dent: float = 0.0  # The greatest depth of the outline inside its convex hull, in radii.
    neck: float = 1.0  # The least width between two lobes, as a share of the thinner lobe's.
    neck_direction: float = 0.0
    elongation: float = 1.0  # Length over width.
    direction: float = 0.0  # That of the length.
    asymmetry: float = 0.0  # The distance from the best mirror image, in radii.
    area: float = 0.0
    length: float = 0.0  # That of the line.
    line_width: float = 0.0
    crossings: int = 0  # How often the line crosses itself.
    branches: int = 0  # The number of lines after the first.
    opening: float = 0.0  # The distance between an open line's ends.
    curl: float = 0.0  # The turns that an open line makes clockwise, from its inner end.
    half_turn_asymmetry: float = 1.0  # The distance from the shape turned through 180 degrees, in radii.
    regions: int = 0  # The number of areas that its lines enclose.
    marks: int = 0  # The number of beads, dashes or teeth that it is drawn in.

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
