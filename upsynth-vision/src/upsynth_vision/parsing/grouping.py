"""Perceptual grouping: finds the plain line that a row of beads, dashes or zigzag teeth (*marks*) stands for.

Marks that touch or nearly touch are dilated into a band, whose skeleton is the line. Marks that stand further apart are
joined by their relative neighbourhood graph (Toussaint, 1980). A `Patch` is a mask of ink and its place, and points are
complex numbers. A *unit* is 1/128 of the picture's longer side, or one pixel if that is more.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
from attrs import frozen
from PIL import Image, ImageDraw
from scipy import ndimage

from upsynth_vision import curves
from upsynth_vision.curves import Curve
from upsynth_vision.parsing import masks
from upsynth_vision.parsing.crowding import MOST_SHAPES
from upsynth_vision.parsing.masks import Mask, Patch
from upsynth_vision.parsing.skeleton import trace

LEAST_MARKS = 6
"""Fewer marks than this are seen one by one, and not as a line."""
LEAST_MARK_PIXELS = 5
"""A mark that is joined to others needs about this many pixels to show."""
TINY_MARK = 5.5
"""In units: the width of the largest mark that is only the texture of a line."""
DILATION = 1.2
"""In units. It closes the gaps between tiny marks, and the notches of a fine zigzag."""
DEEPEST_BAND = 7.0
"""In units: the greatest half-width of a band of marks. Anything deeper is an area, and has no line."""
LARGEST_BEAD = 16.0
"""In units: the width of the largest separate mark that may be one of a row."""
BEAD_SPACING = 4.0
"""The greatest distance between the centres of neighbours in a row, in widths of the smaller."""
BEAD_RATIO = 2.0
"""The greatest ratio between the widths of neighbours in a row."""
LUNE = 0.8
"""Two marks are not neighbours if a third is nearer to both than this share of their distance."""
STRAIGHT_ON = np.radians(25)
"""A row goes straight on through a mark where it turns by less than this."""
UNEVENNESS = 0.2
"""The greatest standard deviation of the steps along a row, as a share of their mean."""
MOST_LINKS_PER_MARK = 1.15
"""A closed row has one link for each mark, and each junction adds to that."""
MOST_BEADS = 1000
"""With more separate marks than this, a picture is a texture, and no rows are looked for."""


@frozen(eq=False)
class Group:
    """Components of ink, and the plain `line` that they stand for.

    `marks` counts the beads, dashes or teeth. If `is_texture`, they are too fine or too many to be shapes themselves.
    """

    members: tuple[Patch, ...]
    line: Patch
    marks: int
    is_texture: bool


def find_groups(components: list[Patch], unit: float) -> list[Group]:
    """Returns the decorated lines among a picture's connected components."""
    bands = [group for members in _neighbours(components, unit) if (group := _band(members, unit))]
    taken = {member for group in bands for member in group.members}
    beads = [patch for patch in components if patch not in taken and patch.extent <= LARGEST_BEAD * unit]
    return [*bands, *_rows(beads, unit)]


def _neighbours(components: list[Patch], unit: float) -> Iterable[list[Patch]]:
    """Divides the components into sets that dilation joins. If none is tiny, none is a mark, and all stay apart."""
    if all(patch.extent > TINY_MARK * unit for patch in components):
        return [[patch] for patch in components]
    whole = masks.merge(components)
    labels, _ = ndimage.label(masks.depths(~whole.mask) <= DILATION * unit + 0.5, masks.DIAGONALS)
    joined: dict[int, list[Patch]] = {}
    for patch in components:
        point = patch.points()[0] - whole.corner
        joined.setdefault(labels[int(point.imag), int(point.real)], []).append(patch)
    return joined.values()


def _band(members: list[Patch], unit: float) -> Group | None:
    """Returns the group of components that lie close together, if they are a line of tiny marks or a fine zigzag."""
    if len(members) == 1 and members[0].extent < LEAST_MARKS * LEAST_MARK_PIXELS:
        return None
    reach = DILATION * unit + 0.5
    patch = masks.merge(members, margin=int(reach) + 2)
    if masks.depths(patch.mask).max() > DEEPEST_BAND * unit / 2:
        return None
    # Beads are tiny components, or tiny holes in a chain. A zigzag's teeth leave notches, which a closing fills.
    tiny_area = (TINY_MARK * unit) ** 2 / 2
    bead_holes, hole_count = _pieces(masks.enclosed(patch.mask), 3, tiny_area)
    tiny_count = sum(member.extent <= TINY_MARK * unit for member in members)
    solid = patch.mask | bead_holes
    dilated = masks.depths(~solid) <= reach
    closed = masks.depths(dilated) > reach
    _, notch_count = _pieces(closed & ~solid, max(2, masks.stroke_width(patch.mask)) ** 2 / 2, tiny_area)
    beads, teeth = max(hole_count, tiny_count), notch_count // 2
    if max(beads, teeth) < LEAST_MARKS:
        return None
    pinholes, _ = _pieces(masks.enclosed(dilated), 0, unit**2)
    band = dilated | pinholes
    if masks.depths(band).max() > DEEPEST_BAND * unit:
        return None
    width = masks.stroke_width(band)
    lines = [_smoothed(stroke.line, stroke.closed, width) + patch.corner for stroke in trace(band, width / 2)]
    can_be_shapes = tiny_count == len(members) and len(members) <= MOST_SHAPES // 2
    is_texture = beads >= LEAST_MARKS and not can_be_shapes
    return Group(tuple(members), _drawn(lines, unit), max(beads, teeth), is_texture) if lines else None


def _pieces(mask: Mask, least_area: float, most_area: float) -> tuple[Mask, int]:
    """Returns the connected pieces of a mask whose areas lie in a range, and how many they are."""
    labels, _ = ndimage.label(mask)
    areas = np.bincount(labels.ravel())
    kept = (areas >= least_area) & (areas <= most_area)
    kept[0] = False
    return kept[labels], int(kept.sum())


def _smoothed(line: Curve, closed: bool, width: float) -> Curve:
    """Returns a skeleton's line without the ripple of the marks, as straight pieces (Douglas and Peucker, 1973)."""
    from skimage.measure import approximate_polygon

    points = np.column_stack([line.real, line.imag])
    corners = approximate_polygon(points, width / 8)  # type: ignore[no-untyped-call]
    simplified: Curve = corners[:, 0] + 1j * corners[:, 1]
    return np.append(simplified, simplified[0]) if closed else simplified


def _rows(beads: list[Patch], unit: float) -> Iterator[Group]:
    """Yields the rows among separate marks."""
    if not LEAST_MARKS <= len(beads) <= MOST_BEADS:
        return
    from scipy.sparse.csgraph import connected_components  # It is slow to import, and few pictures need it.

    centres = np.array([bead.points().mean() for bead in beads])
    widths = np.array([bead.extent for bead in beads])
    distances = np.abs(centres[:, None] - centres)
    smaller, larger = np.minimum.outer(widths, widths), np.maximum.outer(widths, widths)
    linked = np.triu((distances <= BEAD_SPACING * smaller) & (larger <= BEAD_RATIO * smaller), 1)
    for a, b in np.argwhere(linked):
        linked[a, b] = np.maximum(distances[a], distances[b]).min() >= LUNE * distances[a, b]
    linked = _drop_shortcuts(linked, centres)
    count, labels = connected_components(linked, directed=False)
    for label in range(count):
        members = np.flatnonzero(labels == label)
        links = [link for link in np.argwhere(linked) if labels[link[0]] == label]
        if _is_row(len(members), [distances[a, b] for a, b in links]):
            line = _drawn([centres[link] for link in links], unit)
            yield Group(tuple(beads[i] for i in members), line, len(members), len(members) > MOST_SHAPES)


def _drop_shortcuts(linked: Mask, centres: Curve) -> Mask:
    """Drops the links that cut across a sharp corner: they continue no row, and both ends have two others."""
    both_ways = linked | linked.T

    def goes_on(start: int, end: int) -> bool:
        turns = np.angle((centres[both_ways[end]] - centres[end]) * (centres[end] - centres[start]).conjugate())
        return bool(np.abs(turns).min() < STRAIGHT_ON)

    for a, b in np.argwhere(linked):
        if min(both_ways[a].sum(), both_ways[b].sum()) > 2 and not (goes_on(a, b) or goes_on(b, a)):
            both_ways[a, b] = both_ways[b, a] = False
    return np.triu(both_ways)


def _is_row(marks: int, steps: list[float]) -> bool:
    """Returns whether linked marks form a line. Scattered marks have uneven steps, and a lattice has too many links."""
    is_line = marks >= LEAST_MARKS and len(steps) <= MOST_LINKS_PER_MARK * marks
    return is_line and bool(np.std(steps) < UNEVENNESS * np.mean(steps))


def _drawn(lines: list[Curve], unit: float) -> Patch:
    """Returns lines as the ink of a thin pen."""
    width = max(1, round(unit / 2))
    points = np.concatenate(lines)
    corner = complex(int(points.real.min()), int(points.imag.min())) - (width + 2) * (1 + 1j)
    size = complex(points.real.max(), points.imag.max()) - corner + (width + 3) * (1 + 1j)
    image = Image.new("1", (int(size.real), int(size.imag)))
    for line in lines:
        ImageDraw.Draw(image).line(curves.to_outline((line - corner).round()), fill=1, width=1)
    return Patch(masks.depths(~np.asarray(image)) <= width / 2, corner)
