"""From a picture in any colours to its ink: the pixels that differ from the paper."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

Mask = NDArray[np.bool_]
Pixels = NDArray[np.float32]

WORKING_SIDE = 1024
LEAST_CONTRAST = 12
"""Of 255. A picture with less is blank."""
FAINTEST = 0.2
"""Marks weaker than this share of the strongest are stains or compression noise."""
EDGE = 0.36
"""A stroke ends at this share of its own strength. It is under a half, or a thin smoothed line would break."""


def shrink(image: Image.Image) -> tuple[Image.Image, int]:
    """The picture as RGBA with no side over `WORKING_SIDE`, and how many of its pixels make one side of a new one."""
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255.
        levels = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
        levels -= levels.min()
        levels *= 255 / (levels.max() or 1)
        image = Image.fromarray(levels.astype(np.uint8))
    factor = math.ceil(max(image.size) / WORKING_SIDE)
    return image.convert("RGBA").reduce(factor), factor


def flatten(image: Image.Image) -> Image.Image:
    """An RGBA picture on a backdrop that shows its drawing."""
    pixels = np.asarray(image)
    if pixels[..., 3].min() == 255:
        return image.convert("RGB")
    *paper, opacity = _margin_colour(pixels).astype(int).tolist()
    if opacity < 128:
        drawn = pixels[pixels[..., 3] >= max(1, pixels[..., 3].max() // 2)][:, :3]
        paper = [0, 0, 0] if drawn.min(initial=255) > 160 else [255, 255, 255]
    return Image.alpha_composite(Image.new("RGBA", image.size, tuple(paper)), image).convert("RGB")


def find_ink(image: Image.Image) -> Mask:
    """The ink of an RGB picture."""
    pixels = np.asarray(image)
    difference = np.abs(pixels - _margin_colour(pixels))
    strength = np.maximum(np.maximum(difference[..., 0], difference[..., 1]), difference[..., 2])
    nearby = ndimage.maximum_filter(strength, 2 * max(4, max(image.size) // 64) + 1)
    ink: Mask = (strength > EDGE * nearby) & (nearby > max(LEAST_CONTRAST, FAINTEST * strength.max()))
    return ink


def _margin_colour(pixels: NDArray[np.uint8]) -> Pixels:
    step = max(1, min(pixels.shape[:2]) // 32)
    sample = pixels[step // 2 :: step, step // 2 :: step]
    margin = np.ones(sample.shape[:2], bool)
    margin[3:-3, 3:-3] = False
    colour: Pixels = np.median(sample[margin], axis=0).astype(np.float32)
    return colour
