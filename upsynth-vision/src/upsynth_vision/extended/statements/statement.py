"""One statement about a picture: a template with its blanks filled in.

`Statement("more", (("triangle",), ("circle",)))` says that there are more triangles than circles. A template judges all
of its fillings at once, in grids with an axis for each blank, so a statement only looks up its own entries. It is said
of the picture's shapes, or else of its *figures*: a second parse, in which shapes that touch, or a row of beads, count
as one.
"""

from __future__ import annotations

import math
import re
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from upsynth_vision.extended.statements import slots
from upsynth_vision.extended.statements.prototypes import Prototype
from upsynth_vision.extended.statements.templates import TEMPLATES, TruthTable, chances
from upsynth_vision.scene import Scene, Shape

LEVEL_SHARES = {False: 0.55, True: 0.3}
"""The shares of the prior of statements about shapes, and about figures. Prototypes have the rest."""


class Statement(NamedTuple):
    """`form` is the template's name. If `denied`, the statement says the opposite."""

    form: str
    blanks: tuple[Any, ...]
    denied: bool = False
    of_figures: bool = False

    @property
    def denial(self) -> Statement:
        return self._replace(denied=not self.denied)

    @property
    def _position(self) -> tuple[int, ...]:
        return TEMPLATES[self.form].position(self.blanks)

    @property
    def aspects(self) -> int:
        """What it is about, such as outline or place, as `Aspect` flags."""
        return int(TEMPLATES[self.form].aspects[self._position])

    @property
    def bits(self) -> float:
        """The cost of choosing the statement, apart from whether it is denied."""
        return float(TEMPLATES[self.form].bits[self._position]) - math.log2(LEVEL_SHARES[self.of_figures])

    @property
    def words(self) -> str:
        text = TEMPLATES[self.form].words(*self.blanks)[self.denied]
        if not self.of_figures:
            return text
        reworded, count = re.subn(r"\bshape(s?)\b", r"figure\1", text)
        return reworded if count else f"among the figures, {text}"

    def chance(self, scene: Scene) -> float:
        """Returns how likely the statement is of any picture with as many shapes and outlines as this one."""
        table = truth_table(scene, self.of_figures)
        return float(chances(self.form, table.count, table.outline_count)[int(self.denied), *self._position])

    def truth(self, scene: Scene) -> float:
        """Returns how far the statement holds of a picture, from 0 to 1."""
        truth = float(truth_table(scene, self.of_figures).truths(self.form)[self._position])
        return 1 - truth if self.denied else truth

    def subjects(self, scene: Scene) -> list[Shape]:
        """Returns the shapes for a report to mark: those in a category of the statement that meet its other blanks."""
        table = truth_table(scene, self.of_figures)
        # Each entry of these lists has a degree of truth for each shape.
        categories, conditions = [], [np.ones(table.count)]
        for slot, option in zip(TEMPLATES[self.form].slots, self._position, strict=True):
            if isinstance(slot, slots.CategorySlot):
                categories.append(table.membership(slot)[option])
            elif slot is slots.SHAPE_THRESHOLDS:
                conditions.append(table.thresholds[option])
            elif slot in (slots.RELATION_NAMES, slots.PAIRINGS):
                related = (table.pairings if slot is slots.PAIRINGS else table.relations)[option]
                conditions.append(np.maximum(related, related.T).max(0, initial=0))
        if categories:  # "Every circle is red", the template "each", is about the circles and not the red shapes.
            conditions.append(categories[0] if self.form == "each" else np.max(categories, axis=0))
        return [shape for shape, degree in zip(table.scene.shapes, np.min(conditions, 0), strict=True) if degree > 0.5]


Proposition = Statement | Prototype
"""Anything that a program may state of a whole picture."""


def truth_table(scene: Scene, of_figures: bool = False) -> TruthTable:
    return _table(scene.figures if of_figures and scene.figures else scene)


_table = lru_cache(256)(TruthTable)
