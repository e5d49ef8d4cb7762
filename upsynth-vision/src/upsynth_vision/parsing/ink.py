"""From a picture in any colours to its ink: the pixels that differ from the paper."""

from __future__ import annotations

import math

import numpy as np
from numpy.polynomial.polynomial import polyvander
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from upsynth_vision.parsing.masks import DIAGONALS, Labels, Mask

Levels = NDArray[np.float32]

WORKING_SIDE = 1024
LEAST_CONTRAST = 12
"""Of 255. A picture with less is blank."""
FAINTEST = 0.15
"""Marks weaker than this share of the strongest are stains or compression noise."""
EDGE = 0.36
"""A stroke ends at this share of its own strength. It is under a half, or a thin smoothed line would break."""
RIPPLE = 20
"""A pale mark needs this many pixels."""
FRAME = 0.8
"""A row or column at the picture's edge with this share of ink is a frame, or a scanner's shadow."""


def shrink(image: Image.Image) -> tuple[Image.Image, int]:
    """The picture as RGB with no side over `WORKING_SIDE`, and how many of its pixels make one side of a new one."""
    factor = math.ceil(max(image.size) / WORKING_SIDE)
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255.
        levels = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
        levels -= levels.min()
        levels *= 255 / (levels.max() or 1)
        image = Image.fromarray(levels.astype(np.uint8))
    if image.has_transparency_data:
        return _flatten(image.convert("RGBA").reduce(factor)), factor
    return (image if image.mode in ("L", "RGB") else image.convert("RGB")).reduce(factor).convert("RGB"), factor


def _flatten(image: Image.Image) -> Image.Image:
    """An RGBA picture on white, or on black if all that is drawn is pale."""
    pixels = np.asarray(image)
    opacity = pixels[..., 3]
    is_pale = pixels[opacity >= max(1, opacity.max() // 2)][:, :3].min(initial=255) > 160
    backdrop = "black" if is_pale and np.median(opacity[_margin(*opacity.shape)]) < 128 else "white"
    return Image.alpha_composite(Image.new("RGBA", image.size, backdrop), image).convert("RGB")


def find_ink(pixels: NDArray[np.uint8]) -> Mask:
    """The ink among RGB pixels."""
    paper, noise = _paper(pixels)
    strength = _size(pixels - paper)
    _clear_frame(strength)
    floor = max(LEAST_CONTRAST, 4 * noise, FAINTEST * strength.max())
    nearby = ndimage.maximum_filter(strength, 2 * max(4, max(strength.shape) // 64) + 1)
    ink: Mask = (strength > EDGE * nearby) & (nearby > floor)
    return ink & ~_stains(ink, strength, floor)


def _size(differences: Levels) -> Levels:
    """The root mean square over the colour channels."""
    size: Levels = np.sqrt(np.einsum("...c,...c", differences, differences) / 3)
    return size


def _margin(height: int, width: int) -> Mask:
    margin = np.ones((height, width), bool)
    rows, columns = math.ceil(height / 12), math.ceil(width / 12)
    margin[rows:-rows, columns:-columns] = False
    return margin


def _paper(pixels: NDArray[np.uint8]) -> tuple[Levels, float]:
    """The paper's colour at each pixel, and its noise. A quadratic surface follows uneven lighting.

    The margin says what paper looks like, so that a large filled shape is not taken for it.
    """
    down, across = (polyvander(np.linspace(-1, 1, side), 2).astype(np.float32) for side in pixels.shape[:2])
    rows, columns = (np.linspace(0, side - 1, 32).astype(int) for side in pixels.shape[:2])
    sample = pixels[np.ix_(rows, columns)].reshape(-1, 3).astype(np.float32)
    terms = np.kron(down[rows], across[columns])
    margin = _margin(32, 32).ravel()
    errors = _size(sample - np.median(sample[margin], axis=0))
    for allowed in (margin, True, True, True):
        is_paper = allowed & (errors <= max(LEAST_CONTRAST / 2, 3 * float(np.median(errors[margin]))))
        weights = np.linalg.lstsq(terms[is_paper], sample[is_paper], rcond=1e-2)[0]
        errors = _size(sample - terms @ weights)
    paper = down @ (across @ weights.reshape(3, 3, 3)).reshape(3, -1)
    return paper.reshape(pixels.shape), float(np.median(errors[margin]))


def _clear_frame(strength: Levels) -> None:
    marked = strength > max(LEAST_CONTRAST, FAINTEST * strength.max())
    for lines, shares in ((strength, marked.mean(axis=1)), (strength.T, marked.mean(axis=0))):
        for order in (1, -1):
            if depth := int(np.argmin(shares[::order] >= FRAME)):
                lines[::order][: depth + 1] = 0


def _stains(ink: Mask, strength: Levels, floor: float) -> Mask:
    """Pale marks that are no shapes: the ripples of a compression, and a tint that fills a strong outline."""
    pieces, _ = ndimage.label(ink, DIAGONALS)
    peaks = _peaks(pieces, strength)
    pale: Mask = ink & (peaks <= EDGE * strength.max())
    if not pale.any():
        return pale
    ripples = np.bincount(pieces.ravel())[pieces] < RIPPLE
    tints = peaks <= EDGE * _peaks(ndimage.label(strength > EDGE * floor, DIAGONALS)[0], strength)
    stains: Mask = pale & (ripples | (tints & ndimage.binary_fill_holes(ink & ~tints)))
    return stains


def _peaks(labels: Labels, strength: Levels) -> Levels:
    """At each labelled pixel, the greatest strength under its label."""
    peaks = np.zeros(labels.max() + 1, np.float32)
    np.maximum.at(peaks, labels[labels > 0], strength[labels > 0])
    return peaks[labels]
