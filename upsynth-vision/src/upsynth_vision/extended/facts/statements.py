"""The forms of statement. Each is a grid with an axis for each of its blanks, so that NumPy judges all at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from upsynth_vision.extended.facts.axes import (
    BASICS,
    CLUSTERS,
    COUNTED,
    COUNTS,
    FEW,
    FORMATIONS,
    GROUP_MARKS,
    GROUPS,
    LINKS,
    PARTIES,
    PREDICATES,
    RIVALS,
    SHAPE_MARKS,
    SORTS,
    TOPICS,
    TRAITS,
    Axis,
    SortAxis,
)
from upsynth_vision.extended.facts.measures import OF_GROUP, OF_SHAPE, PATTERNS, RELATIONS, Groups, Measure
from upsynth_vision.extended.facts.sorts import (
    ANY,
    PROPERTIES,
    Aspect,
    Sort,
    noun,
    one,
    predicate,
)
from upsynth_vision.extended.facts.view import View, over
from upsynth_vision.layout import Array
from upsynth_vision.scene import Scene

RAREST = 2.0**-8
"""The least chance of any statement. So two save less than a picture's first shape costs."""
RAREST_DENIAL = 0.35
"""A picture lacks countless things, often for one reason, so no lack counts as much of a coincidence."""
ROUGH = 0.25
"""The least chance of a statement about a measure, whose true spread among pictures is not known."""
OBVIOUS = 0.05
"""The prior weight of what the sorts all but say already, as that a triangle has more corners than a circle."""


class Statement(NamedTuple):
    """A form with its blanks filled in. If `denied`, it says the opposite."""

    form: str
    blanks: tuple[Any, ...]
    denied: bool = False


class Facts(View):
    """One scene, and how far each statement holds of it, from 0 to 1."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._truths: dict[str, Array] = {}

    def truths(self, form: str) -> Array:
        if form not in self._truths:
            self._truths[form] = np.asarray(FORMS[form].truth(self), np.float32).reshape(FORMS[form].shape)
        return self._truths[form]

    def truth(self, statement: Statement) -> float:
        truth = float(self.truths(statement.form)[FORMS[statement.form].place(statement.blanks)])
        return 1 - truth if statement.denied else truth

    def of(self, sorts: SortAxis) -> Array:
        """How far each shape is of each sort."""
        return np.asarray(self._properties[sorts.rows].min(0))

    @cached_property
    def _properties(self) -> Array:
        return np.array([*(each.test(self) for each in PROPERTIES.values()), np.ones(self.count)], float)

    @cached_property
    def marks(self) -> Array:
        """How far each shape is over, and then under, each mark."""
        return _sides(OF_SHAPE, self).T

    @cached_property
    def groups(self) -> Groups:
        return Groups(self, self.of(GROUPS) > 0.5)

    @cached_property
    def relations(self) -> Array:
        return np.array([each.test(self) * self.others for each in RELATIONS.values()], float)


def _sides(table: Mapping[str, Measure], of: Any) -> Array:
    leads = np.concatenate([each.leads(of) for each in table.values()], axis=-1)
    return over(np.concatenate([leads, -leads], axis=-1), -0.5, 0.5)


def _some(degrees: Array) -> Array:
    return np.asarray(degrees.max(-1, initial=0))


def _every(subjects: Array, predicates: Array) -> Array:
    """There is a subject, and none lacks the predicate."""
    return np.asarray(np.minimum(_some(subjects)[:, None], 1 - _some(np.minimum(subjects[:, None], 1 - predicates))))


def _exactly(f: Facts) -> Array:
    return over(np.abs(f.of(COUNTED).sum(1) - FEW.chances[:, None]), 0.8, 0.2)


def _more(f: Facts) -> Array:
    counts = f.of(RIVALS).sum(1)
    return over(counts[:, None] - counts, 0.2, 0.8)


def _related(f: Facts, relations: Array) -> Array:
    """How far some pair of each two sorts is in each relation."""
    members = f.of(PARTIES)
    return over(members @ relations @ members.T, 0.1, 0.9)


def _all_related(f: Facts) -> Array:
    return np.asarray(_related(f, f.others[None] * 1.0) * (1 - _related(f, f.others - f.relations)))


def _just(f: Facts) -> Array:
    members = f.of(TRAITS)
    return np.asarray(1 - _some(np.abs(members[:, None] - members)))


def _denser(f: Facts) -> Array:
    spacing = np.log(Groups(f, f.of(BASICS) > 0.5).spacing + 1)
    return over(spacing - spacing[:, None], 0, 0.25)


def _any_of(chance: Any, tries: Any) -> Any:
    return 1 - (1 - chance) ** tries


def _every_chance(subjects: Axis, predicates: Axis, n: int) -> Array:
    p = subjects.chances[:, None]
    return np.asarray((1 - p * (1 - predicates.chances)) ** _apart(n) - (1 - p) ** _apart(n))


def _binomial(chances: Array, n: int, counts: Sequence[int]) -> Array:
    return np.array([math.comb(n, k) * chances**k * (1 - chances) ** max(0, n - k) for k in counts])


def _more_chance(n: int) -> Array:
    exactly = _binomial(RIVALS.chances, n, range(n + 1))
    return np.asarray(exactly[1:].T @ exactly.cumsum(0)[:-1])


def _all_related_chance(n: int) -> Array:
    pairs = np.outer(PARTIES.chances, PARTIES.chances)
    present = _any_of(pairs, n * (n - 1))
    # The pairs share their shapes, so they count as fewer independent tries than there are.
    return np.asarray(present * _relation_chances() ** np.sqrt(np.maximum(1, pairs * n * (n - 1))))


def _group_chance(options: Axis, n: int) -> Array:
    """Shapes of one sort tend to come together, so a group is likelier than separate draws would make it."""
    present = np.sqrt(np.maximum(0, 1 - _binomial(GROUPS.chances, n, (0, 1)).sum(0)))
    return np.asarray(present[:, None] * options.chances ** np.where(_fresh(options, GROUPS).T, 1, 0.4))


def _just_chance(n: int) -> Array:
    p = TRAITS.chances
    return np.asarray((np.outer(p, p) + np.outer(1 - p, 1 - p)) ** _apart(n))


@frozen(eq=False, slots=False)
class Form:
    """`share` is its part of the prior, which `favour` may tilt between the fillings of its blanks.

    `truth` gives the grid for a picture. `chance` gives it for any picture with so many shapes, and so many outlines.
    `words` gives the statement and its denial, from the blanks. The statement is at least as likely as `rarest`.
    """

    share: float
    axes: tuple[Axis, ...]
    truth: Callable[[Facts], Any]
    chance: Callable[[int, int], Any]
    words: Callable[..., Sequence[str]]
    aspect: int = 0
    favour: Callable[[], Any] = lambda: 1
    rarest: float = RAREST

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis.options) for axis in self.axes)

    def place(self, blanks: tuple[Any, ...]) -> tuple[int, ...]:
        return tuple(axis.index[blank] for axis, blank in zip(self.axes, blanks, strict=True))

    @cached_property
    def bits(self) -> Array:
        weights = reduce(np.multiply.outer, (axis.weights for axis in self.axes), np.ones(())) * self.favour()
        return np.asarray(-np.log2(weights / weights.sum() * self.share + 1e-30))

    @cached_property
    def aspects(self) -> Array:
        return np.asarray(reduce(np.bitwise_or.outer, (axis.aspects for axis in self.axes), np.array(self.aspect)))


def _tries(sorts: Axis, n: int, outlines: int) -> Array:
    """Copies have one outline between them, so it is no further coincidence that each is a triangle."""
    return np.asarray(_apart(np.where(sorts.aspects == Aspect.OUTLINE, outlines, n)))


def _apart(count: Any) -> Any:
    """A picture's shapes tend to be alike, so each after the first counts as half a new try."""
    return (count + 1) / 2


def _fresh(options: Axis, *sorts: Axis) -> Array:
    """Whether an option is about another aspect than the sorts that it is said of."""
    about = reduce(np.bitwise_or.outer, (each.aspects for each in sorts))
    return np.asarray(np.bitwise_and.outer(options.aspects, about) == 0)


def _relation_chances() -> Array:
    return np.asarray(LINKS.chances[:, None, None] ** np.where(_fresh(LINKS, PARTIES, PARTIES), 1, 0.2))


def _relation_favour(contrast: float) -> Array:
    obvious = ~_fresh(LINKS, PARTIES, PARTIES) & (LINKS.chances < 0.5)[:, None, None]
    return np.asarray(PARTIES.contrasts**contrast * np.where(obvious, OBVIOUS, 1))


def _not(said: str) -> tuple[str, str]:
    return said, f"it is not so that {said}"


def _quantified(word: str, said: str) -> tuple[str, str]:
    return f"{word} {said}", f"{'not every' if word == 'every' else 'no'} {said}"


def _measured(table: Mapping[str, Measure], option: tuple[str, str, float]) -> str:
    return table[option[0]].words.format(f"{option[1]} {option[2]:g}")


def _counted(number: int, sort: Sort = ANY) -> tuple[str, str]:
    if not number:
        return "there is no shape", "there is a shape"
    verb, things = "is" if number == 1 else "are", noun(sort, plural=number > 1)
    return f"there {verb} exactly {number} {things}", f"there {verb} not exactly {number} {things}"


def _many(sort: Sort) -> str:
    return noun(sort, plural=True)


def _distinct(sorts: SortAxis) -> Array:
    return sorts.contrasts * (1 - np.eye(len(sorts.options)))


FORMS = {
    "every": Form(
        0.17,
        (SORTS,),
        lambda f: (1 - _some(1 - f.of(SORTS))) * (f.count > 0),
        lambda n, outlines: SORTS.chances ** _tries(SORTS, n, outlines),
        lambda sort: _quantified("every", f"shape {predicate(sort)}"),
    ),
    "some": Form(
        0.16,
        (SORTS,),
        lambda f: _some(f.of(SORTS)),
        lambda n, outlines: _any_of(SORTS.chances, _tries(SORTS, n, outlines)),
        lambda sort: _quantified("some", f"shape {predicate(sort)}"),
    ),
    "each": Form(
        0.05,
        (BASICS, PREDICATES),
        lambda f: _every(f.of(BASICS), f.of(PREDICATES)),
        lambda n, _: _every_chance(BASICS, PREDICATES, n),
        lambda subject, sort: _quantified("every", f"{noun(subject)} {predicate(sort)}"),
        favour=lambda: BASICS.aspects[:, None] & PREDICATES.aspects == 0,
    ),
    "count": Form(
        0.04,
        (COUNTS,),
        lambda f: COUNTS.chances == f.count,
        lambda n, _: COUNTS.weights / COUNTS.weights.sum(),
        _counted,
    ),
    "at-least": Form(
        0.015,
        (COUNTS,),
        lambda f: f.count > COUNTS.chances + 1,
        lambda n, _: 0.8 ** (COUNTS.chances + 1),
        lambda n: (f"there are {n + 2} shapes or more", f"there are fewer than {n + 2} shapes"),
    ),
    "even": Form(
        0.003,
        (),
        lambda f: f.count % 2 == 0,
        lambda n, _: 0.5,
        lambda: ("the number of shapes is even", "the number of shapes is odd"),
        Aspect.COUNT,
    ),
    "exactly": Form(
        0.04,
        (FEW, COUNTED),
        _exactly,
        lambda n, _: _binomial(COUNTED.chances, n, FEW.options),
        _counted,
        rarest=2.0**-2.5,
    ),
    "more": Form(
        0.06,
        (RIVALS, RIVALS),
        _more,
        lambda n, _: _more_chance(n),
        lambda a, b: [f"there are {no}more {_many(a)} than {_many(b)}" for no in ("", "no ")],
        favour=lambda: _distinct(RIVALS),
    ),
    "related": Form(
        0.06,
        (LINKS, PARTIES, PARTIES),
        lambda f: _related(f, f.relations),
        lambda n, outlines: _any_of(
            _relation_chances() * np.outer(PARTIES.chances, PARTIES.chances),
            np.maximum(0, 2 * _tries(LINKS, n, outlines) - 2)[:, None, None],
        ),
        lambda how, a, b: _quantified("some", f"{noun(a)} is {RELATIONS[how].words} {one(b) if a != b else 'another'}"),
        favour=lambda: _relation_favour(0.5),
        rarest=2.0**-6,
    ),
    "all-related": Form(
        0.06,
        (LINKS, PARTIES, PARTIES),
        _all_related,
        lambda n, _: _all_related_chance(n),
        lambda how, a, b: _quantified(
            "every", f"{noun(a)} is {RELATIONS[how].words} every {'other ' * (a == b or not b)}{noun(b)}"
        ),
        favour=lambda: _relation_favour(1),
        rarest=2.0**-7,
    ),
    "some-measure": Form(
        0.07,
        (TOPICS, SHAPE_MARKS),
        lambda f: _some(np.minimum(f.of(TOPICS)[:, None], f.marks)),
        lambda n, _: _any_of(np.outer(TOPICS.chances, SHAPE_MARKS.chances), n),
        lambda sort, mark: _quantified("some", f"{noun(sort)} {_measured(OF_SHAPE, mark)}"),
        rarest=ROUGH,
    ),
    "every-measure": Form(
        0.07,
        (TOPICS, SHAPE_MARKS),
        lambda f: _every(f.of(TOPICS), f.marks),
        lambda n, _: _every_chance(TOPICS, SHAPE_MARKS, n),
        lambda sort, mark: _quantified("every", f"{noun(sort)} {_measured(OF_SHAPE, mark)}"),
        rarest=ROUGH,
    ),
    "pattern": Form(
        0.08,
        (GROUPS, FORMATIONS),
        lambda f: np.transpose([each.test(f.groups) for each in PATTERNS.values()]),
        lambda n, _: _group_chance(FORMATIONS, n),
        lambda sort, pattern: _not(f"the {_many(sort)} {PATTERNS[pattern].words}"),
    ),
    "group-measure": Form(
        0.08,
        (GROUPS, GROUP_MARKS),
        lambda f: _sides(OF_GROUP, f.groups),
        lambda n, _: np.outer(_any_of(GROUPS.chances, n), GROUP_MARKS.chances),
        lambda sort, mark: _not(f"the {_many(sort)} {_measured(OF_GROUP, mark)}"),
        rarest=ROUGH,
    ),
    "denser": Form(
        0.01,
        (BASICS, BASICS),
        _denser,
        lambda n, _: np.outer(*[1 - _binomial(BASICS.chances, n, (0, 1)).sum(0)] * 2) / 2,
        lambda a, b: _not(f"the {_many(a)} lie closer together than the {_many(b)}"),
        Aspect.PLACE,
        lambda: _distinct(BASICS),
    ),
    "just": Form(
        0.02,
        (TRAITS, TRAITS),
        _just,
        lambda n, _: _just_chance(n),
        lambda a, b: _not(f"a shape {predicate(a)} just when it {predicate(b)}"),
        favour=lambda: np.triu(TRAITS.aspects[:, None] & TRAITS.aspects == 0),
        rarest=0.5,
    ),
    "mirrored": Form(
        0.007,
        (),
        lambda f: over(f.asymmetry, 0.1, 0.06),
        lambda n, _: 0.35 if n < 2 else 0.05,
        lambda: ("the picture has an axis of symmetry", "the picture has no axis of symmetry"),
        Aspect.OUTLINE | Aspect.PLACE | Aspect.POSE,
    ),
    "clusters": Form(
        0.005,
        (CLUSTERS,),
        lambda f: CLUSTERS.chances == f.clusters,
        lambda n, _: np.where(CLUSTERS.chances == n, 0.9, 0.3 / CLUSTERS.chances),
        lambda n: _not(f"the shapes fall into {n} groups"),
    ),
}


@lru_cache(1024)
def chances(form: str, shapes: int, outlines: int) -> Array:
    """The grid of the statements' chances, and that of their denials'."""
    chance = np.broadcast_to(FORMS[form].chance(shapes, outlines), FORMS[form].shape)
    return np.array([np.maximum(chance, FORMS[form].rarest), np.maximum(1 - chance, RAREST_DENIAL)])


def words(statement: Statement) -> str:
    return FORMS[statement.form].words(*statement.blanks)[statement.denied]
