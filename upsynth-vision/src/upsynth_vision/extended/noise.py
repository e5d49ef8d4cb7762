"""The bits of a scene, given a program's constraints. Any constraint may fail, at a price, so one bad parse sinks nothing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import combinations
from operator import or_
from typing import Any

import numpy as np

from upsynth import total, vectorized
from upsynth_vision.extended import forms
from upsynth_vision.extended.denotation import Constraint, Output
from upsynth_vision.extended.places import PLACES
from upsynth_vision.extended.statements.prices import EXCEPTION, saving
from upsynth_vision.layout import Array, Index, Layout, layout_of
from upsynth_vision.scene import Scene

PLACE_BITS = 14.0
OUTLINE_BITS = 10.0
"""An outline is charged only what its being a copy would save: the parser is not surer of a match than this."""
FORM_BITS = OUTLINE_BITS + forms.ANGLE_BITS + forms.SIZE_BITS


def noise(scene: Scene, output: Output) -> Any:
    evidence = _evidence_of(scene)
    if len(output.alternatives) == 1:
        return total(_bits(evidence, constraint, output.casting.shapes) for constraint in output.alternatives[0])
    return total(
        _bits_if(evidence, constraint, number, *output.casting)
        for number, constraints in enumerate(output.alternatives)
        for constraint in constraints
    )


@vectorized
def _bits(evidence: Evidence, constraint: Constraint, shapes: tuple[Index, ...]) -> Any:
    return evidence.bits(constraint, shapes)


@vectorized
def _bits_if(
    evidence: Evidence, constraint: Constraint, number: int, shapes: tuple[Index, ...], alternative: Any
) -> Any:
    return evidence.bits(constraint, shapes) * (alternative == number) + 0.0  # Never a negative zero.


def _with_exceptions(odds: Any) -> Any:
    return (1 - EXCEPTION) * odds + EXCEPTION


def shape_bits(layout: Layout, constraint: Constraint, *shapes: Index) -> Any:
    """The bits of the last shape's form or place, where `shapes` play the constraint's roles."""
    return _from_odds(constraint, _odds(layout, constraint, *shapes))


def _from_odds(constraint: Constraint, odds: Any) -> Any:
    return np.maximum(0, unconstrained_bits(constraint) - np.log2(_with_exceptions(odds)))


def _odds(layout: Layout, constraint: Constraint, *shapes: Index) -> Any:
    if constraint.rule == "copy":
        pose, size = constraint.options
        odds = _with_exceptions(forms.pose_odds(layout, pose, *shapes)) * _with_exceptions(
            forms.size_odds(layout, size, *shapes)
        )
        return odds * 2**OUTLINE_BITS * (layout.kind[shapes[0]] == layout.kind[shapes[1]])
    if constraint.rule == "compared":
        return forms.size_odds(layout, constraint.options[0], *shapes)
    return (
        PLACES[constraint.rule].odds(layout, *shapes) if constraint.rule in PLACES else np.ones_like(shapes[0], float)
    )


def _discounted(layout: Layout, odds: Array, shapes: Sequence[Array]) -> Array:
    """Copies can swap roles for nothing, so some choice of them meets a relation by chance.

    The best of such choices is therefore worth only their mean.
    """
    alike = ((layout.kind[:, None] == layout.kind) & (layout.radius[:, None] == layout.radius)).argmax(0)
    group: Any = 0
    for shape in shapes:
        group = group * len(alike) + alike[shape]
    for a, b in combinations(shapes, 2):
        group = group * 2 + (a == b)
    _, group, sizes = np.unique(group, return_inverse=True, return_counts=True)
    best = np.full(len(sizes), 1e-300)
    np.maximum.at(best, group.ravel(), odds.ravel())
    share = np.bincount(group.ravel(), odds.ravel()) / sizes / best
    return np.asarray(odds * share[group].reshape(odds.shape))


def unconstrained_bits(constraint: Constraint) -> float:
    return FORM_BITS if constraint.rule in ("new", "copy", "compared") else PLACE_BITS


class Evidence:
    """One scene, with a table of each relation over all of its shapes.

    A caller that picks the best cast, and does not sum over all, needs the `discount` for chance.
    """

    def __init__(self, scene: Scene, discount: bool = False) -> None:
        self._discount = discount
        self._scene, self._layout, self.count = scene, layout_of(scene), len(scene.shapes)
        self._tables: dict[tuple[Any, ...], Array] = {}
        self._wholes: dict[Constraint, float] = {}
        self._same = self._layout.kind[:, None] == self._layout.kind

    def bits(self, constraint: Constraint, cast: tuple[Index, ...]) -> Any:
        """`cast` has the shape of each named role, and the next role is every other shape.

        A program stops when the picture has no more shapes.
        """
        if not constraint.roles or constraint.mutual:
            if constraint not in self._wholes:
                self._wholes[constraint] = self._whole_bits(constraint)
            return self._wholes[constraint]
        *references, role = constraint.roles
        if role >= self.count:
            return 0.0
        table, at = self._table(constraint), tuple([cast[reference] for reference in references])
        if role < len(cast):
            bits = table[*at, cast[role]]
        else:
            bits = np.maximum(0, table.sum(-1)[at] - sum([table[*at, shape] for shape in cast]))
        if constraint.rule == "copy" and references[0]:
            # A copy names the first role with that outline. Otherwise k copies could be written in k! ways.
            repeated = reduce(or_, [self._same[shape, at[0]] for shape in cast[: references[0]]])
            return np.where(repeated, (FORM_BITS - math.log2(EXCEPTION)) * self.subjects(role, cast), bits)
        return bits

    def _whole_bits(self, constraint: Constraint) -> float:
        if constraint.mutual:
            return self._mutual(constraint) if self.count else 0.0
        if constraint.rule == "stating":
            style, statements = constraint.options
            plain = Constraint("style", (style,)) if style else Constraint("any-style")
            # What statements save is a part of the first shape's form, which no other constraint can save.
            return self._whole_bits(plain) - sum(saving(self._scene, statement) for statement in statements)
        bits, odds = self._whole_odds(constraint)
        return bits - math.log2(_with_exceptions(odds))

    def fails(self, constraint: Constraint, cast: tuple[int, ...]) -> bool:
        """Whether the picture is far unlikelier with the constraint than without it."""
        if not constraint.roles:
            return self._whole_odds(constraint)[1] < 1 - 1e-6
        if constraint.mutual:
            return not self._partners(constraint).any(0).all()
        return bool(
            self.bits(constraint, cast) > self.subjects(constraint.roles[-1], cast) * unconstrained_bits(constraint) + 2
        )

    def _partners(self, constraint: Constraint) -> Array:
        related = (self._table(constraint) < unconstrained_bits(constraint)) & ~np.eye(self.count, dtype=bool)
        return np.asarray(related | related.T)

    def _mutual(self, constraint: Constraint) -> float:
        """A bit says whether a shape follows an earlier one, which is then named, or leads a later one."""
        earlier = np.triu(np.exp2(-self._table(constraint)), 1).max(0) / np.maximum(1, np.arange(self.count))
        leading = np.where(np.triu(self._partners(constraint)).any(1), 1, EXCEPTION) * 2 ** -unconstrained_bits(
            constraint
        )
        return float(-np.log2(np.maximum(earlier, leading) / 2).sum())

    def subjects(self, role: int, cast: tuple[Index, ...]) -> int:
        """How many shapes play a role."""
        return 1 if role < len(cast) else max(0, self.count - role)

    def _table(self, constraint: Constraint) -> Array:
        key = constraint.rule, constraint.options, constraint.mutual
        if key not in self._tables:
            shapes = np.ix_(*[range(self.count)] * len(constraint.roles))
            odds = _odds(self._layout, constraint, *shapes)
            if constraint.rule in PLACES and self._discount and not constraint.mutual:
                odds = _discounted(self._layout, odds, shapes)
            self._tables[key] = _from_odds(constraint, odds)
        return self._tables[key]

    def _whole_odds(self, constraint: Constraint) -> tuple[float, float]:
        """The bits with no constraint, and how many times likelier the constraint makes the picture."""
        if constraint.rule in ("style", "any-style"):
            return math.log2(len(forms.STYLES)), forms.style_odds(
                self._scene, *constraint.options
            ) if constraint.options else 1
        if constraint.rule in ("scale", "any-scale"):
            return math.log2(len(forms.SCALES)), forms.scale_odds(
                self._layout, *constraint.options
            ) if constraint.options else 1
        return forms.count_bits(self.count), forms.count_odds(
            self.count, forms.counts_allowed(constraint.rule, constraint.options)
        )


@lru_cache(256)
def _evidence_of(scene: Scene) -> Evidence:
    return Evidence(scene, discount=True)
