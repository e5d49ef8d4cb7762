"""The context of the extended grammar: what it must know about all the pictures before a search starts."""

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
    """How many assignments a sketch may have: ways to give its roles to a picture's shapes.

    With more than the `loose` ones, chance meets most relations somehow. A proof must then rule out a great many
    accidents, so only the exact relations are offered.
    """

    each: int = 2_000
    in_all: int = 1_000_000
    loose_each: int = 720
    loose_in_all: int = 6_000
    always_loose: int = 360

    def allow(self, assignments: Sequence[int]) -> bool:
        return max(assignments) <= self.each and sum(assignments) <= self.in_all

    def are_loose(self, assignments: Sequence[int]) -> bool:
        return max(assignments) <= (self.loose_each if sum(assignments) <= self.loose_in_all else self.always_loose)


class Survey(NamedTuple):
    """Each picture's number of shapes, and the statements that the grammar offers.

    There are too many statements to hand them all to an engine. They do not depend on the rest of a program, so the
    best are found here.
    """

    counts: tuple[int, ...]
    offers: tuple[Offer, ...] = ()
    limits: Limits = Limits()

    @classmethod
    def of(cls, context: tuple[int, ...] | Survey) -> Survey:
        """A model of format 1 may keep only the counts, and was then learned within these limits."""
        return (
            context
            if isinstance(context, Survey)
            else cls(context, (), Limits(each=41_000, loose_each=2_000, always_loose=2_000))
        )


def survey(scenes: Sequence[Scene]) -> Survey:
    offers: list[Offer] = []
    style = max(STYLES, key=lambda name: sum(all(map(STYLES[name], scene.shapes)) for scene in scenes))
    # A scene that was not parsed from a picture may lack traits, and would then meet every denial.
    measured = all(shape.traits.kinds for scene in scenes for shape in scene.shapes)
    for statements in prices.best_statements(scenes) if measured else ():
        offers.append((None, statements))
        if not any(statement.aspects & Aspect.FILL for statement in statements):
            offers.append((style, statements))
    return Survey(tuple(len(scene.shapes) for scene in scenes), tuple(offers))
