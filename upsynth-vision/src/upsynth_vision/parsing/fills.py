"""Segments the filled areas in a connected component of ink, at changes of colour and at narrow necks.

Pixels on a colour edge are removed first. Each remaining piece is then eroded, by thresholding its distance transform,
to see if it falls into parts. A pixel's *depth* is its distance from the edge. A *unit* is 1/128 of the picture's
longer side, or at least a pixel.
"""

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
EROSION_LEVELS = 8
"""The number of depths at which a piece is tested for a neck."""


def find_fills(component: Mask, colours: NDArray[np.uint8], unit: float) -> Labels:
    """Returns an image with a label, counting from 1, on the core of each filled shape."""
    eroded = max(1, round(unit / 2))  # Removing the colour edges takes this many pixels off every side.
    colour_steps = ndimage.morphological_gradient(colours, (2 * eroded + 1, 2 * eroded + 1, 1)).max(axis=2)
    depths = masks.depths(component & (colour_steps < COLOUR_STEP))
    least_depth = max(2, 1.5 * unit)  # Anything shallower is a line.
    pieces = _deep_pieces(depths, 0, least_depth)
    previous = np.zeros_like(pieces)
    while pieces.max() > previous.max():  # Necks of different widths give way in different rounds.
        previous, pieces = pieces, np.zeros_like(pieces)
        for label, box in enumerate(ndimage.find_objects(previous), 1):
            piece = previous[box] == label
            parts = _cut_at_necks(np.where(piece, depths[box], 0), eroded, least_depth)
            pieces[box][piece] = parts[piece] + pieces.max()
        refuse_crowd(pieces.max())
    return pieces


def _cut_at_necks(depths: NDArray[np.float64], eroded: int, least_depth: float) -> Labels:
    """Returns labels for the parts that a piece falls into at its narrowest neck, or all ones if it has none."""
    deepest_neck = max(1, NECK * (depths.max() + eroded) - eroded)
    for level in np.geomspace(1, deepest_neck, EROSION_LEVELS):
        least_lobe_depth = (level + eroded) / NECK - eroded
        parts = _deep_pieces(depths, level, max(least_depth, least_lobe_depth))
        if parts.max() > 1:
            return masks.spread(parts)
    return np.ones(depths.shape, np.int32)


def _deep_pieces(depths: NDArray[np.float64], level: float, least: float) -> Labels:
    """Returns labels for the connected pieces that are deeper than `level`, and somewhere reach the depth `least`."""
    labels, count = ndimage.label(depths > level)
    deep = np.unique(labels[depths >= least])
    refuse_crowd(len(deep))
    numbers = np.zeros(count + 1, np.int32)
    numbers[deep] = range(1, len(deep) + 1)
    return numbers[labels]
