"""Basic colour terms (Berlin and Kay, 1969), by hue, saturation and value."""

from __future__ import annotations

import colorsys

from upsynth_vision.scene import Colour, Shape

HUES = {14: "red", 42: "orange", 70: "yellow", 170: "green", 260: "blue", 310: "purple", 345: "pink", 360: "red"}
"""Each colour's name, by the hue in degrees at which it ends."""
LEAST_CHROMA = 45
"""Of 255. A colour whose channels differ by less is black, grey or white."""
BLACK_BELOW, BROWN_BELOW, WHITE_ABOVE = 80, 170, 215
"""Values, of 255. Brown is a dark orange."""
PINK_BELOW = 0.35
"""A saturation. Pink is also a pale red."""


def has_hue(colour: Colour) -> bool:
    return max(colour) - min(colour) >= LEAST_CHROMA


def colour_name(shape: Shape) -> str:
    """Returns a shape's colour term, or "" if it has none. A thin line looks pale, so only a fill is grey or pink."""
    if shape.colour is None:
        return ""
    hue, saturation, value = colorsys.rgb_to_hsv(*shape.colour)
    if not has_hue(shape.colour):
        if value > WHITE_ABOVE:
            return "white"
        return "grey" if value >= BLACK_BELOW and shape.filled else "black"
    name = next(name for end, name in HUES.items() if hue * 360 <= end)
    if name == "orange" and value < BROWN_BELOW:
        return "brown"
    return "pink" if name == "red" and saturation < PINK_BELOW and shape.filled else name
