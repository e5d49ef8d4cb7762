"""Binarisation: finds the pixels that differ from the paper, in a picture of any colours.

A quadratic surface models the paper under uneven light, and the threshold follows the strongest mark nearby.
"""

from __future__ import annotations

import math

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
RIPPLE = 20
"""A pale mark needs this many pixels."""
PALE = 160
"""Of 255. Ink that is lighter in every channel would not show on white."""
THIN = 40
"""Of 255. A pixel that differs by more from the block round it is part of a thin line."""
INSET = 0.07
"""A frame lies within this share of a side from the edge."""
FRAME = 0.8
"""A row or column at the picture's edge with this share of ink is a frame, or a scanner's shadow."""


def shrink(image: Image.Image) -> tuple[Image.Image, int]:
    """The picture as RGB with no side over `WORKING_SIDE`, and how many of its pixels make one side of a new one."""
    factor = math.ceil(max(image.size) / WORKING_SIDE)
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255.
        levels = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
        levels += _peak(-levels)
        levels *= 255 / (_peak(levels) or 1)
        image = Image.fromarray(levels.clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = _flatten(image.convert("RGBA"), factor)
    return _reduce(image if image.mode in ("L", "RGB") else image.convert("RGB"), factor), factor


def _peak(levels: Levels) -> float:
    """The highest level that two neighbours reach, so that one hot pixel sets no scale."""
    pairs = (levels[1:], levels[:-1]), (levels[:, 1:], levels[:, :-1])
    pairs += (levels[1:, 1:], levels[:-1, :-1]), (levels[1:, :-1], levels[:-1, 1:])  # type: ignore[assignment]
    return max(float(np.minimum(a, b).max(initial=levels.min())) for a, b in pairs)


def _reduce(image: Image.Image, factor: int) -> Image.Image:
    """Each block's mean, but where a thin line runs through a block, the line's own strength."""
    if factor == 1:
        return image.convert("RGB")
    grey = image.convert("L")
    means = np.asarray(grey.reduce(factor), np.int16)
    pool = np.minimum if np.median(means[_margin(*means.shape)]) > 127 else np.maximum
    extremes = np.asarray(grey)
    for axis in (0, 1):
        extremes = pool.reduceat(extremes, np.arange(0, extremes.shape[axis], factor), axis)
    lost = extremes - means
    faint = np.abs(lost) < max(THIN, 4 * np.median(np.abs(lost)))
    # Next to a wide stroke the mean is already right, and it places the edge better.
    lost[faint | (np.abs(lost) < ndimage.morphological_gradient(means, (3, 3)))] = 0
    pixels = np.asarray(image.reduce(factor).convert("RGB")) + lost[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _flatten(image: Image.Image, factor: int) -> Image.Image:
    """An RGBA picture on white, or on black if all that is drawn is pale. Among dark shapes, pale ones turn dark."""
    pixels = np.asarray(image.reduce(factor))
    opacity = pixels[..., 3]
    backdrop = "white"
    if np.median(opacity[_margin(*opacity.shape)]) < 128:
        pieces, _ = ndimage.label(opacity > 0, DIAGONALS)
        firm = opacity >= _peaks(pieces, opacity.astype(np.float32)) / 2
        is_dark = np.isin(pieces, pieces[firm & (pieces > 0) & (pixels[..., :3].min(2) <= PALE)])
        backdrop = "white" if is_dark.any() else "black"
        if is_dark.any() and (pale := (pieces > 0) & ~is_dark).any():
            where = Image.fromarray(pale).resize(image.size, Image.Resampling.NEAREST)
            inverted = ImageOps.invert(image.convert("RGB"))
            inverted.putalpha(image.getchannel("A"))
            image = Image.composite(inverted, image, where)
    paper = Image.new("RGB", image.size, backdrop)
    paper.paste(image, mask=image)
    return paper


def find_ink(pixels: NDArray[np.uint8]) -> Mask:
    """The ink among RGB pixels."""
    paper, noise = _paper(pixels)
    strength = _size(pixels - paper)
    _clear_frame(strength)
    floor = max(LEAST_CONTRAST, 4 * noise, FAINTEST * _peak(strength))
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
    terms = (down[rows, None, :, None] * across[columns, None, :]).reshape(-1, 9)
    margin = _margin(32, 32).ravel()
    errors = _size(sample - np.median(sample[margin], axis=0))
    before = None
    for allowed in (margin, True, True, True):
        is_paper = allowed & (errors <= max(LEAST_CONTRAST / 2, 3 * float(np.median(errors[margin]))))
        if before is not None and (is_paper == before).all():
            break
        weights, before = np.linalg.lstsq(terms[is_paper], sample[is_paper], rcond=1e-2)[0], is_paper
        errors = _size(sample - terms @ weights)
    paper = down @ (across @ weights.reshape(3, 3, 3)).reshape(3, -1)
    return paper.reshape(pixels.shape), float(np.median(errors[margin]))


def _clear_frame(strength: Levels) -> None:
    """Clears a band along an edge, and thin lines that run near two edges or more."""
    marked = strength > max(LEAST_CONTRAST, FAINTEST * strength.max())
    sides = [(a[::order], b[::order]) for a, b in ((strength, marked), (strength.T, marked.T)) for order in (1, -1)]
    insets = [_inset_depth(marks) for _, marks in sides]
    for (lines, marks), inset in zip(sides, insets, strict=True):
        if depth := max(int(np.argmin(marks.mean(axis=1) >= FRAME)), inset * (sum(map(bool, insets)) > 1)):
            lines[: depth + 1] = 0


def _inset_depth(marked: Mask) -> int:
    """The row at which a line ends that runs along the top, perhaps a little askew; or 0 if there is none."""
    reach = math.ceil(INSET * len(marked)) + 1
    if marked[:reach].any(axis=0).mean() < FRAME + 0.05:
        return 0
    shares = marked[: 2 * reach].mean(axis=1)
    top = int(shares[:reach].argmax())
    clear = np.flatnonzero(shares[top:] < shares[top:].min() + 0.1)
    return top + int(clear[0]) if shares[top:].min() < 0.3 else 0


def _stains(ink: Mask, strength: Levels, floor: float) -> Mask:
    """Pale marks that are no shapes: the ripples of a compression, and a tint that fills a strong outline."""
    pieces, _ = ndimage.label(ink, DIAGONALS)
    peaks = _peaks(pieces, strength)
    pale: Mask = ink & (peaks <= EDGE * _peak(strength))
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
