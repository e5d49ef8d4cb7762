"""Splits a connected component of ink into the shapes that drew it, using its region adjacency graph.

The *regions* are the areas of paper that the component encloses, and its filled areas (*fills*). Two circles that
overlap make three. A region with much of its boundary on the outside is an *outer* shape. Any other is an *inner*
shape, or else lies *between* outer ones, as their overlap or as a gap. Each shape is returned as a `Body`: its mask.

`stroke` is the width of the line. A *unit* is 1/128 of the picture's longer side, and a *grain* is the finest reliable
detail: the stroke, but at most a unit. Both are at least a pixel. A pixel's *depth* is its distance from a mask's edge.
"""

from __future__ import annotations

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from upsynth_vision import curves
from upsynth_vision.parsing import masks
from upsynth_vision.parsing.crowding import refuse_crowd
from upsynth_vision.parsing.fills import COLOUR_STEP, find_fills
from upsynth_vision.parsing.lines import read_lines
from upsynth_vision.parsing.masks import Body, Labels, Mask

OUTSIDE = 1
"""The label of the paper round the component. Ink is 0, and the enclosed regions follow."""
LEAST_REGION_AREA = 12
"""In square grains. Enclosed paper with less is only a crease in a line."""
OUTER_SHARE, NEIGHBOUR_SHARE = 0.3, 0.15
"""The least share of its boundary that an outer shape has with the outside, and any region with a neighbour."""
FILL_DEPTH = 4.5
"""Ink this many units deep is a fill, and not a line."""
HOLLOW_RATIO = 1.06
"""An outline with all that it encloses has at least so many times the area of its ink."""
CUSP = 1.2
"""In radians: how far an edge turns inward within four units, where two filled shapes touch."""
OVERLAP_SMOOTHING = 0.4
"""In radians. A region between shapes is their overlap if, with it, their edges turn this much less on average."""
SLIVER_DEPTH = 3
"""In grains. A shallower region may be the tip of a neighbour, pinched off where its two sides ran together."""
PINCH_RADIUS, PINCH_COVER = 6, 0.52
"""Two regions meet tip to tip if, within so many grains of that point, the component covers less than this share."""


def split(component: Mask, colours: NDArray[np.uint8], unit: float) -> list[Body]:
    """Returns the bodies in a component, which must keep clear of its array's border."""
    stroke = masks.stroke_width(component)
    paper, count = ndimage.label(~component)
    refuse_crowd(count, per_shape=100)
    whole = paper != OUTSIDE
    is_hollow = whole.sum() > HOLLOW_RATIO * component.sum()
    is_ring = is_hollow and count == OUTSIDE + 1 and not _has_tail(component, paper, stroke)
    if is_ring and stroke < FILL_DEPTH * unit / 2:  # The commonest case needs no more measuring.
        return [Body(whole, stroke)]
    depths = masks.depths(component)
    if depths.max() >= FILL_DEPTH * unit or (not is_hollow and _is_short_and_thick(component, depths.max(), stroke)):
        return _split_fills(component, paper, colours, depths, unit)
    if is_ring:
        return [Body(whole, stroke)]
    return _split_lines(component, paper, stroke, unit, is_hollow=is_hollow)


def _has_tail(ring: Mask, paper: Labels, stroke: float) -> bool:
    """Returns whether some of a ring's ink is far from the paper on one side of it."""
    return any(masks.depths(paper != side)[ring].max() >= 2 * stroke + 3 for side in (OUTSIDE, OUTSIDE + 1))


def _is_short_and_thick(component: Mask, depth: float, stroke: float) -> bool:
    """Returns whether ink is a small filled shape, and not a line: it is only a few times as long as it is wide."""
    length, most_widths = component.sum() / stroke, 14 if depth >= 2.5 else 6
    return bool(depth >= 2 and length < most_widths * stroke)


def _split_fills(
    component: Mask, paper: Labels, colours: NDArray[np.uint8], depths: NDArray[np.float64], unit: float
) -> list[Body]:
    """Returns the bodies of a component that has a filled area."""
    whole, regions = paper != OUTSIDE, _without_creases(paper, unit)
    first_fill = regions.max() + 1
    fills = find_fills(component, colours, unit)
    if regions.max() == OUTSIDE and _is_one_fill(whole, colours[depths > 2 * unit], unit):
        return [Body(whole, 0)]
    regions[fills > 0] = fills[fills > 0] + first_fill - 1
    return _split_regions(regions, component, unit, unit, first_fill) or [Body(whole, 0)]


def _split_lines(component: Mask, paper: Labels, stroke: float, unit: float, *, is_hollow: bool) -> list[Body]:
    """Returns the bodies of a component of thin lines: by following the pen if that is clear, and else by regions."""
    whole, grain = paper != OUTSIDE, float(np.clip(stroke, 1, unit))
    regions = _without_creases(paper, grain)
    is_tiny_ring = is_hollow and regions.max() == OUTSIDE and max(component.shape) < 8 * stroke + 2
    if is_tiny_ring:
        return [Body(whole, stroke)]
    if not is_hollow and (closed := _closed_across_break(whole, stroke)):
        return [closed]
    refuse_crowd(regions.max(), per_shape=3)
    without_pinholes = component | (_without_creases(paper, grain / 2) == 0)
    return (
        read_lines(without_pinholes, max(1, stroke), unit, hollow=is_hollow)
        or _split_regions(regions, component, stroke, grain, first_fill=regions.max() + 1)
        or [Body(whole, stroke, open=not is_hollow)]
    )


def _is_one_fill(mask: Mask, colours: NDArray[np.uint8], unit: float) -> bool:
    """Returns whether a fill has one colour and no cusp. A waist that narrows smoothly belongs to one shape."""
    if not len(colours) or np.ptp(colours, axis=0).max() >= COLOUR_STEP:
        return False
    normals = curves.normals(curves.smooth(masks.edge(mask), unit))
    return bool(np.angle(np.roll(normals, round(8 * unit)) / normals).max() < CUSP)  # An edge has 2 points to a pixel.


def _without_creases(paper: Labels, grain: float) -> Labels:
    """Returns the labels renumbered, with the tiny regions counted as ink."""
    kept = np.bincount(paper.ravel()) >= LEAST_REGION_AREA * grain**2
    kept[0], kept[OUTSIDE] = False, True
    numbers: Labels = np.where(kept, kept.cumsum(), 0).astype(np.int32)
    return numbers[paper]


def _closed_across_break(component: Mask, stroke: float) -> Body | None:
    """Returns an outline that has a slight break as a closed one, or None if dilating it encloses no room."""
    reach = max(1.5, 0.8 * stroke)
    pad = int(reach) + 1
    clearance = masks.depths(~np.pad(component, pad))
    rooms, _ = ndimage.label(clearance > reach)
    if clearance[rooms > OUTSIDE].max(initial=0) < 2 * reach:
        return None
    inside = (masks.spread(rooms) != OUTSIDE)[pad + 1 : -pad - 1, pad + 1 : -pad - 1]
    return Body(component | np.pad(inside, 1), stroke)


def _split_regions(regions: Labels, component: Mask, stroke: float, grain: float, first_fill: int) -> list[Body]:
    """Returns the bodies of a component, or none if it has only one region. Labels from `first_fill` up are fills."""
    if regions.max() < OUTSIDE + 2:
        return []
    refuse_crowd(regions.max(), per_shape=3)
    nearest = masks.spread(regions)
    boundaries = masks.boundary_lengths(nearest)
    outer, inner, between = _classify_regions(boundaries / np.maximum(1, boundaries.sum(axis=1, keepdims=True)))
    refuse_crowd(len(outer) + len(inner))
    with_line = partial(_with_line, regions, component, stroke)

    tips = {region for region in outer if region < first_fill and _is_pinched_tip(region, regions, outer, grain)}
    shapes = _claim_pixels(regions, [region for region in outer if region not in tips] or outer[:1], list(between))
    shapes |= {region: shapes[region] | with_line(region) for region in shapes if region < first_fill}
    for region, neighbours in between.items():
        adjacent = {shape: shapes[shape] for shape in neighbours if shape in shapes}
        shapes |= _grown_if_smoother(adjacent, with_line(region) | (nearest == region), grain)

    filled_in = ndimage.binary_fill_holes
    bodies = [Body(filled_in(mask), stroke if region < first_fill else 0) for region, mask in shapes.items()]
    for region in inner:
        if region >= first_fill:
            bodies.append(Body(filled_in(nearest == region), 0))
        elif boundaries[region].argmax() >= first_fill:  # This is paper within a fill.
            bodies.append(Body(filled_in(regions == region), 0, hole=True))
        else:
            bodies.append(Body(filled_in(with_line(region)), stroke))
    return bodies


def _claim_pixels(regions: Labels, owners: list[int], between: list[int]) -> dict[int, Mask]:
    """Returns each owner's mask: its region, with the connected ink and inner shapes that are nearest to it."""
    nearest_owner = masks.spread(np.where(np.isin(regions, owners), regions, 0))
    is_claimable = ~np.isin(regions, [OUTSIDE, *between])
    claimed = {}
    for owner in owners:
        pieces, _ = ndimage.label((nearest_owner == owner) & is_claimable, masks.DIAGONALS)
        claimed[owner] = pieces == pieces[regions == owner][0]
    return claimed


def _grown_if_smoother(shapes: dict[int, Mask], region: Mask, grain: float) -> dict[int, Mask]:
    """Returns the shapes with a region added to each, if that shows it to be their overlap; and else as they are."""
    grown = {label: mask | region for label, mask in shapes.items()}
    smoothing = sum(_total_turning(shapes[label], grain) - _total_turning(grown[label], grain) for label in shapes)
    return grown if smoothing > OVERLAP_SMOOTHING * len(shapes) else shapes


def _with_line(regions: Labels, component: Mask, stroke: float, label: int) -> Mask:
    """Returns a region of paper with the line round it, which it may share with a neighbour."""
    return np.asarray((regions == label) | (component & (masks.depths(regions != label) <= stroke + 0.45)))


def _classify_regions(share: NDArray[np.float64]) -> tuple[list[int], list[int], dict[int, list[int]]]:
    """Returns the outer shapes, the inner shapes, and for every other region the outer shapes that it lies between.

    `share[a, b]` is the share of a's boundary that it has with b.
    """
    enclosed = range(OUTSIDE + 1, len(share))
    least = min(OUTER_SHARE, share[OUTSIDE].max())  # So that some region is always outer.
    outer = [region for region in enclosed if share[region, OUTSIDE] >= OUTER_SHARE or share[OUTSIDE, region] >= least]
    rest = [region for region in enclosed if region not in outer]
    neighbours = {region: [shape for shape in outer if share[region, shape] >= NEIGHBOUR_SHARE] for region in rest}
    overlaps = [region for region in rest if len(neighbours[region]) > 1]
    between = {region: neighbours[region] for region in overlaps}
    for region in rest:  # Where three shapes overlap, the middle borders only the overlaps of two.
        if region not in overlaps and share[region, overlaps].sum() > 0.5:
            adjacent = [overlap for overlap in overlaps if share[region, overlap] >= NEIGHBOUR_SHARE]
            between[region] = sorted({shape for overlap in adjacent for shape in neighbours[overlap]})
    return outer, [region for region in rest if region not in between], between


def _is_pinched_tip(label: int, regions: Labels, outer: list[int], grain: float) -> bool:
    """Returns whether a region is a long sliver that meets another outer region tip to tip."""
    region = regions == label
    others = np.isin(regions, outer) & ~region
    depth = masks.depths(region).max()
    is_sliver = depth < SLIVER_DEPTH * grain and region.sum() >= (2 * depth) ** 2
    if not is_sliver or not others.any():
        return False
    row, column = np.unravel_index((masks.depths(~region) ** 2 + masks.depths(~others) ** 2).argmin(), region.shape)
    rows, columns = np.ogrid[: region.shape[0], : region.shape[1]]
    radius = PINCH_RADIUS * grain
    disc = np.hypot(rows - row, columns - column) < radius
    return bool((regions[disc] != OUTSIDE).sum() < PINCH_COVER * np.pi * radius**2)


def _total_turning(mask: Mask, grain: float) -> float:
    """Returns how far a mask's boundary turns in all, left or right. A convex one turns once round."""
    normals = curves.normals(curves.smooth(masks.edge(mask), 2 * grain))
    return float(np.abs(np.angle(np.roll(normals, 1) / normals)).sum())
