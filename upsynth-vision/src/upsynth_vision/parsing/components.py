"""Splits a connected component of ink into the shapes that drew it, using its region adjacency graph.

The regions are the paper that the component encloses, and its filled areas. A region with much of its boundary on the
outside is a shape. Any other is a shape inside one, or else lies between two, as their overlap or as a gap.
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
POCKET = 12
"""Enclosed paper with less area, in square grains, is only a crease in a line."""
EXPOSED = 0.3
"""The least share of a wall on the outside, for a shape that lies in no other."""
BESIDE = 0.15
"""The least share of a wall between neighbours."""
SOLID = 4.5
"""Ink this many units deep is a fill, and no stroke."""
HOLLOW = 1.06
"""An outline with all that it encloses has at least so many times the area of its ink."""
CUSP = 1.2
"""In radians: how far an edge turns inward within four units, where two filled shapes touch."""
OVERLAP_SMOOTHING = 0.4
"""In radians. A region between shapes is their overlap if, with it, their edges turn this much less on average."""
SLIVER = 3
"""A lobe less deep than this, in grains, may be a tip of its neighbour, pinched off."""


def split(component: Mask, colours: NDArray[np.uint8], unit: float) -> list[Body]:
    """Returns the bodies in a component, which must keep clear of its array's border."""
    stroke = masks.stroke_width(component)
    paper, count = ndimage.label(~component)
    refuse_crowd(count, per_shape=100)
    whole = paper != OUTSIDE
    is_hollow = whole.sum() > HOLLOW * component.sum()
    is_ring = is_hollow and count == 2 and not _has_tail(component, paper, stroke)
    if is_ring and stroke < SOLID * unit / 2:  # The commonest case needs no more measuring.
        return [Body(whole, stroke)]
    depths = masks.depths(component)
    if depths.max() >= SOLID * unit or (not is_hollow and _is_short_and_thick(component, depths.max(), stroke)):
        return _split_fills(component, paper, colours, depths, unit)
    if is_ring:
        return [Body(whole, stroke)]
    return _split_lines(component, paper, stroke, unit, is_hollow=is_hollow)


def _has_tail(ring: Mask, paper: Labels, stroke: float) -> bool:
    """Returns whether some of a ring's ink is far from the paper on one side of it."""
    return any(masks.depths(paper != side)[ring].max() >= 2 * stroke + 3 for side in (1, 2))


def _is_short_and_thick(component: Mask, depth: float, stroke: float) -> bool:
    """Returns whether ink is a small filled shape, and not a line: it is only a few times as long as it is wide."""
    length = component.sum() / stroke
    return bool(depth >= 2 and length < (14 if depth >= 2.5 else 6) * stroke)


def _split_fills(
    component: Mask, paper: Labels, colours: NDArray[np.uint8], depths: NDArray[np.float64], unit: float
) -> list[Body]:
    """Returns the bodies of a component that has a filled area."""
    whole, regions = paper != OUTSIDE, _without_pockets(paper, unit)
    first_fill = regions.max() + 1
    fills = find_fills(component, colours, unit)
    if regions.max() == OUTSIDE and _is_one_fill(whole, colours[depths > 2 * unit], unit):
        return [Body(whole, 0)]
    regions[fills > 0] = fills[fills > 0] + first_fill - 1
    return _separate(regions, component, unit, unit, first_fill) or [Body(whole, 0)]


def _split_lines(component: Mask, paper: Labels, stroke: float, unit: float, *, is_hollow: bool) -> list[Body]:
    """Returns the bodies of a component of thin lines: by following the pen if that is clear, and else by regions."""
    whole, grain = paper != OUTSIDE, float(np.clip(stroke, 1, unit))
    regions = _without_pockets(paper, grain)
    is_tiny_ring = is_hollow and regions.max() == OUTSIDE and max(component.shape) < 8 * stroke + 2
    if is_tiny_ring:
        return [Body(whole, stroke)]
    if not is_hollow and (bridged := _bridged(whole, stroke)):
        return [bridged]
    refuse_crowd(regions.max(), per_shape=3)
    return (
        read_lines(component | (_without_pockets(paper, grain / 2) == 0), max(1, stroke), unit, hollow=is_hollow)
        or _separate(regions, component, stroke, grain, regions.max() + 1)
        or [Body(whole, stroke, open=not is_hollow)]
    )


def _is_one_fill(mask: Mask, colours: NDArray[np.uint8], unit: float) -> bool:
    """Two shapes that touch leave a cusp between them. A waist that narrows smoothly belongs to one."""
    if not len(colours) or np.ptp(colours, axis=0).max() >= COLOUR_STEP:
        return False
    normals = curves.normals(curves.smooth(masks.edge(mask), unit))
    return bool(np.angle(np.roll(normals, round(8 * unit)) / normals).max() < CUSP)


def _without_pockets(paper: Labels, grain: float) -> Labels:
    kept = np.bincount(paper.ravel()) >= POCKET * grain**2
    kept[0], kept[OUTSIDE] = False, True
    numbers: Labels = (kept.cumsum() * kept).astype(np.int32)
    return numbers[paper]


def _bridged(component: Mask, stroke: float) -> Body | None:
    """An outline with a slight break, as a pen or a compression leaves, counts as closed."""
    reach = max(1.5, 0.8 * stroke)
    pad = int(reach) + 1
    clearance = masks.depths(~np.pad(component, pad))
    rooms, _ = ndimage.label(clearance > reach)
    if clearance[rooms > OUTSIDE].max(initial=0) < 2 * reach:
        return None
    return Body(component | np.pad((masks.spread(rooms) != OUTSIDE)[pad + 1 : -pad - 1, pad + 1 : -pad - 1], 1), stroke)


def _separate(regions: Labels, component: Mask, stroke: float, grain: float, first_fill: int) -> list[Body]:
    """The bodies of a component with several regions. Those labelled `first_fill` and up are fills."""
    if regions.max() < OUTSIDE + 2:
        return []
    refuse_crowd(regions.max(), per_shape=3)
    nearest = masks.spread(regions)
    walls = masks.walls(nearest)
    outer, inner, between = _roles(walls / np.maximum(1, walls.sum(axis=1, keepdims=True)))
    refuse_crowd(len(outer) + len(inner))

    walled = partial(_walled, regions, component, stroke)
    tips = {region for region in outer if region < first_fill and _is_pinched(region, regions, outer, grain)}
    owners = [region for region in outer if region not in tips] or outer[:1]
    owner = masks.spread(regions * np.isin(regions, owners))
    ground = ~np.isin(regions, [OUTSIDE, *between])
    bodies = {region: _piece_round(regions == region, (owner == region) & ground) for region in owners}
    bodies |= {region: bodies[region] | walled(region) for region in owners if region < first_fill}
    for region, beside in between.items():
        joined = {shape: bodies[shape] | walled(region) | (nearest == region) for shape in beside if shape in bodies}
        smoothing = sum(_turning(bodies[shape], grain) - _turning(joined[shape], grain) for shape in joined)
        if smoothing > OVERLAP_SMOOTHING * len(joined):
            bodies |= joined
    found = [Body(ndimage.binary_fill_holes(mask), stroke * (region < first_fill)) for region, mask in bodies.items()]
    for region in inner:
        is_outline = first_fill > max(region, walls[region].argmax())
        mask = walled(region) if is_outline else (regions if region < first_fill else nearest) == region
        found.append(
            Body(ndimage.binary_fill_holes(mask), stroke * is_outline, hole=region < first_fill and not is_outline)
        )
    return found


def _walled(regions: Labels, component: Mask, stroke: float, label: int) -> Mask:
    """Returns a region of paper with the line round it, which it may share with a neighbour."""
    return np.asarray((regions == label) | (component & (masks.depths(regions != label) <= stroke + 0.45)))


def _roles(share: NDArray[np.float64]) -> tuple[list[int], list[int], dict[int, list[int]]]:
    """The outer shapes, the inner shapes, and for every other region the outer shapes that it lies between.

    `share[a, b]` is the share of a's wall that it has with b.
    """
    enclosed = range(OUTSIDE + 1, len(share))
    least = min(EXPOSED, share[OUTSIDE].max())
    outer = [region for region in enclosed if share[region, OUTSIDE] >= EXPOSED or share[OUTSIDE, region] >= least]
    beside = {
        region: [shape for shape in outer if share[region, shape] >= BESIDE]
        for region in enclosed
        if region not in outer
    }
    between = {region: shapes for region, shapes in beside.items() if len(shapes) > 1}
    between |= {  # Where three shapes overlap, the middle is walled only by the overlaps of two.
        region: sorted({shape for overlap in between if share[region, overlap] >= BESIDE for shape in between[overlap]})
        for region in beside
        if region not in between and share[region, list(between)].sum() > 0.5
    }
    return outer, [region for region in beside if region not in between], between


def _piece_round(core: Mask, mask: Mask) -> Mask:
    labels, _ = ndimage.label(mask, masks.DIAGONALS)
    piece: Mask = labels == labels[core][0]
    return piece


def _is_pinched(label: int, regions: Labels, outer: list[int], grain: float) -> bool:
    """Whether a region is a sliver that meets another tip to tip: one outline whose two sides ran together."""
    region = regions == label
    others = np.isin(regions, outer) & ~region
    depth = masks.depths(region).max()
    if depth >= SLIVER * grain or region.sum() < 4 * depth**2 or not others.any():
        return False
    neck = np.unravel_index((masks.depths(~region) ** 2 + masks.depths(~others) ** 2).argmin(), region.shape)
    rows, columns = np.ogrid[: region.shape[0], : region.shape[1]]
    near = np.hypot(rows - neck[0], columns - neck[1]) < 6 * grain
    return bool((regions[near] != OUTSIDE).sum() < 0.52 * np.pi * (6 * grain) ** 2)


def _turning(mask: Mask, grain: float) -> float:
    """How far the boundary turns in all, left or right. A convex one turns once round."""
    normals = curves.normals(curves.smooth(masks.edge(mask), 2 * grain))
    return float(np.abs(np.angle(np.roll(normals, 1) / normals)).sum())
