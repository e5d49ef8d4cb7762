"""The context of the extended grammar: what it must know about all the pictures before a search starts.

A program may make statements about a whole picture, such as "every shape is a triangle". There are tens of thousands,
which is too many for a solver. But what they save does not depend on the rest of the program, so the best are found
here and *offered* to the grammar. Each offer also has a style, such as "all filled", since one step of a program
chooses both.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from upsynth_vision.extended.forms import STYLES
from upsynth_vision.extended.statements import prices
from upsynth_vision.extended.statements.properties import Aspect
from upsynth_vision.extended.statements.statement import Proposition
from upsynth_vision.scene import Scene

Offer = tuple[str | None, tuple[Proposition, ...]]
"""A style or none, and statements."""


class Limits(NamedTuple):
    """Limits on the number of *assignments*: ways to give a program's names to a picture's shapes.

    With many assignments, chance meets a vague relation such as "left of" under one of them. A proof must then rule out
    a great many accidents, so the grammar is *loose*, and offers such relations, only within the lower limits.
    """

    each: int = 2_000  # For one picture.
    in_all: int = 1_000_000  # Summed over the pictures.
    loose_each: int = 720  # For one picture, if the sum is within `loose_in_all`.
    loose_in_all: int = 6_000
    always_loose: int = 360  # For one picture, whatever the sum.

    def allow(self, assignments: Sequence[int]) -> bool:
        return max(assignments) <= self.each and sum(assignments) <= self.in_all

    def are_loose(self, assignments: Sequence[int]) -> bool:
        return max(assignments) <= (self.loose_each if sum(assignments) <= self.loose_in_all else self.always_loose)


class Survey(NamedTuple):
    """Each picture's number of shapes, and the statements that the grammar offers. A saved model keeps it."""

    counts: tuple[int, ...]
    offers: tuple[Offer, ...] = ()
    limits: Limits = Limits()

    @classmethod
    def of(cls, context: tuple[int, ...] | Survey) -> Survey:
        """Returns a model's context as a survey. Release 0.1.0 saved only the counts, and had higher limits."""
        if isinstance(context, Survey):
            return context
        return cls(context, (), Limits(each=41_000, loose_each=2_000, always_loose=2_000))


def survey(scenes: Sequence[Scene]) -> Survey:
    """Returns a survey that offers the best statements, each with no style and with the commonest style."""
    counts = tuple(len(scene.shapes) for scene in scenes)
    # A scene that was not parsed from a picture may lack measurements, and would then meet every denial.
    if not all(shape.traits.kinds for scene in scenes for shape in scene.shapes):
        return Survey(counts)
    style = max(STYLES, key=lambda name: sum(all(map(STYLES[name], scene.shapes)) for scene in scenes))
    offers: list[Offer] = []
    for statements in prices.best_statements(scenes):
        offers.append((None, statements))
        if not any(statement.aspects & Aspect.FILL for statement in statements):  # Or it would be saved twice.
            offers.append((style, statements))
    return Survey(counts, tuple(offers))
