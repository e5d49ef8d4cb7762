"""The templates of statements. Each is a grid with an axis for each of its blanks, so that NumPy judges all at once.

Truth is fuzzy, from 0 to 1, since a parse may be unsure: "and" and "every" take a minimum, and "some" a maximum.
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
    one,
    predicate,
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
"""A picture lacks countless things, often for one reason, so no lack counts as much of a coincidence."""
ROUGH = 0.25
"""The least chance of a statement about a measure, whose true spread among pictures is not known."""
OBVIOUS = 0.05
"""The prior weight of what the categories all but say already, as that a triangle has more corners than a circle."""


class TruthTable(Features):
    """One scene, and how far each statement holds of it, from 0 to 1."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._truths: dict[str, Array] = {}

    def truths(self, form: str) -> Array:
        if form not in self._truths:
            self._truths[form] = np.asarray(TEMPLATES[form].truth(self), np.float32).reshape(TEMPLATES[form].shape)
        return self._truths[form]

    def of(self, categories: CategorySlot) -> Array:
        """How far each shape is of each category."""
        return np.asarray(self._properties[categories.rows].min(0))

    @cached_property
    def _properties(self) -> Array:
        return np.array([*(prop.test(self) for prop in PROPERTIES.values()), np.ones(self.count)], float)

    @cached_property
    def thresholds(self) -> Array:
        """How far each shape is over, and then under, each threshold."""
        return _threshold_truths(OF_SHAPE, self).T

    @cached_property
    def groups(self) -> Groups:
        return Groups(self, self.of(GROUPS) > 0.5)

    @cached_property
    def relations(self) -> Array:
        return np.array([relation.test(self) * self.others for relation in RELATIONS.values()], float)

    @cached_property
    def pairings(self) -> Array:
        """How far each two shapes meet each conjunction of pair conditions."""
        degrees = {name: condition.test(self) * self.others for name, condition in PAIR_CONDITIONS.items()}
        return np.array([np.minimum(degrees[names[0]], degrees[names[-1]]) for names in PAIRINGS.options], float)


def _threshold_truths(table: Mapping[str, Measure], of: Any) -> Array:
    margins = np.concatenate([measure.margins(of) for measure in table.values()], axis=-1)
    return ramp(np.concatenate([margins, -margins], axis=-1), -0.5, 0.5)


def _some(degrees: Array) -> Array:
    return np.asarray(degrees.max(-1, initial=0))


def _every(subjects: Array, predicates: Array) -> Array:
    """There is a subject, and none lacks the predicate."""
    return np.asarray(np.minimum(_some(subjects)[:, None], 1 - _some(np.minimum(subjects[:, None], 1 - predicates))))


def _exactly(table: TruthTable) -> Array:
    return ramp(np.abs(table.of(COUNTED).sum(1) - FEW.chances[:, None]), 0.8, 0.2)


def _more(table: TruthTable) -> Array:
    counts = table.of(COMPARED).sum(1)
    return ramp(counts[:, None] - counts, 0.2, 0.8)


def _related(table: TruthTable, relations: Array) -> Array:
    """How far some pair of each two categories is in each relation."""
    members = table.of(RELATED)
    return ramp(members @ relations @ members.T, 0.1, 0.9)


def _all_related(table: TruthTable) -> Array:
    return np.asarray(_related(table, table.others[None] * 1.0) * (1 - _related(table, table.others - table.relations)))


def _equivalent(table: TruthTable) -> Array:
    members = table.of(EQUATED)
    return np.asarray(1 - _some(np.abs(members[:, None] - members)))


def _denser(table: TruthTable) -> Array:
    spacing = np.log(Groups(table, table.of(BASICS) > 0.5).spacing + 1)
    return ramp(spacing - spacing[:, None], 0, 0.25)


def _pair_count(table: TruthTable) -> Array:
    return ramp(np.abs(table.pairings.sum((1, 2)) / 2 - FEW.chances[:, None]), 0.8, 0.2)


def _at(table: TruthTable) -> Array:
    from_corner = table.place + complex(table.scene.width, table.scene.height) * table.per_cent / 2
    places = np.array([complex(*place) for place in PLACES.options])
    return _some(ramp(np.abs(places[:, None] - from_corner), 7, 4))


def _pointing(table: TruthTable) -> Array:
    misses = np.abs(np.angle(table.axis / np.exp(2j * np.radians(DIRECTIONS.options))[:, None], deg=True)) / 2
    return np.asarray((1 - _some(1 - table.long * ramp(misses, 15, 9))) * (table.count > 0))


def _any_of(chance: Any, tries: Any) -> Any:
    return 1 - (1 - chance) ** tries


def _every_chance(subjects: Slot, predicates: Slot, n: int) -> Array:
    p = subjects.chances[:, None]
    return np.asarray((1 - p * (1 - predicates.chances)) ** _effective_tries(n) - (1 - p) ** _effective_tries(n))


def _binomial(chances: Array, n: int, counts: Sequence[int]) -> Array:
    return np.array([math.comb(n, k) * chances**k * (1 - chances) ** max(0, n - k) for k in counts])


def _more_chance(n: int) -> Array:
    exactly = _binomial(COMPARED.chances, n, range(n + 1))
    return np.asarray(exactly[1:].T @ exactly.cumsum(0)[:-1])


def _all_related_chance(n: int) -> Array:
    pairs = np.outer(RELATED.chances, RELATED.chances)
    present = _any_of(pairs, n * (n - 1))
    # The pairs share their shapes, so they count as fewer independent tries than there are.
    return np.asarray(present * _relation_chances() ** np.sqrt(np.maximum(1, pairs * n * (n - 1))))


def _group_chance(options: Slot, n: int) -> Array:
    """Shapes of one category tend to come together, so a group is likelier than separate draws would make it."""
    present = np.sqrt(np.maximum(0, 1 - _binomial(GROUPS.chances, n, (0, 1)).sum(0)))
    return np.asarray(present[:, None] * options.chances ** np.where(_independent(options, GROUPS).T, 1, 0.4))


def _equivalent_chance(n: int) -> Array:
    p = EQUATED.chances
    return np.asarray((np.outer(p, p) + np.outer(1 - p, 1 - p)) ** _effective_tries(n))


@frozen(eq=False, slots=False)
class Template:
    """A sentence with blanks. `share` is its part of the prior.

    The fillings of the blanks divide that by their options' weights, times the grid that `weights` returns.

    `truth` gives the grid for a picture. `chance` gives it for any picture with so many shapes, and so many outlines.
    `words` gives the statement and its denial, from the blanks. The statement is at least as likely as `rarest`.
    """

    share: float
    slots: tuple[Slot, ...]
    truth: Callable[[TruthTable], Any]
    chance: Callable[[int, int], Any]
    words: Callable[..., Sequence[str]]
    aspect: int = 0
    weights: Callable[[], Any] = lambda: 1
    rarest: float = RAREST

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(slot.options) for slot in self.slots)

    def position(self, blanks: tuple[Any, ...]) -> tuple[int, ...]:
        return tuple(slot.index[blank] for slot, blank in zip(self.slots, blanks, strict=True))

    @cached_property
    def bits(self) -> Array:
        weights = reduce(np.multiply.outer, (slot.weights for slot in self.slots), np.ones(())) * self.weights()
        return np.asarray(-np.log2(weights / weights.sum() * self.share + 1e-30))

    @cached_property
    def aspects(self) -> Array:
        return np.asarray(reduce(np.bitwise_or.outer, (slot.aspects for slot in self.slots), np.array(self.aspect)))


def _tries(categories: Slot, n: int, outlines: int) -> Array:
    """Copies have one outline between them, so it is no further coincidence that each is a triangle."""
    return np.asarray(
        _effective_tries(np.where(categories.aspects & ~int(Aspect.COLOUR) == Aspect.OUTLINE, outlines, n))
    )


def _effective_tries(count: Any) -> Any:
    """A picture's shapes tend to be alike, so each after the first counts as half a new try."""
    return (count + 1) / 2


def _independent(options: Slot, *categories: Slot) -> Array:
    """Whether an option is about another aspect than the categories that it is said of."""
    about = reduce(np.bitwise_or.outer, (slot.aspects for slot in categories))
    return np.asarray(np.bitwise_and.outer(options.aspects, about) == 0)


def _relation_chances() -> Array:
    return np.asarray(
        RELATION_NAMES.chances[:, None, None] ** np.where(_independent(RELATION_NAMES, RELATED, RELATED), 1, 0.2)
    )


def _relation_weights() -> Array:
    is_obvious = ~_independent(RELATION_NAMES, RELATED, RELATED) & (RELATION_NAMES.chances < 0.5)[:, None, None]
    return np.where(is_obvious, OBVIOUS, 1)


def _not(said: str) -> tuple[str, str]:
    return said, f"it is not so that {said}"


def _quantified(word: str, said: str) -> tuple[str, str]:
    return f"{word} {said}", f"{'not every' if word == 'every' else 'no'} {said}"


def _measured(table: Mapping[str, Measure], option: tuple[str, str, float]) -> str:
    return table[option[0]].words.format(f"{option[1]} {option[2]:g}")


def _counted(number: int, category: Category = ANY) -> tuple[str, str]:
    if not number:
        return "there is no shape", "there is a shape"
    verb, things = "is" if number == 1 else "are", noun(category, plural=number > 1)
    return f"there {verb} exactly {number} {things}", f"there {verb} not exactly {number} {things}"


def _many(category: Category) -> str:
    return noun(category, plural=True)


def _paired(names: tuple[str, ...]) -> str:
    return " and ".join(PAIR_CONDITIONS[name].words for name in names)


def _distinct(categories: CategorySlot) -> Array:
    return ~np.eye(len(categories.options), dtype=bool)


TEMPLATES = {
    "every": Template(
        0.16,
        (CATEGORIES,),
        lambda table: (1 - _some(1 - table.of(CATEGORIES))) * (table.count > 0),
        lambda n, outlines: CATEGORIES.chances ** _tries(CATEGORIES, n, outlines),
        lambda category: _quantified("every", f"shape {predicate(category)}"),
    ),
    "some": Template(
        0.15,
        (CATEGORIES,),
        lambda table: _some(table.of(CATEGORIES)),
        lambda n, outlines: _any_of(CATEGORIES.chances, _tries(CATEGORIES, n, outlines)),
        lambda category: _quantified("some", f"shape {predicate(category)}"),
    ),
    "each": Template(
        0.05,
        (BASICS, PREDICATES),
        lambda table: _every(table.of(BASICS), table.of(PREDICATES)),
        lambda n, _: _every_chance(BASICS, PREDICATES, n),
        lambda subject, category: _quantified("every", f"{noun(subject)} {predicate(category)}"),
        weights=lambda: BASICS.aspects[:, None] & PREDICATES.aspects == 0,
    ),
    "count": Template(
        0.04,
        (COUNTS,),
        lambda table: COUNTS.chances == table.count,
        lambda n, _: COUNTS.weights / COUNTS.weights.sum(),
        _counted,
    ),
    "at-least": Template(
        0.015,
        (COUNTS,),
        lambda table: table.count > COUNTS.chances + 1,
        lambda n, _: 0.8 ** (COUNTS.chances + 1),
        lambda n: (f"there are {n + 2} shapes or more", f"there are fewer than {n + 2} shapes"),
    ),
    "even": Template(
        0.003,
        (),
        lambda table: table.count % 2 == 0,
        lambda n, _: 0.5,
        lambda: ("the number of shapes is even", "the number of shapes is odd"),
        Aspect.COUNT,
    ),
    "exactly": Template(
        0.04,
        (FEW, COUNTED),
        _exactly,
        lambda n, _: _binomial(COUNTED.chances, n, FEW.options),
        _counted,
        rarest=2.0**-2.5,
    ),
    "more": Template(
        0.05,
        (COMPARED, COMPARED),
        _more,
        lambda n, _: _more_chance(n),
        lambda a, b: [f"there are {no}more {_many(a)} than {_many(b)}" for no in ("", "no ")],
        weights=lambda: _distinct(COMPARED),
    ),
    "related": Template(
        0.06,
        (RELATION_NAMES, RELATED, RELATED),
        lambda table: _related(table, table.relations),
        lambda n, outlines: _any_of(
            _relation_chances() * np.outer(RELATED.chances, RELATED.chances),
            np.maximum(0, 2 * _tries(RELATION_NAMES, n, outlines) - 2)[:, None, None],
        ),
        lambda how, a, b: _quantified("some", f"{noun(a)} is {RELATIONS[how].words} {one(b) if a != b else 'another'}"),
        weights=_relation_weights,
        rarest=2.0**-6,
    ),
    "all-related": Template(
        0.06,
        (RELATION_NAMES, RELATED, RELATED),
        _all_related,
        lambda n, _: _all_related_chance(n),
        lambda how, a, b: _quantified(
            "every", f"{noun(a)} is {RELATIONS[how].words} every {'other ' * (a == b or not b)}{noun(b)}"
        ),
        weights=_relation_weights,
        rarest=2.0**-7,
    ),
    "pair": Template(
        0.025,
        (PAIRINGS,),
        lambda table: table.pairings.max((1, 2), initial=0),
        lambda n, _: _any_of(PAIRINGS.chances, math.comb(n, 2)),
        lambda names: _quantified("some", f"two shapes are {_paired(names)}"),
        rarest=ROUGH,
    ),
    "partner": Template(
        0.01,
        (PAIRINGS,),
        lambda table: (1 - _some(1 - _some(table.pairings))) * (table.count > 0),
        lambda n, _: _any_of(PAIRINGS.chances, max(0, n - 1)) ** (n / 2),
        lambda names: _quantified("every", f"shape is one of two that are {_paired(names)}"),
        rarest=ROUGH,
    ),
    "pairs": Template(
        0.01,
        (FEW, PAIRINGS),
        _pair_count,
        lambda n, _: _binomial(PAIRINGS.chances, min(math.comb(n, 2), 100), FEW.options),
        lambda number, names: _not(
            f"exactly {number} {'pair of shapes is' if number == 1 else 'pairs of shapes are'} {_paired(names)}"
        ),
        rarest=ROUGH,
    ),
    "at": Template(
        0.01,
        (PLACES,),
        _at,
        lambda n, _: _any_of(PLACES.chances, n),
        lambda place: _quantified("some", "shape lies about {}% across and {}% down".format(*place)),
    ),
    "pointing": Template(
        0.005,
        (DIRECTIONS,),
        _pointing,
        lambda n, _: DIRECTIONS.chances ** _effective_tries(n),
        lambda degrees: _quantified("every", f"shape runs about {degrees} degrees clockwise from level"),
    ),
    "some-measure": Template(
        0.07,
        (MEASURED, SHAPE_THRESHOLDS),
        lambda table: _some(np.minimum(table.of(MEASURED)[:, None], table.thresholds)),
        lambda n, _: _any_of(np.outer(MEASURED.chances, SHAPE_THRESHOLDS.chances), n),
        lambda category, threshold: _quantified("some", f"{noun(category)} {_measured(OF_SHAPE, threshold)}"),
        rarest=ROUGH,
    ),
    "every-measure": Template(
        0.07,
        (MEASURED, SHAPE_THRESHOLDS),
        lambda table: _every(table.of(MEASURED), table.thresholds),
        lambda n, _: _every_chance(MEASURED, SHAPE_THRESHOLDS, n),
        lambda category, threshold: _quantified("every", f"{noun(category)} {_measured(OF_SHAPE, threshold)}"),
        rarest=ROUGH,
    ),
    "pattern": Template(
        0.07,
        (GROUPS, PATTERN_NAMES),
        lambda table: np.transpose([condition.test(table.groups) for condition in PATTERNS.values()]),
        lambda n, _: _group_chance(PATTERN_NAMES, n),
        lambda category, pattern: _not(f"the {_many(category)} {PATTERNS[pattern].words}"),
    ),
    "group-measure": Template(
        0.06,
        (GROUPS, GROUP_THRESHOLDS),
        lambda table: _threshold_truths(OF_GROUP, table.groups),
        lambda n, _: np.outer(_any_of(GROUPS.chances, n), GROUP_THRESHOLDS.chances),
        lambda category, threshold: _not(f"the {_many(category)} {_measured(OF_GROUP, threshold)}"),
        rarest=ROUGH,
    ),
    "denser": Template(
        0.01,
        (BASICS, BASICS),
        _denser,
        lambda n, _: np.outer(*[1 - _binomial(BASICS.chances, n, (0, 1)).sum(0)] * 2) / 2,
        lambda a, b: _not(f"the {_many(a)} lie closer together than the {_many(b)}"),
        Aspect.PLACE,
        lambda: _distinct(BASICS),
    ),
    "just": Template(
        0.02,
        (EQUATED, EQUATED),
        _equivalent,
        lambda n, _: _equivalent_chance(n),
        lambda a, b: _not(f"a shape {predicate(a)} just when it {predicate(b)}"),
        weights=lambda: np.triu(EQUATED.aspects[:, None] & EQUATED.aspects == 0),
        rarest=0.5,
    ),
    "mirrored": Template(
        0.007,
        (),
        lambda table: ramp(table.asymmetry, 0.1, 0.06),
        lambda n, _: 0.35 if n < 2 else 0.05,
        lambda: ("the picture has an axis of symmetry", "the picture has no axis of symmetry"),
        Aspect.OUTLINE | Aspect.PLACE | Aspect.POSE,
    ),
    "clusters": Template(
        0.005,
        (CLUSTERS,),
        lambda table: CLUSTERS.chances == table.clusters,
        lambda n, _: np.where(CLUSTERS.chances == n, 0.9, 0.3 / CLUSTERS.chances),
        lambda n: _not(f"the shapes fall into {n} groups"),
    ),
}


@lru_cache(1024)
def chances(form: str, shapes: int, outlines: int) -> Array:
    """The grid of the statements' chances, and that of their denials'."""
    chance = np.broadcast_to(TEMPLATES[form].chance(shapes, outlines), TEMPLATES[form].shape)
    return np.array([np.maximum(chance, TEMPLATES[form].rarest), np.maximum(1 - chance, RAREST_DENIAL)])
