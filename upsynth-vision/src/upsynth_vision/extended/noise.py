"""The extended grammar's noise model: the bits of a parsed picture, given a program's constraints.

A program names some shapes, which are its *roles*, and constrains each one's *form* (outline, pose and size) and
*place*. Its last role is "each other shape". An *assignment* has the index of the shape that plays each named role, or
arrays of indices, to score many assignments at once. A constraint is about the last of its `roles`, or about the whole
picture if it has none.

A form and a place each have a fixed cost. A constraint saves log2 of its *odds*: how many times likelier the shape is
with the constraint than without it. Any constraint fails with the small probability `EXCEPTION`, so that one bad parse
does not undo a rule.
"""

from __future__ import annotations

import math
from functools import cache, lru_cache, partial, reduce
from itertools import combinations
from operator import or_
from typing import Any

import numpy as np

from upsynth import total, vectorized
from upsynth_vision.extended import forms
from upsynth_vision.extended.denotation import Constraint, Output, split_style
from upsynth_vision.extended.places import PLACES
from upsynth_vision.extended.statements.prices import EXCEPTION, saving
from upsynth_vision.layout import Array, Index, Layout, layout_of
from upsynth_vision.scene import Scene

PLACE_BITS = 14.0
"""The cost of a place anywhere: one pixel of 128 by 128."""
OUTLINE_BITS = 10.0
"""An outline is charged only what its being a copy would save: the parser is not surer of a match than this."""
FORM_BITS = OUTLINE_BITS + forms.ANGLE_BITS + forms.SIZE_BITS


def noise(scene: Scene, output: Output) -> Any:
    """Returns a picture's bits. Of a program's two alternatives, only the one that the hidden input chooses counts."""
    costs = _costs_of(scene)
    if len(output.alternatives) == 1:
        return total(_bits(costs, constraint, output.casting.shapes) for constraint in output.alternatives[0])
    return total(
        _bits_if_chosen(costs, constraint, number, *output.casting)
        for number, constraints in enumerate(output.alternatives)
        for constraint in constraints
    )


@vectorized
def _bits(costs: SceneCosts, constraint: Constraint, assignment: tuple[Index, ...]) -> Any:
    return costs.bits(constraint, assignment)


@vectorized
def _bits_if_chosen(
    costs: SceneCosts, constraint: Constraint, alternative: int, assignment: tuple[Index, ...], chosen: Any
) -> Any:
    return costs.bits(constraint, assignment) * (chosen == alternative) + 0.0  # Never a negative zero.


def unconstrained_bits(constraint: Constraint) -> float:
    """Returns the cost of the form or the place that a constraint is about, when nothing is said of it."""
    return FORM_BITS if constraint.rule in ("new", "copy", "compared") else PLACE_BITS


def shape_bits(layout: Layout, constraint: Constraint, *shapes: Index) -> Any:
    """Returns the bits of the last shape's form or place, where `shapes` play the constraint's roles."""
    return _bits_from_odds(constraint, shape_odds(layout, constraint, *shapes))


def shape_odds(layout: Layout, constraint: Constraint, *shapes: Index) -> Any:
    """Returns the likelihood ratio of the last shape's form or place, where `shapes` play the constraint's roles."""
    if constraint.rule == "copy":
        pose, size = constraint.options
        pose_odds = _with_exceptions(forms.pose_odds(layout, pose, *shapes))
        size_odds = _with_exceptions(forms.size_odds(layout, size, *shapes))
        return pose_odds * size_odds * 2**OUTLINE_BITS * (layout.outline_id[shapes[0]] == layout.outline_id[shapes[1]])
    if constraint.rule == "compared":
        return forms.size_odds(layout, constraint.options[0], *shapes)
    if constraint.rule in PLACES:
        return PLACES[constraint.rule].odds(layout, *shapes)
    return np.ones_like(shapes[0], float)


def _with_exceptions(odds: Any) -> Any:
    return (1 - EXCEPTION) * odds + EXCEPTION


def _bits_from_odds(constraint: Constraint, odds: Any) -> Any:
    return np.maximum(0, unconstrained_bits(constraint) - np.log2(_with_exceptions(odds)))


def _swap_groups(layout: Layout, roles: int) -> Array:
    """Returns a group number for each way to fill some roles. A group's ways differ by swaps of identical shapes."""
    is_twin = (layout.outline_id[:, None] == layout.outline_id) & (layout.radius[:, None] == layout.radius)
    first_twin = is_twin.argmax(0)
    shapes = np.ix_(*[range(len(first_twin))] * roles)
    key: Any = 0  # It encodes each role's set of twins, and which roles have the same shape.
    for shape in shapes:
        key = key * len(first_twin) + first_twin[shape]
    for a, b in combinations(shapes, 2):
        key = key * 2 + (a == b)
    return np.unique(key, return_inverse=True)[1].ravel()


def _discounted_for_swaps(odds: Array, groups: Array) -> Array:
    """Scales a relation's table of odds, so that the best entry in each of the `_swap_groups` gets the group's mean.

    Identical shapes can swap roles at no cost, so one of the ways often meets a relation by chance.
    """
    mean = np.bincount(groups, odds.ravel()) / np.bincount(groups)
    best = np.full(len(mean), 1e-300)
    np.maximum.at(best, groups, odds.ravel())
    return np.asarray(odds * (mean / best)[groups].reshape(odds.shape))


def picture_odds(scene: Scene, constraint: Constraint) -> tuple[float, float]:
    """Returns the unconstrained bits of a picture's count, style or scale, and the constraint's likelihood ratio."""
    options = constraint.options
    if constraint.rule in ("style", "any-style"):
        return math.log2(len(forms.STYLES)), forms.style_odds(scene, *options) if options else 1
    if constraint.rule in ("scale", "any-scale"):
        return math.log2(len(forms.SCALES)), forms.scale_odds(scene, *options) if options else 1
    count = len(scene.shapes)
    return forms.count_bits(count), forms.count_odds(count, forms.counts_allowed(constraint.rule, options))


class SceneCosts:
    """The bits of any constraint on one scene. It keeps a table of each relation over all of the scene's shapes.

    `discount` scales down what identical shapes may meet by chance, for a caller that picks the best assignment.
    """

    def __init__(self, scene: Scene, discount: bool = False) -> None:
        self._discount = discount
        self._scene, self._layout, self._count = scene, layout_of(scene), len(scene.shapes)
        self._tables: dict[tuple[Any, ...], Array] = {}
        self._swap_groups = cache(partial(_swap_groups, self._layout))
        self._picture_costs: dict[Constraint, float] = {}
        self._same_outline = self._layout.outline_id[:, None] == self._layout.outline_id

    def bits(self, constraint: Constraint, assignment: tuple[Index, ...]) -> Any:
        """Returns the bits of what a constraint is about. A role for which no shape is left costs nothing."""
        if not constraint.roles or constraint.mutual:
            if constraint not in self._picture_costs:
                self._picture_costs[constraint] = self._picture_bits(constraint)
            return self._picture_costs[constraint]
        *references, role = constraint.roles
        if role >= self._count:
            return 0.0
        table, referred = self._table(constraint), tuple([assignment[reference] for reference in references])
        if role < len(assignment):
            bits = table[*referred, assignment[role]]
        else:  # "Each other shape" costs the sum over all shapes, less the named ones.
            bits = np.maximum(0, table.sum(-1)[referred] - sum([table[*referred, shape] for shape in assignment]))
        if constraint.rule == "copy" and references[0] > 0:
            # A copy fails unless it names the first role with its outline, or k copies could be written in k! ways.
            earlier = assignment[: references[0]]
            is_not_first = reduce(or_, [self._same_outline[shape, referred[0]] for shape in earlier])
            return np.where(is_not_first, (FORM_BITS - math.log2(EXCEPTION)) * self.players(role, assignment), bits)
        return bits

    def players(self, role: int, assignment: tuple[Index, ...]) -> int:
        """Returns how many shapes play a role."""
        return 1 if role < len(assignment) else max(0, self._count - role)

    def _picture_bits(self, constraint: Constraint) -> float:
        """Returns the bits of a constraint that does not depend on the assignment."""
        if constraint.mutual:
            return self._mutual_bits(constraint) if self._count else 0.0
        plain, statements = split_style(constraint)
        bits, odds = picture_odds(self._scene, plain)
        # What statements save is a part of the first shape's form, which no other constraint can save.
        return (
            bits - math.log2(_with_exceptions(odds)) - sum(saving(self._scene, statement) for statement in statements)
        )

    def _mutual_bits(self, constraint: Constraint) -> float:
        """Returns the bits of all the shapes, given that each has the relation with some other, its partner.

        The shapes are coded in order, and one bit says where each one's partner is. If it is earlier, it is named, and
        the relation saves bits. If it is still to come, the shape has its full cost.
        """
        table, unconstrained = self._table(constraint), unconstrained_bits(constraint)
        related = table < unconstrained
        has_later_partner = np.triu(related | related.T, 1).any(1)
        chance_after_partner = np.triu(np.exp2(-table), 1).max(0) / np.maximum(1, np.arange(self._count))
        chance_before_partner = np.where(has_later_partner, 1, EXCEPTION) * 2**-unconstrained
        return float(-np.log2(np.maximum(chance_after_partner, chance_before_partner) / 2).sum())

    def _table(self, constraint: Constraint) -> Array:
        """Returns a constraint's bits for every way to fill its roles, with an axis for each role."""
        key = constraint.rule, constraint.options, constraint.mutual
        if key not in self._tables:
            shapes = np.ix_(*[range(self._count)] * len(constraint.roles))
            odds = shape_odds(self._layout, constraint, *shapes)
            if constraint.rule in PLACES and self._discount and not constraint.mutual:
                odds = _discounted_for_swaps(odds, self._swap_groups(len(constraint.roles)))
            self._tables[key] = _bits_from_odds(constraint, odds)
        return self._tables[key]


@lru_cache(256)
def _costs_of(scene: Scene) -> SceneCosts:
    return SceneCosts(scene, discount=True)
