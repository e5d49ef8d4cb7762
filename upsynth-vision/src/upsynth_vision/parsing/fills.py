"""Segments the filled areas of a component, at changes of colour and, by erosion, at narrow necks."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from upsynth_vision.parsing import masks
from upsynth_vision.parsing.crowding import refuse_crowd
from upsynth_vision.parsing.masks import Labels, Mask

COLOUR_STEP = 40
"""Of 255. A sharper change than this parts two fills."""
NECK = 0.5
"""Two shapes meet where a fill narrows to this share of the thinner one's width."""


def find_fills(component: Mask, colours: NDArray[np.uint8], unit: float) -> Labels:
    """A label, counting from 1, on the core of each area of one colour."""
    reach = max(1, round(unit / 2))
    steps = ndimage.morphological_gradient(colours, (2 * reach + 1, 2 * reach + 1, 1)).max(axis=2)
    depths = masks.depths(component & (steps < COLOUR_STEP))
    least = max(2, 1.5 * unit)
    pieces = _deep_pieces(depths, 0, least)
    parts = np.zeros_like(pieces)
    while pieces.max() > parts.max():  # Necks of different widths give way in different rounds.
        parts, pieces = pieces, np.zeros_like(pieces)
        for label, box in enumerate(ndimage.find_objects(parts), 1):
            part = parts[box] == label
            pieces[box][part] = _cut_at_necks(depths[box] * part, reach, least)[part] + pieces.max()
        refuse_crowd(pieces.max())
    return pieces


def _cut_at_necks(depths: NDArray[np.float64], reach: int, least: float) -> Labels:
    """Wears a piece away until it falls into parts that are each far deeper. `reach` pixels are gone already."""
    for level in np.geomspace(1, max(1, NECK * (depths.max() + reach) - reach), 8):
        parts = _deep_pieces(depths, level, max(least, (level + reach) / NECK - reach))
        if parts.max() > 1:
            return masks.spread(parts)
    return np.ones(depths.shape, np.int32)


def _deep_pieces(depths: NDArray[np.float64], level: float, least: float) -> Labels:
    """Labels the connected pieces deeper than `level` that reach a depth of `least`."""
    labels, count = ndimage.label(depths > level)
    deep = np.unique(labels[depths >= least])
    refuse_crowd(len(deep))
    numbers = np.zeros(count + 1, np.int32)
    numbers[deep] = range(1, len(deep) + 1)
    return numbers[labels]
