"""Binarisation: tells ink from paper in a picture of any colours, after reducing it to a working size.

A quadratic surface, fitted robustly, models the paper's colour under uneven light. A pixel's *strength* is its colour's
distance from that, out of 255. It is ink if it has a good share of the greatest strength nearby. Frames and stains are
then removed.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyvander
from numpy.typing import NDArray
from PIL import Image, ImageOps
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
LEAST_PALE_AREA = 20
"""A pale mark needs this many pixels."""
PALE = 160
"""Of 255. Ink that is lighter in every channel would not show on white."""
THIN = 40
"""Of 255. A pixel that differs by more from the block round it is part of a thin line."""
INSET = 0.07
"""A frame lies within this share of a side from the edge."""
FRAME = 0.8
"""A row or column at the picture's edge with this share of ink is a frame, or a scanner's shadow."""
LINE_SPAN = FRAME + 0.05
"""A thin frame line, which may be askew, has ink in this share of the columns."""
CLEAR_ROW, CLEAR_SLACK = 0.3, 0.1
"""Past a frame line, the emptiest row has less ink than the first share. The line ends within the second of that."""
MARGIN_FRACTION = 12
"""The margin, which shows what the paper looks like, is the outer twelfth of each side."""
GRID, FIT_ROUNDS = 32, 4
"""The paper is fitted to a sample of this many pixels a side, in at most so many rounds."""


def shrink(image: Image.Image) -> tuple[Image.Image, int]:
    """Returns the picture as RGB with no side over `WORKING_SIDE`, and the factor by which it was reduced."""
    factor = math.ceil(max(image.size) / WORKING_SIDE)
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips 16-bit and float levels, so stretch them.
        levels = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
        levels += _robust_max(-levels)
        levels *= 255 / (_robust_max(levels) or 1)
        image = Image.fromarray(levels.clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = _flatten(image.convert("RGBA"), factor)
    return _reduce(image if image.mode in ("L", "RGB") else image.convert("RGB"), factor), factor


def _robust_max(levels: Levels) -> float:
    """Returns the highest level that two neighbouring pixels both reach, so that one hot pixel sets no scale."""
    straight = (levels[1:], levels[:-1]), (levels[:, 1:], levels[:, :-1])
    diagonal = (levels[1:, 1:], levels[:-1, :-1]), (levels[1:, :-1], levels[:-1, 1:])
    return max(float(np.minimum(a, b).max(initial=levels.min())) for a, b in (*straight, *diagonal))


def _reduce(image: Image.Image, factor: int) -> Image.Image:
    """Returns the mean of each block of pixels. Where that would fade a thin line, it keeps the block's extreme."""
    if factor == 1:
        return image.convert("RGB")
    grey = image.convert("L")
    means = np.asarray(grey.reduce(factor), np.int16)
    is_light_paper = np.median(means[_margin(*means.shape)]) > 127
    pool = np.minimum if is_light_paper else np.maximum
    extremes = np.asarray(grey)
    for axis in (0, 1):
        extremes = pool.reduceat(extremes, np.arange(0, extremes.shape[axis], factor), axis)
    correction = extremes - means
    is_noise = np.abs(correction) < max(THIN, 4 * np.median(np.abs(correction)))
    # Next to a wide stroke the mean is already right, and it places the edge better.
    is_beside_wide_stroke = np.abs(correction) < ndimage.morphological_gradient(means, (3, 3))
    correction[is_noise | is_beside_wide_stroke] = 0
    pixels = np.asarray(image.reduce(factor).convert("RGB")) + correction[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _flatten(image: Image.Image, factor: int) -> Image.Image:
    """Returns an RGBA picture on white, or on black if all its marks are pale. Among dark marks, pale ones invert."""
    pixels = np.asarray(image.reduce(factor))
    opacity = pixels[..., 3]
    backdrop = "white"
    if np.median(opacity[_margin(*opacity.shape)]) < 128:  # The paper itself is transparent.
        marks, _ = ndimage.label(opacity > 0, DIAGONALS)
        is_core = (marks > 0) & (opacity >= _strongest_by_label(marks, opacity.astype(np.float32)) / 2)
        dark = np.isin(marks, marks[is_core & (pixels[..., :3].min(2) <= PALE)])
        pale = (marks > 0) & ~dark
        if not dark.any():
            backdrop = "black"
        elif pale.any():
            inverted = ImageOps.invert(image.convert("RGB"))
            inverted.putalpha(image.getchannel("A"))
            image = Image.composite(inverted, image, Image.fromarray(pale).resize(image.size, Image.Resampling.NEAREST))
    paper = Image.new("RGB", image.size, backdrop)
    paper.paste(image, mask=image)
    return paper


def find_ink(pixels: NDArray[np.uint8]) -> Mask:
    """Returns a mask of the ink among RGB pixels."""
    paper, noise = _paper(pixels)
    strength = _colour_distance(pixels - paper)
    _clear_frame(strength)
    floor = max(LEAST_CONTRAST, 4 * noise, FAINTEST * _robust_max(strength))
    nearby = ndimage.maximum_filter(strength, 2 * max(4, max(strength.shape) // 64) + 1)
    ink: Mask = (strength > EDGE * nearby) & (nearby > floor)
    return ink & ~_stains(ink, strength, floor)


def _colour_distance(differences: Levels) -> Levels:
    """Returns the root mean square over the colour channels."""
    distance: Levels = np.sqrt(np.einsum("...c,...c", differences, differences) / 3)
    return distance


def _margin(height: int, width: int) -> Mask:
    margin = np.ones((height, width), bool)
    rows, columns = math.ceil(height / MARGIN_FRACTION), math.ceil(width / MARGIN_FRACTION)
    margin[rows:-rows, columns:-columns] = False
    return margin


def _paper(pixels: NDArray[np.uint8]) -> tuple[Levels, float]:
    """Returns the paper's colour at each pixel, and its noise, by least squares with outliers trimmed.

    The first fit uses only the picture's margin, so that a large filled shape is not taken for the paper.
    """
    down, across = (polyvander(np.linspace(-1, 1, side), 2).astype(np.float32) for side in pixels.shape[:2])
    rows, columns = (np.linspace(0, side - 1, GRID).astype(int) for side in pixels.shape[:2])
    sample = pixels[np.ix_(rows, columns)].reshape(-1, 3).astype(np.float32)
    terms = (down[rows, None, :, None] * across[columns, None, :]).reshape(len(sample), -1)
    margin = _margin(GRID, GRID).ravel()
    errors = _colour_distance(sample - np.median(sample[margin], axis=0))
    was_paper = None
    for _ in range(FIT_ROUNDS):
        is_paper = errors <= max(LEAST_CONTRAST / 2, 3 * float(np.median(errors[margin])))
        if was_paper is None:
            is_paper &= margin
        elif (is_paper == was_paper).all():
            break
        weights, was_paper = np.linalg.lstsq(terms[is_paper], sample[is_paper], rcond=1e-2)[0], is_paper
        errors = _colour_distance(sample - terms @ weights)
    paper = down @ (across @ weights.reshape(3, 3, 3)).reshape(3, -1)
    return paper.reshape(pixels.shape), float(np.median(errors[margin]))


def _clear_frame(strength: Levels) -> None:
    """Clears, in place, a band along any edge, and thin lines that run near two edges or more."""

    def each_edge_on_top(image: NDArray[Any]) -> list[NDArray[Any]]:
        return [image, image[::-1], image.T, image.T[::-1]]

    marked = each_edge_on_top(strength > max(LEAST_CONTRAST, FAINTEST * strength.max()))
    line_ends = list(map(_frame_line_end, marked))
    has_frame_lines = np.count_nonzero(line_ends) > 1
    for view, marks, line_end in zip(each_edge_on_top(strength), marked, line_ends, strict=True):
        band_end = int(np.argmin(marks.mean(axis=1) >= FRAME))
        if end := max(band_end, line_end) if has_frame_lines else band_end:
            view[: end + 1] = 0


def _frame_line_end(marked: Mask) -> int:
    """Returns the first clear row below a line that runs along the top, perhaps askew; or 0 if there is no line."""
    reach = math.ceil(INSET * len(marked)) + 1
    if marked[:reach].any(axis=0).mean() < LINE_SPAN:
        return 0
    ink_by_row = marked[: 2 * reach].mean(axis=1)
    fullest = int(ink_by_row[:reach].argmax())
    below = ink_by_row[fullest:]
    return fullest + int(np.argmax(below < below.min() + CLEAR_SLACK)) if below.min() < CLEAR_ROW else 0


def _stains(ink: Mask, strength: Levels, floor: float) -> Mask:
    """Returns the pale marks that are not shapes: the ripples of a compression, and a tint within a strong outline."""
    marks, _ = ndimage.label(ink, DIAGONALS)
    mark_strength = _strongest_by_label(marks, strength)
    pale: Mask = ink & (mark_strength <= EDGE * _robust_max(strength))
    if not pale.any():
        return pale
    ripples = np.bincount(marks.ravel())[marks] < LEAST_PALE_AREA
    faintly_joined, _ = ndimage.label(strength > EDGE * floor, DIAGONALS)
    tints = mark_strength <= EDGE * _strongest_by_label(faintly_joined, strength)
    stains: Mask = pale & (ripples | (tints & ndimage.binary_fill_holes(ink & ~tints)))
    return stains


def _strongest_by_label(labels: Labels, strength: Levels) -> Levels:
    """Returns, at each labelled pixel, the greatest strength under its label."""
    peaks = np.zeros(labels.max() + 1, np.float32)
    np.maximum.at(peaks, labels[labels > 0], strength[labels > 0])
    return peaks[labels]
