"""The properties that a shape may have, such as "triangle", "red" or "inside another", and their English.

Statements about a picture are made from these: "some shape is a red triangle". A *category* is a tuple of up to two
property names, and stands for the shapes that have them all. A test returns a degree of truth from 0 to 1 for each
shape: `ramp(value, no, yes)` rises from 0 to 1 between two thresholds. Lengths are per cent of the picture, and angles
are degrees.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import IntFlag, auto
from functools import partial
from itertools import combinations
from typing import Any, Literal

import numpy as np
from attrs import frozen

from upsynth_vision.colours import HUES
from upsynth_vision.extended.statements.features import Features, ramp
from upsynth_vision.layout import Array
from upsynth_vision.phrases import counted
from upsynth_vision.scene import Scene

Category = tuple[str, ...]
ANY: Category = ()
BASIC = 3
"""The least weight of a *basic* property, which may be the subject of a relation: "every circle is near a dot"."""


class Aspect(IntFlag):
    """What a statement is about. Statements about different aspects are taken to be independent."""

    OUTLINE = auto()
    FILL = auto()
    POSE = auto()
    SIZE = auto()
    PLACE = auto()
    COUNT = auto()
    COLOUR = auto()
    TEXTURE = auto()


@frozen
class Property:
    """One property. Its `test` returns how far each of a picture's shapes has it."""

    part_of_speech: Literal["noun", "adjective", "phrase"]
    aspect: Aspect
    test: Callable[[Features], Any]
    chance: float  # An estimate of the share of all shapes that have it.
    weight: float  # Its relative prior probability. A property that a child can name has more.


def _leader(values: Array) -> Array:
    """Returns how far each shape has the greatest value of several. A lead of 1 over the runner-up is clear."""
    if len(values) < 2:
        return np.zeros(len(values))
    return ramp(values - np.sort(values)[-2], 0, 1)


def _unwiggled(features: Features) -> Array:
    return ramp(features.trait("wiggle"), 15, 10)


def _cornered(features: Features, count: int) -> Array:
    return np.asarray(features.corner_count == count)


def _coloured(features: Features, name: str) -> Array:
    return np.asarray(features.colours == name)


def _enclosing(features: Features, count: int) -> Array:
    return np.asarray(features.trait("regions") == count)


# Each of these makes properties of one part of speech and one aspect.
_noun = partial(Property, "noun", Aspect.OUTLINE)
_look = partial(Property, "adjective", Aspect.OUTLINE)
_part = partial(Property, "phrase", Aspect.OUTLINE)
_fill = partial(Property, "adjective", Aspect.FILL)
_pose = partial(Property, "adjective", Aspect.POSE)
_colour = partial(Property, "adjective", Aspect.COLOUR)
_size = partial(Property, "adjective", Aspect.SIZE)
_rank = partial(Property, "adjective", Aspect.PLACE)
_place = partial(Property, "phrase", Aspect.PLACE)
_match = partial(Property, "phrase", Aspect.OUTLINE | Aspect.PLACE)

# Each entry has a test, a chance and a weight.
PROPERTIES = {
    "circle": _noun(lambda features: features.kind("circle", "dot"), 0.12, 8),
    "triangle": _noun(lambda features: features.kind("triangle"), 0.1, 8),
    "quadrangle": _noun(lambda features: features.kind("quadrangle"), 0.1, 6),
    "ellipse": _noun(lambda features: features.kind("ellipse"), 0.06, 3),
    "segment": _noun(lambda features: features.kind("segment"), 0.06, 3),
    "dot": _noun(lambda features: features.kind("dot"), 0.06, 3),
    "cross": _noun(lambda features: features.kind("cross"), 0.03, 3),
    "curve": _noun(lambda features: features.kind("curve"), 0.4, 1),
    "polygon": _noun(lambda features: features.kind("triangle", "quadrangle", "polygon"), 0.35, 2),
    "rectangle": _noun(
        lambda features: features.kind("quadrangle") * ramp(features.worst_right_angle, 22, 12), 0.06, 1
    ),
    "filled": _fill(lambda features: features.filled, 0.25, 8),
    "outlined": _fill(lambda features: (1 - features.filled) * (1 - features.open), 0.6, 6),
    "open": _fill(lambda features: features.open, 0.15, 3),
    "closed": _fill(lambda features: 1 - features.open, 0.85, 1),
    **{name: _colour(partial(_coloured, name=name), 0.15, BASIC) for name in dict.fromkeys(HUES.values())},
    **{name: _colour(partial(_coloured, name=name), 0.15, 1) for name in ("brown", "grey", "white")},
    "black": _colour(partial(_coloured, name="black"), 0.9, 0.5),
    "drawn in marks": Property("phrase", Aspect.TEXTURE, lambda features: features.trait("marks") > 0, 0.1, 0.5),
    "convex": _look(lambda features: ramp(features.trait("dent"), 0.11, 0.05) * (1 - features.open), 0.45, 2.5),
    "concave": _look(lambda features: ramp(features.trait("dent"), 0.05, 0.11) * (1 - features.open), 0.45, 2),
    "straight-sided": _look(lambda features: ramp(features.trait("straightness"), 0.55, 0.85), 0.4, 2),
    "smooth": _look(lambda features: ramp(features.trait("straightness"), 0.6, 0.3) * _unwiggled(features), 0.35, 2),
    "wiggly": _look(lambda features: ramp(features.trait("wiggle"), 10, 15), 0.15, 2),
    "elongated": _look(lambda features: ramp(features.trait("elongation"), 1.6, 2.2), 0.25, 2.5),
    "compact": _look(lambda features: ramp(features.trait("elongation"), 2.2, 1.6), 0.75, 1),
    "symmetric": _look(lambda features: ramp(features.trait("asymmetry"), 0.085, 0.045), 0.35, 2),
    "point-symmetric": _look(lambda features: ramp(features.trait("half_turn_asymmetry"), 0.07, 0.035), 0.25, 1),
    "self-crossing": _look(lambda features: features.trait("crossings") > 0, 0.05, 2),
    "branching": _look(lambda features: features.trait("branches") > 0, 0.05, 1),
    "with a sharp corner": _part(lambda features: ramp(features.least_angle, 85, 65), 0.4, 2),
    "with only blunt corners": _part(
        lambda features: ramp(features.least_angle, 65, 85) * (features.corner_count > 0), 0.25, 0.5
    ),
    "with an inward corner": _part(lambda features: ramp(features.greatest_angle, 205, 235), 0.3, 1.5),
    "with a neck": _part(lambda features: ramp(features.trait("neck"), 0.72, 0.55), 0.08, 1.5),
    "with no corner": _part(partial(_cornered, count=0), 0.3, 1),
    **{f"with {counted(n, 'corner')}": _part(partial(_cornered, count=n), 0.1, 0.4) for n in range(1, 9)},
    **{f"with {n} regions": _part(partial(_enclosing, count=n), 0.05, 1) for n in (2, 3, 4)},
    "upright": _pose(lambda features: features.has_direction * ramp(features.axis.real, -0.2, -0.6), 0.15, 2.5),
    "level": _pose(lambda features: features.has_direction * ramp(features.axis.real, 0.2, 0.6), 0.15, 2.5),
    "slanted": _pose(lambda features: features.has_direction * ramp(np.abs(features.axis.real), 0.8, 0.5), 0.25, 0.5),
    "clockwise": _pose(lambda features: ramp(features.trait("curl"), 0.4, 0.9), 0.03, 1),
    "anticlockwise": _pose(lambda features: ramp(features.trait("curl"), -0.4, -0.9), 0.03, 1),
    "large": _size(lambda features: ramp(features.radius, 13, 19), 0.4, 3),
    "small": _size(lambda features: ramp(features.radius, 12, 8), 0.4, 3),
    "largest": _size(lambda features: _leader(np.log(features.radius) / 0.15), 0.3, 1.5),
    "smallest": _size(lambda features: _leader(-np.log(features.radius) / 0.15), 0.3, 1),
    "topmost": _rank(lambda features: _leader(-features.place.imag / 3), 0.3, 0.5),
    "lowest": _rank(lambda features: _leader(features.place.imag / 3), 0.3, 0.5),
    "leftmost": _rank(lambda features: _leader(-features.place.real / 3), 0.3, 0.5),
    "rightmost": _rank(lambda features: _leader(features.place.real / 3), 0.3, 0.5),
    "inside another": _place(lambda features: features.depth > 0, 0.1, 4),
    "round another": _place(lambda features: features.contains.any(1), 0.08, 3),
    "outside the others": _place(lambda features: (features.depth == 0) & ~features.contains.any(1), 0.8, 3),
    "inside two others": _place(lambda features: features.depth > 1, 0.02, 0.5),
    "against another": _place(lambda features: features.touches.any(1), 0.1, 1),
    "on top of another": _place(lambda features: features.covers.any(1), 0.04, 3),
    "under another": _place(lambda features: features.covers.any(0), 0.04, 1),
    "on the left": _place(lambda features: ramp(features.place.real, 3, -3), 0.5, 1),
    "on the right": _place(lambda features: ramp(features.place.real, -3, 3), 0.5, 1),
    "at the top": _place(lambda features: ramp(features.place.imag, 3, -3), 0.5, 1),
    "at the bottom": _place(lambda features: ramp(features.place.imag, -3, 3), 0.5, 1),
    "with a copy": _match(lambda features: features.copies.any(1), 0.25, 1),
    "with no copy": _match(lambda features: ~features.copies.any(1), 0.75, 1),
    "with a lookalike": _match(lambda features: features.alike.max(1, initial=0), 0.3, 1),
    "with no lookalike": _match(lambda features: 1 - features.alike.max(1, initial=0), 0.7, 1),
}

# These tables map categories to their prior weights. A pair has two aspects, and not two obscure properties.
SINGLES: dict[Category, float] = {(name,): prop.weight for name, prop in PROPERTIES.items()}
PAIRS: dict[Category, float] = {
    (a, b): first.weight * second.weight
    for (a, first), (b, second) in combinations(PROPERTIES.items(), 2)
    if first.weight * second.weight >= 2 and not int(first.aspect) & int(second.aspect)
}
SUBJECTS = {category: weight for category, weight in SINGLES.items() if weight >= BASIC}
BASIC_PAIRS = {category: weight for category, weight in PAIRS.items() if all((name,) in SUBJECTS for name in category)}
COLOURLESS_PAIRS = {
    category: weight
    for category, weight in BASIC_PAIRS.items()
    if all(PROPERTIES[name].aspect != Aspect.COLOUR for name in category)
}
"""For the templates with the largest grids, which colours would make four times as large."""


def looks(scene: Scene) -> list[list[str]]:
    """Returns each shape's kind, followed by the other properties of outline and pose that it has."""
    features = Features(scene)
    found = [[str(shape.traits.kind)] for shape in scene.shapes]
    for name, prop in PROPERTIES.items():
        if prop.part_of_speech != "noun" and prop.aspect in (Aspect.OUTLINE, Aspect.POSE):
            for shape in np.flatnonzero(prop.test(features) > 0.5):
                found[shape].append(name)
    return found


def noun(category: Category, *, plural: bool = False) -> str:
    """Returns a category as a noun phrase, such as "filled triangles" or "shape inside another"."""
    nouns, adjectives, phrases = (
        [name for name in category if PROPERTIES[name].part_of_speech == part]
        for part in ("noun", "adjective", "phrase")
    )
    head = nouns[0] if nouns else "shape"
    if plural:
        head += "es" if head.endswith("s") else "s"
    return " ".join([*reversed(adjectives), head, *phrases])


def with_article(category: Category) -> str:
    words = noun(category)
    if _is_superlative(words.split()[0]):
        return f"the {words}"
    return f"an {words}" if words[0] in "aeiou" else f"a {words}"


def predicate(category: Category) -> str:
    """Returns a category as a verb phrase, such as "is a filled triangle", "is convex" or "has a neck"."""
    if any(PROPERTIES[name].part_of_speech == "noun" or _is_superlative(name) for name in category):
        return f"is {with_article(category)}"
    return " and ".join(
        name.replace("with", "has", 1) if name.startswith("with ") else f"is {name}" for name in category
    )


def _is_superlative(word: str) -> bool:
    return word.endswith(("est", "most"))
