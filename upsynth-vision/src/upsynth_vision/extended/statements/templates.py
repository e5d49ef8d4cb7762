"""The templates of statements about a picture, such as "every _ is _" and "there are more _ than _".

Each blank has a `Slot` of options, most of which are *categories* of shape, such as "red triangle". A template judges
all of its fillings at once, in a NumPy *grid* with an axis for each blank. It has two grids:

- Its *truth* in a given picture is fuzzy, from 0 to 1. "And" and "every" take a minimum, "some" takes a maximum, and
  `ramp(value, no, yes)` is a soft threshold.
- Its *chance* is an estimate of the probability that it holds by accident in a picture of n shapes. A statement that
  holds saves -log2 of that in bits.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from typing import Any

import numpy as np
from attrs import frozen

from upsynth_vision.extended.statements.features import Features, ramp
from upsynth_vision.extended.statements.measures import (
    OF_GROUP,
    OF_SHAPE,
    PAIR_CONDITIONS,
    PATTERNS,
    RELATIONS,
    Groups,
    Measure,
)
from upsynth_vision.extended.statements.properties import (
    ANY,
    PROPERTIES,
    Aspect,
    Category,
    noun,
    predicate,
    with_article,
)
from upsynth_vision.extended.statements.slots import (
    BASICS,
    CATEGORIES,
    CLUSTERS,
    COMPARED,
    COUNTED,
    COUNTS,
    DIRECTIONS,
    EQUATED,
    FEW,
    GROUP_THRESHOLDS,
    GROUPS,
    MEASURED,
    PAIRINGS,
    PATTERN_NAMES,
    PLACES,
    PREDICATES,
    RELATED,
    RELATION_NAMES,
    SHAPE_THRESHOLDS,
    CategorySlot,
    Slot,
)
from upsynth_vision.layout import Array
from upsynth_vision.scene import Scene

RAREST = 2.0**-8
"""The least chance of any statement. So two save less than a picture's first shape costs."""
RAREST_DENIAL = 0.35
"""A picture lacks countless things, often for a reason, so no lack counts as much of a coincidence."""
ROUGH = 0.25
"""The least chance of a statement about a measure, whose true spread among pictures is not known."""
OBVIOUS = 0.05
"""The prior weight of what the categories all but say already, as that a triangle has more corners than a circle."""
IMPLIED_RELATION_POWER, IMPLIED_PATTERN_POWER = 0.2, 0.4
"""A chance is raised to this power if the categories share its aspect: triangles are often "of one kind"."""


class TruthTable(Features):
    """One scene, and how far each statement holds of it, from 0 to 1."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._truths: dict[str, Array] = {}

    def truths(self, form: str) -> Array:
        if form not in self._truths:
            self._truths[form] = np.asarray(TEMPLATES[form].truth(self), np.float32).reshape(TEMPLATES[form].shape)
        return self._truths[form]

    def membership(self, categories: CategorySlot) -> Array:
        """Returns how far each shape (a column) is in each category (a row)."""
        return np.asarray(self._properties[categories.property_numbers].min(0))

    @cached_property
    def _properties(self) -> Array:
        """A row for each property, and a last one that always holds."""
        return np.array([*(prop.test(self) for prop in PROPERTIES.values()), np.ones(self.count)], float)

    @cached_property
    def thresholds(self) -> Array:
        """How far each shape is over, and then under, each threshold."""
        return _threshold_truths(OF_SHAPE, self).T

    @cached_property
    def groups(self) -> Groups:
        return Groups(self, self.membership(GROUPS) > 0.5)

    @cached_property
    def relations(self) -> Array:
        return np.array([relation.test(self) * self.others for relation in RELATIONS.values()], float)

    @cached_property
    def pairings(self) -> Array:
        """How far each two shapes meet each conjunction of pair conditions."""
        degrees = {name: condition.test(self) * self.others for name, condition in PAIR_CONDITIONS.items()}
        return np.array([np.minimum(degrees[names[0]], degrees[names[-1]]) for names in PAIRINGS.options], float)


@frozen(eq=False, slots=False)
class Template:
    """A sentence with blanks. Its fillings divide its `share` of the prior by their options' weights."""

    share: float
    slots: tuple[Slot, ...]
    truth: Callable[[TruthTable], Any]
    chance: Callable[[int, int], Any]  # From the number of shapes, and that of distinct outlines.
    words: Callable[..., Sequence[str]]  # From the blanks, to the statement and its denial.
    aspect: int = 0  # What it is about, beyond what its blanks are about.
    weights: Callable[[], Any] = lambda: 1  # A further factor in each filling's weight. 0 rules one out.
    rarest: float = RAREST  # The least chance of any filling.

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(slot.options) for slot in self.slots)

    def position(self, blanks: tuple[Any, ...]) -> tuple[int, ...]:
        return tuple(slot.index[blank] for slot, blank in zip(self.slots, blanks, strict=True))

    @cached_property
    def bits(self) -> Array:
        """The grid of the cost of choosing each filling."""
        weights = reduce(np.multiply.outer, (slot.weights for slot in self.slots), np.ones(())) * self.weights()
        return np.asarray(-np.log2(weights / weights.sum() * self.share + 1e-30))

    @cached_property
    def aspects(self) -> Array:
        """The grid of what each filling is about, as `Aspect` flags."""
        return np.asarray(reduce(np.bitwise_or.outer, (slot.aspects for slot in self.slots), np.array(self.aspect)))


# Truth. The last axis of an array of degrees runs over the picture's shapes.


def _threshold_truths(measures: Mapping[str, Measure], subjects: Features | Groups) -> Array:
    margins = np.concatenate([measure.margins(subjects) for measure in measures.values()], axis=-1)
    return ramp(np.concatenate([margins, -margins], axis=-1), -0.5, 0.5)


def _some(degrees: Array) -> Array:
    return np.asarray(degrees.max(-1, initial=0))


def _all(degrees: Array) -> Array:
    """Returns how far something holds of every shape. It does not hold in a blank picture."""
    return np.asarray(1 - _some(1 - degrees) if degrees.shape[-1] else _some(degrees))


def _every(subjects: Array, predicates: Array) -> Array:
    """Returns how far there is a subject, and none lacks the predicate."""
    counterexample = _some(np.minimum(subjects[:, None], 1 - predicates))
    return np.asarray(np.minimum(_some(subjects)[:, None], 1 - counterexample))


def _exactly(counts: Array) -> Array:
    """Returns how far each fuzzy count (a column) equals each small number (a row)."""
    return ramp(np.abs(counts - np.array(FEW.options)[:, None]), 0.8, 0.2)


def _more(table: TruthTable) -> Array:
    counts = table.membership(COMPARED).sum(1)
    return ramp(counts[:, None] - counts, 0.2, 0.8)


def _related(table: TruthTable, relations: Array) -> Array:
    """Returns how far some pair of shapes, from each two categories, is in each relation."""
    members = table.membership(RELATED)
    return ramp(members @ relations @ members.T, 0.1, 0.9)


def _all_related(table: TruthTable) -> Array:
    some_pair_exists = _related(table, table.others[None].astype(float))
    some_pair_fails = _related(table, table.others - table.relations)
    return np.asarray(some_pair_exists * (1 - some_pair_fails))


def _equivalent(table: TruthTable) -> Array:
    members = table.membership(EQUATED)
    return np.asarray(1 - _some(np.abs(members[:, None] - members)))


def _denser(table: TruthTable) -> Array:
    spacing = np.log(Groups(table, table.membership(BASICS) > 0.5).spacing() + 1)
    return ramp(spacing - spacing[:, None], 0, 0.25)


def _at(table: TruthTable) -> Array:
    from_corner = table.place + complex(table.scene.width, table.scene.height) * table.per_cent / 2
    return _some(ramp(np.abs(np.array(PLACES.options) @ [[1], [1j]] - from_corner), 7, 4))


def _pointing(table: TruthTable) -> Array:
    axes = np.exp(2j * np.radians(DIRECTIONS.options))  # An axis has twice its direction's angle.
    degrees_off = np.abs(np.angle(table.axis / axes[:, None], deg=True)) / 2
    return _all(table.has_direction * ramp(degrees_off, 15, 9))


# Chance. Shapes are taken to fall into categories independently, except where a comment says otherwise.


def _any_of(chance: Any, tries: Any) -> Any:
    return 1 - (1 - chance) ** tries


def _binomial(chances: Array, n: int, counts: Sequence[int]) -> Array:
    """Returns the probability of each count (a row) of successes in n tries, for each chance (a column)."""
    return np.array([math.comb(n, k) * chances**k * (1 - chances) ** max(0, n - k) for k in counts])


def _at_least_two(categories: Slot, n: int) -> Array:
    return np.asarray(1 - _binomial(categories.chances, n, (0, 1)).sum(0))


def _effective_tries(count: Any) -> Any:
    """Returns how many independent tries some shapes are worth. They tend to be alike, so later ones count half."""
    return (count + 1) / 2


def _tries(options: Slot, n: int, outlines: int) -> Array:
    """Returns the tries for each option. Copies share an outline, so they are one try at being a triangle, say."""
    is_about_outline = options.aspects & ~int(Aspect.COLOUR) == Aspect.OUTLINE
    return np.asarray(_effective_tries(np.where(is_about_outline, outlines, n)))


def _are_independent(options: Slot, *categories: Slot) -> Array:
    """Returns whether each option is about other aspects than the categories that it is said of."""
    about = reduce(np.bitwise_or.outer, (slot.aspects for slot in categories))
    return np.asarray(np.bitwise_and.outer(options.aspects, about) == 0)


def _every_chance(subjects: Slot, predicates: Slot, n: int) -> Array:
    subject, tries = subjects.chances[:, None], _effective_tries(n)
    no_counterexample, no_subject = (1 - subject * (1 - predicates.chances)) ** tries, (1 - subject) ** tries
    return np.asarray(no_counterexample - no_subject)


def _more_chance(n: int) -> Array:
    exactly = _binomial(COMPARED.chances, n, range(n + 1))
    return np.asarray(exactly[1:].T @ exactly.cumsum(0)[:-1])


def _relation_chances() -> Array:
    """Returns the chance of each relation between members of each two categories, which may all but imply it."""
    powers = np.where(_are_independent(RELATION_NAMES, RELATED, RELATED), 1, IMPLIED_RELATION_POWER)
    return np.asarray(RELATION_NAMES.chances[:, None, None] ** powers)


def _related_chance(n: int, outlines: int) -> Array:
    other_shapes = np.maximum(0, 2 * _tries(RELATION_NAMES, n, outlines) - 2)[:, None, None]
    return np.asarray(_any_of(_relation_chances() * np.outer(RELATED.chances, RELATED.chances), other_shapes))


def _all_related_chance(n: int) -> Array:
    pair_chances = np.outer(RELATED.chances, RELATED.chances)
    # The pairs share their shapes, so they count as fewer independent tries than there are.
    tries = np.sqrt(np.maximum(1, pair_chances * n * (n - 1)))
    return np.asarray(_any_of(pair_chances, n * (n - 1)) * _relation_chances() ** tries)


def _pattern_chance(n: int) -> Array:
    # Shapes of one category tend to come together, so a group is likelier than separate draws would make it.
    group_exists = np.sqrt(np.maximum(0, _at_least_two(GROUPS, n)))
    powers = np.where(_are_independent(PATTERN_NAMES, GROUPS).T, 1, IMPLIED_PATTERN_POWER)
    return np.asarray(group_exists[:, None] * PATTERN_NAMES.chances**powers)


def _equivalent_chance(n: int) -> Array:
    p = EQUATED.chances
    return np.asarray((np.outer(p, p) + np.outer(1 - p, 1 - p)) ** _effective_tries(n))


def _relation_weights() -> Array:
    is_obvious = ~_are_independent(RELATION_NAMES, RELATED, RELATED) & (RELATION_NAMES.chances < 0.5)[:, None, None]
    return np.where(is_obvious, OBVIOUS, 1)


def _distinct(categories: CategorySlot) -> Array:
    return ~np.eye(len(categories.options), dtype=bool)


# Words. The functions that return two strings return a statement and its denial.


def _with_denial(said: str) -> tuple[str, str]:
    return said, f"it is not so that {said}"


def _every_words(said: str) -> tuple[str, str]:
    return f"every {said}", f"not every {said}"


def _some_words(said: str) -> tuple[str, str]:
    return f"some {said}", f"no {said}"


def _count_words(number: int, category: Category = ANY) -> tuple[str, str]:
    if not number:
        return "there is no shape", "there is a shape"
    verb, things = "is" if number == 1 else "are", noun(category, plural=number > 1)
    return f"there {verb} exactly {number} {things}", f"there {verb} not exactly {number} {things}"


def _related_words(relation: str, a: Category, b: Category) -> tuple[str, str]:
    return _some_words(f"{noun(a)} is {RELATIONS[relation].words} {'another' if a == b else with_article(b)}")


def _all_related_words(relation: str, a: Category, b: Category) -> tuple[str, str]:
    every = "every other" if b in (a, ANY) else "every"
    return _every_words(f"{noun(a)} is {RELATIONS[relation].words} {every} {noun(b)}")


def _pair_count_words(number: int, names: tuple[str, ...]) -> tuple[str, str]:
    pairs = "pair of shapes is" if number == 1 else "pairs of shapes are"
    return _with_denial(f"exactly {number} {pairs} {_paired(names)}")


def _measured(measures: Mapping[str, Measure], option: tuple[str, str, float]) -> str:
    name, side, threshold = option
    return measures[name].words.format(f"{side} {threshold:g}")


def _many(category: Category) -> str:
    return noun(category, plural=True)


def _paired(names: tuple[str, ...]) -> str:
    return " and ".join(PAIR_CONDITIONS[name].words for name in names)


TEMPLATES = {
    "every": Template(
        share=0.16,
        slots=(CATEGORIES,),
        truth=lambda table: _all(table.membership(CATEGORIES)),
        chance=lambda n, outlines: CATEGORIES.chances ** _tries(CATEGORIES, n, outlines),
        words=lambda category: _every_words(f"shape {predicate(category)}"),
    ),
    "some": Template(
        share=0.15,
        slots=(CATEGORIES,),
        truth=lambda table: _some(table.membership(CATEGORIES)),
        chance=lambda n, outlines: _any_of(CATEGORIES.chances, _tries(CATEGORIES, n, outlines)),
        words=lambda category: _some_words(f"shape {predicate(category)}"),
    ),
    "each": Template(
        share=0.05,
        slots=(BASICS, PREDICATES),
        truth=lambda table: _every(table.membership(BASICS), table.membership(PREDICATES)),
        chance=lambda n, _: _every_chance(BASICS, PREDICATES, n),
        words=lambda subject, category: _every_words(f"{noun(subject)} {predicate(category)}"),
        weights=lambda: _are_independent(BASICS, PREDICATES),
    ),
    "count": Template(
        share=0.04,
        slots=(COUNTS,),
        truth=lambda table: np.array(COUNTS.options) == table.count,
        chance=lambda n, _: COUNTS.weights / COUNTS.weights.sum(),
        words=_count_words,
    ),
    "at-least": Template(
        share=0.015,
        slots=(COUNTS,),
        truth=lambda table: table.count >= np.array(COUNTS.options) + 2,
        chance=lambda n, _: 0.8 ** (np.array(COUNTS.options) + 1),
        words=lambda n: (f"there are {n + 2} shapes or more", f"there are fewer than {n + 2} shapes"),
    ),
    "even": Template(
        share=0.003,
        slots=(),
        truth=lambda table: table.count % 2 == 0,
        chance=lambda n, _: 0.5,
        words=lambda: ("the number of shapes is even", "the number of shapes is odd"),
        aspect=Aspect.COUNT,
    ),
    "exactly": Template(
        share=0.04,
        slots=(FEW, COUNTED),
        truth=lambda table: _exactly(table.membership(COUNTED).sum(1)),
        chance=lambda n, _: _binomial(COUNTED.chances, n, FEW.options),
        words=_count_words,
        rarest=2.0**-2.5,
    ),
    "more": Template(
        share=0.05,
        slots=(COMPARED, COMPARED),
        truth=_more,
        chance=lambda n, _: _more_chance(n),
        words=lambda a, b: [f"there are {more} {_many(a)} than {_many(b)}" for more in ("more", "no more")],
        weights=lambda: _distinct(COMPARED),
    ),
    "related": Template(
        share=0.06,
        slots=(RELATION_NAMES, RELATED, RELATED),
        truth=lambda table: _related(table, table.relations),
        chance=_related_chance,
        words=_related_words,
        weights=_relation_weights,
        rarest=2.0**-6,
    ),
    "all-related": Template(
        share=0.06,
        slots=(RELATION_NAMES, RELATED, RELATED),
        truth=_all_related,
        chance=lambda n, _: _all_related_chance(n),
        words=_all_related_words,
        weights=_relation_weights,
        rarest=2.0**-7,
    ),
    "pair": Template(
        share=0.025,
        slots=(PAIRINGS,),
        truth=lambda table: _some(_some(table.pairings)),
        chance=lambda n, _: _any_of(PAIRINGS.chances, math.comb(n, 2)),
        words=lambda names: _some_words(f"two shapes are {_paired(names)}"),
        rarest=ROUGH,
    ),
    "partner": Template(
        share=0.01,
        slots=(PAIRINGS,),
        truth=lambda table: _all(_some(table.pairings)),
        chance=lambda n, _: _any_of(PAIRINGS.chances, max(0, n - 1)) ** (n / 2),
        words=lambda names: _every_words(f"shape is one of two that are {_paired(names)}"),
        rarest=ROUGH,
    ),
    "pairs": Template(
        share=0.01,
        slots=(FEW, PAIRINGS),
        truth=lambda table: _exactly(table.pairings.sum((1, 2)) / 2),
        chance=lambda n, _: _binomial(PAIRINGS.chances, min(math.comb(n, 2), 100), FEW.options),
        words=_pair_count_words,
        rarest=ROUGH,
    ),
    "at": Template(
        share=0.01,
        slots=(PLACES,),
        truth=_at,
        chance=lambda n, _: _any_of(PLACES.chances, n),
        words=lambda place: _some_words("shape lies about {}% across and {}% down".format(*place)),
    ),
    "pointing": Template(
        share=0.005,
        slots=(DIRECTIONS,),
        truth=_pointing,
        chance=lambda n, _: DIRECTIONS.chances ** _effective_tries(n),
        words=lambda degrees: _every_words(f"shape runs about {degrees} degrees clockwise from level"),
    ),
    "some-measure": Template(
        share=0.07,
        slots=(MEASURED, SHAPE_THRESHOLDS),
        truth=lambda table: _some(np.minimum(table.membership(MEASURED)[:, None], table.thresholds)),
        chance=lambda n, _: _any_of(np.outer(MEASURED.chances, SHAPE_THRESHOLDS.chances), n),
        words=lambda category, threshold: _some_words(f"{noun(category)} {_measured(OF_SHAPE, threshold)}"),
        rarest=ROUGH,
    ),
    "every-measure": Template(
        share=0.07,
        slots=(MEASURED, SHAPE_THRESHOLDS),
        truth=lambda table: _every(table.membership(MEASURED), table.thresholds),
        chance=lambda n, _: _every_chance(MEASURED, SHAPE_THRESHOLDS, n),
        words=lambda category, threshold: _every_words(f"{noun(category)} {_measured(OF_SHAPE, threshold)}"),
        rarest=ROUGH,
    ),
    "pattern": Template(
        share=0.07,
        slots=(GROUPS, PATTERN_NAMES),
        truth=lambda table: np.transpose([condition.test(table.groups) for condition in PATTERNS.values()]),
        chance=lambda n, _: _pattern_chance(n),
        words=lambda category, pattern: _with_denial(f"the {_many(category)} {PATTERNS[pattern].words}"),
    ),
    "group-measure": Template(
        share=0.06,
        slots=(GROUPS, GROUP_THRESHOLDS),
        truth=lambda table: _threshold_truths(OF_GROUP, table.groups),
        chance=lambda n, _: np.outer(_any_of(GROUPS.chances, n), GROUP_THRESHOLDS.chances),
        words=lambda category, threshold: _with_denial(f"the {_many(category)} {_measured(OF_GROUP, threshold)}"),
        rarest=ROUGH,
    ),
    "denser": Template(
        share=0.01,
        slots=(BASICS, BASICS),
        truth=_denser,
        chance=lambda n, _: np.outer(_at_least_two(BASICS, n), _at_least_two(BASICS, n)) / 2,
        words=lambda a, b: _with_denial(f"the {_many(a)} lie closer together than the {_many(b)}"),
        aspect=Aspect.PLACE,
        weights=lambda: _distinct(BASICS),
    ),
    "just": Template(
        share=0.02,
        slots=(EQUATED, EQUATED),
        truth=_equivalent,
        chance=lambda n, _: _equivalent_chance(n),
        words=lambda a, b: _with_denial(f"a shape {predicate(a)} just when it {predicate(b)}"),
        weights=lambda: np.triu(_are_independent(EQUATED, EQUATED)),
        rarest=0.5,
    ),
    "mirrored": Template(
        share=0.007,
        slots=(),
        truth=lambda table: ramp(table.asymmetry, 0.1, 0.06),
        chance=lambda n, _: 0.35 if n < 2 else 0.05,
        words=lambda: ("the picture has an axis of symmetry", "the picture has no axis of symmetry"),
        aspect=Aspect.OUTLINE | Aspect.PLACE | Aspect.POSE,
    ),
    "clusters": Template(
        share=0.005,
        slots=(CLUSTERS,),
        truth=lambda table: np.array(CLUSTERS.options) == table.clusters,
        chance=lambda n, _: [0.9 if groups == n else 0.3 / groups for groups in CLUSTERS.options],
        words=lambda n: _with_denial(f"the shapes fall into {n} groups"),
    ),
}


@lru_cache(1024)
def chances(form: str, shapes: int, outlines: int) -> Array:
    """Returns a template's grid of chances and that of its denials', for so many shapes and distinct outlines."""
    chance = np.broadcast_to(TEMPLATES[form].chance(shapes, outlines), TEMPLATES[form].shape)
    return np.array([np.maximum(chance, TEMPLATES[form].rarest), np.maximum(1 - chance, RAREST_DENIAL)])
