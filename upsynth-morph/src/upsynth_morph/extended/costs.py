"""The noise model and the prior: what forms and stems cost."""

from __future__ import annotations

from collections.abc import Sized
from math import log2

from rapidfuzz.distance import Indel, Levenshtein

from upsynth_morph.extended.affixes import Base
from upsynth_morph.extended.saved import Inventory

EXCEPTION_BITS, EXERCISE_EXCEPTION_BITS = 14, 60.0
CLASS_BITS = 8
"""For a stem outside the regular inflection class."""


def distance(a: str, b: str) -> float:
    """Edits from one string to the other. A substitution counts more than an insertion, and less than two."""
    return (Levenshtein.distance(a, b) + Indel.distance(a, b)) / 2


class Costs:
    def __init__(self, inventory: Inventory) -> None:
        self.length_bits = log2(max(1, inventory.longest))
        self.segment_bits = log2(max(2, len(inventory.segments)))
        self.exception_bits = EXERCISE_EXCEPTION_BITS if inventory.is_exercise else EXCEPTION_BITS
        self.regular_bits = -log2(1 - 2**-self.exception_bits)
        self.edit_bits = 3 + self.segment_bits
        """An edit's segment, with its kind and place."""

    def form_bits(self, form: str, output: str) -> float:
        """An exception is coded as edits to what the rules give."""
        return self.regular_bits if form == output else self.exception_bits + self.edit_bits * distance(form, output)

    def text_bits(self, segments: Sized) -> float:
        return self.length_bits + self.segment_bits * len(segments)

    def stem_bits(self, base: Base) -> float:
        return self.text_bits(base.text) + CLASS_BITS * len(base.classes)
