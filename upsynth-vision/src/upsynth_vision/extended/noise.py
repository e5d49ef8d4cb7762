"""The bits of a scene, given a program's claims. Any claim may fail, at a price, so one bad parse sinks nothing."""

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
from upsynth_vision.extended.denotation import Claim, Output
from upsynth_vision.extended.facts.prices import EXCEPTION, saving
from upsynth_vision.extended.places import PLACES
from upsynth_vision.layout import Array, Index, Layout, layout_of
from upsynth_vision.scene import Scene

PLACE_BITS = 14.0
OUTLINE_BITS = 10.0
"""An outline is charged only what its being a copy would save: the parser is not surer of a match than this."""
FORM_BITS = OUTLINE_BITS + forms.ANGLE_BITS + forms.SIZE_BITS


def noise(scene: Scene, output: Output) -> Any:
    evidence = _evidence_of(scene)
    if len(output.alternatives) == 1:
        return total(_bits(evidence, claim, output.casting.shapes) for claim in output.alternatives[0])
    return total(
        _bits_if(evidence, claim, number, *output.casting)
        for number, claims in enumerate(output.alternatives)
        for claim in claims
    )


@vectorized
def _bits(evidence: Evidence, claim: Claim, shapes: tuple[Index, ...]) -> Any:
    return evidence.bits(claim, shapes)


@vectorized
def _bits_if(evidence: Evidence, claim: Claim, number: int, shapes: tuple[Index, ...], alternative: Any) -> Any:
    return evidence.bits(claim, shapes) * (alternative == number) + 0.0  # Never a negative zero.


def _allowing(odds: Any) -> Any:
    return (1 - EXCEPTION) * odds + EXCEPTION


def shape_bits(v: Layout, claim: Claim, *shapes: Index) -> Any:
    """The bits of the last shape's form or place, where `shapes` play the claim's roles."""
    return _from_odds(claim, _odds(v, claim, *shapes))


def _from_odds(claim: Claim, odds: Any) -> Any:
    return np.maximum(0, unclaimed_bits(claim) - np.log2(_allowing(odds)))


def _odds(v: Layout, claim: Claim, *shapes: Index) -> Any:
    if claim.rule == "copy":
        pose, size = claim.options
        odds = _allowing(forms.pose_odds(v, pose, *shapes)) * _allowing(forms.size_odds(v, size, *shapes))
        return odds * 2**OUTLINE_BITS * (v.kind[shapes[0]] == v.kind[shapes[1]])
    if claim.rule == "compared":
        return forms.size_odds(v, claim.options[0], *shapes)
    return PLACES[claim.rule].odds(v, *shapes) if claim.rule in PLACES else np.ones_like(shapes[0], float)


def _discounted(v: Layout, odds: Array, shapes: Sequence[Array]) -> Array:
    """Copies can swap roles for nothing, so some choice of them meets a relation by chance.

    The best of such choices is therefore worth only their mean.
    """
    alike = ((v.kind[:, None] == v.kind) & (v.radius[:, None] == v.radius)).argmax(0)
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


def unclaimed_bits(claim: Claim) -> float:
    return FORM_BITS if claim.rule in ("new", "copy", "compared") else PLACE_BITS


class Evidence:
    """One scene, with a table of each relation over all of its shapes.

    A caller that picks the best cast, and does not sum over all, needs the `discount` for chance.
    """

    def __init__(self, scene: Scene, discount: bool = False) -> None:
        self._discount = discount
        self._scene, self._layout, self.count = scene, layout_of(scene), len(scene.shapes)
        self._tables: dict[tuple[Any, ...], Array] = {}
        self._wholes: dict[Claim, float] = {}
        self._same = self._layout.kind[:, None] == self._layout.kind

    def bits(self, claim: Claim, cast: tuple[Index, ...]) -> Any:
        """`cast` has the shape of each named role, and the next role is every other shape.

        A program stops when the picture has no more shapes.
        """
        if not claim.roles or claim.mutual:
            if claim not in self._wholes:
                self._wholes[claim] = self._whole_bits(claim)
            return self._wholes[claim]
        *references, role = claim.roles
        if role >= self.count:
            return 0.0
        table, at = self._table(claim), tuple([cast[each] for each in references])
        if role < len(cast):
            bits = table[*at, cast[role]]
        else:
            bits = np.maximum(0, table.sum(-1)[at] - sum([table[*at, shape] for shape in cast]))
        if claim.rule == "copy" and references[0]:
            # A copy names the first role with that outline. Otherwise k copies could be written in k! ways.
            repeated = reduce(or_, [self._same[shape, at[0]] for shape in cast[: references[0]]])
            return np.where(repeated, (FORM_BITS - math.log2(EXCEPTION)) * self.subjects(role, cast), bits)
        return bits

    def _whole_bits(self, claim: Claim) -> float:
        if claim.mutual:
            return self._mutual(claim) if self.count else 0.0
        if claim.rule == "stating":
            style, statements = claim.options
            plain = Claim("style", (style,)) if style else Claim("any-style")
            # What statements save is a part of the first shape's form, which no other claim can save.
            return self._whole_bits(plain) - sum(saving(self._scene, each) for each in statements)
        bits, odds = self._whole_odds(claim)
        return bits - math.log2(_allowing(odds))

    def fails(self, claim: Claim, cast: tuple[int, ...]) -> bool:
        """Whether the picture is far unlikelier with the claim than without it."""
        if not claim.roles:
            return self._whole_odds(claim)[1] < 1 - 1e-6
        if claim.mutual:
            return not self._partners(claim).any(0).all()
        return bool(self.bits(claim, cast) > self.subjects(claim.roles[-1], cast) * unclaimed_bits(claim) + 2)

    def _partners(self, claim: Claim) -> Array:
        related = (self._table(claim) < unclaimed_bits(claim)) & ~np.eye(self.count, dtype=bool)
        return np.asarray(related | related.T)

    def _mutual(self, claim: Claim) -> float:
        """A bit says whether a shape follows an earlier one, which is then named, or leads a later one."""
        earlier = np.triu(np.exp2(-self._table(claim)), 1).max(0) / np.maximum(1, np.arange(self.count))
        leading = np.where(np.triu(self._partners(claim)).any(1), 1, EXCEPTION) * 2 ** -unclaimed_bits(claim)
        return float(-np.log2(np.maximum(earlier, leading) / 2).sum())

    def subjects(self, role: int, cast: tuple[Index, ...]) -> int:
        """How many shapes play a role."""
        return 1 if role < len(cast) else max(0, self.count - role)

    def _table(self, claim: Claim) -> Array:
        key = claim.rule, claim.options, claim.mutual
        if key not in self._tables:
            shapes = np.ix_(*[range(self.count)] * len(claim.roles))
            odds = _odds(self._layout, claim, *shapes)
            if claim.rule in PLACES and self._discount and not claim.mutual:
                odds = _discounted(self._layout, odds, shapes)
            self._tables[key] = _from_odds(claim, odds)
        return self._tables[key]

    def _whole_odds(self, claim: Claim) -> tuple[float, float]:
        """The bits with no claim, and how many times likelier the claim makes the picture."""
        if claim.rule in ("style", "any-style"):
            return math.log2(len(forms.STYLES)), forms.style_odds(self._scene, *claim.options) if claim.options else 1
        if claim.rule in ("scale", "any-scale"):
            return math.log2(len(forms.SCALES)), forms.scale_odds(self._layout, *claim.options) if claim.options else 1
        return forms.count_bits(self.count), forms.count_odds(
            self.count, forms.counts_allowed(claim.rule, claim.options)
        )


@lru_cache(256)
def _evidence_of(scene: Scene) -> Evidence:
    return Evidence(scene, discount=True)
