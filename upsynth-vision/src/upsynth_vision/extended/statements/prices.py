"""The bits that a statement costs and saves, and an exhaustive search for those that compress some pictures best.

A statement, such as "every shape is a triangle", has a *price* to write in a program. On each picture where it holds,
it saves -log2 of its *chance* of holding by accident. Its *aspects* are flags for what it is about, and two statements
may be combined if they share none. It is either a filled template or a *prototype*, which says that the picture has a
given figure.

All filled templates are scored at once, in arrays of three axes: the *level* (said of shapes, or of the figures that
they group into), whether the statement is denied, and its position in the concatenation of the templates' flattened
grids.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from upsynth_vision.extended.statements.properties import Aspect
from upsynth_vision.extended.statements.prototypes import Prototype, prototypes
from upsynth_vision.extended.statements.statement import LEVEL_SHARES, Proposition, Statement, truth_table
from upsynth_vision.extended.statements.templates import TEMPLATES, chances
from upsynth_vision.extended.statements.tuning import STATEMENT_TUNING
from upsynth_vision.layout import Array
from upsynth_vision.scene import Scene

EXCEPTION = 2.0**-7
"""The probability that a constraint or a statement fails in a picture."""
DENIED = 0.2
"""The prior probability that a statement is a denial."""
APPEARANCE = Aspect.OUTLINE | Aspect.FILL | Aspect.POSE | Aspect.COLOUR | Aspect.TEXTURE
"""What a program with named shapes says nothing about, and so leaves to statements."""


def price(statement: Proposition) -> float:
    return statement.bits - math.log2(DENIED if statement.denied else 1 - DENIED)


def saving(scene: Scene, statement: Proposition) -> float:
    """Returns the bits that the statement saves on a picture. They are negative if it fails."""
    can_save = scene.shapes or statement.aspects & Aspect.COUNT  # A blank picture costs only the bits of its count.
    return float(_expected_saving(statement.truth(scene), _gain(statement.chance(scene)) if can_save else 0))


def _gain(chance: Any) -> Any:
    """Returns the bits saved when a statement holds that had this chance of holding anyway."""
    return np.log2((1 - EXCEPTION) / chance + EXCEPTION)


def _expected_saving(truth: Any, gain: Any) -> Any:
    """Returns the saving of a statement whose truth is a degree from 0 to 1."""
    if_false = math.log2(EXCEPTION)
    return if_false + truth * (gain - if_false)


def _flattened(grids: Iterable[Array]) -> Array:
    return np.concatenate([np.ravel(grid) for grid in grids])


@cache
def all_prices() -> Array:
    """Returns the bits of choosing each position among the templates' grids."""
    return _flattened(template.bits for template in TEMPLATES.values()).astype(np.float32)


@cache
def _all_aspects() -> Array:
    return _flattened(template.aspects for template in TEMPLATES.values())


def all_truths(scene: Scene, of_figures: bool = False) -> Array:
    return _flattened(map(truth_table(scene, of_figures).truths, TEMPLATES))


@lru_cache(64)
def _all_gains(shapes: int, outlines: int) -> Array:
    """Returns the gain of every statement and of its denial, in a picture with so many shapes and distinct outlines."""
    grids = [chances(name, shapes, outlines).reshape(2, -1) for name in TEMPLATES]
    return np.asarray(_gain(np.concatenate(grids, axis=1, dtype=np.float32)))


def levels(scenes: Sequence[Scene]) -> tuple[bool, ...]:
    """Returns the values of `of_figures` that are worth trying: figures matter only where they differ from shapes."""
    return (False, True) if any(scene.figures for scene in scenes) else (False,)


def log_priors(scenes: Sequence[Scene]) -> Array:
    """Returns log2 of the prior of each statement worth trying, apart from whether it is denied."""
    level_shares = np.array([[[LEVEL_SHARES[level]]] * 2 for level in levels(scenes)], np.float32)
    return np.asarray(np.log2(level_shares) - all_prices())


def statement_at(number: int) -> Statement:
    """Returns the statement at a position in one of the three-axis arrays, once that is flattened."""
    of_figures, denied, position = map(int, np.unravel_index(number, (2, 2, len(all_prices()))))
    for name, template in TEMPLATES.items():
        if position < template.bits.size:
            options = zip(template.slots, np.unravel_index(position, template.shape), strict=True)
            return Statement(name, tuple(slot.options[i] for slot, i in options), bool(denied), bool(of_figures))
        position -= template.bits.size
    raise IndexError(number)


class _Scored(NamedTuple):
    """One statement or two, and the bits that they save on all the pictures, less their price."""

    statements: tuple[Proposition, ...]
    aspects: int
    worth: float


def best_statements(scenes: Sequence[Scene]) -> tuple[tuple[Proposition, ...], ...]:
    """Returns the statements, alone or in twos, that shorten the pictures' description most.

    A program's named shapes, or its style, may rule out some aspects. The best for each such case are included.
    """
    singles = sorted([*_best_of_templates(scenes), *_best_prototypes(scenes)], key=lambda scored: -scored.worth)
    pairs = [
        _Scored(a.statements + b.statements, a.aspects | b.aspects, a.worth + b.worth)
        for a, b in combinations(singles, 2)
        if not a.aspects & b.aspects
    ]
    ranked = sorted(singles + pairs, key=lambda scored: -scored.worth)
    kept = []
    for allowed in (~Aspect(0), APPEARANCE, APPEARANCE & ~Aspect.FILL, ~Aspect.FILL):
        eligible = [scored.statements for scored in ranked if not scored.aspects & ~int(allowed)]
        kept += eligible[: STATEMENT_TUNING.runners_up]
    return tuple(dict.fromkeys(kept))


def _best_of_templates(scenes: Sequence[Scene]) -> list[_Scored]:
    """Returns the few best filled templates of all, and the best about each set of aspects."""
    worth = log_priors(scenes) + np.log2([[1 - DENIED], [DENIED]], dtype=np.float32)
    for (stated, denied), of_figures in zip(worth, levels(scenes), strict=True):
        for scene in scenes:
            table, truth = truth_table(scene, of_figures), all_truths(scene, of_figures)
            stated_gain, denied_gain = _all_gains(table.count, table.outline_count) if table.count else (0, 0)
            stated += _expected_saving(truth, stated_gain)
            denied += _expected_saving(1 - truth, denied_gain)
    aspects = np.broadcast_to(_all_aspects(), worth.shape).ravel()
    worth = worth.ravel()
    useful = np.flatnonzero((worth > 0) & (aspects & Aspect.COUNT == 0))  # A program has its own rule for the count.
    best_first = useful[np.argsort(-worth[useful], kind="stable")]
    _, first_of_each_aspect = np.unique(aspects[best_first], return_index=True)
    chosen = [*best_first[: STATEMENT_TUNING.runners_up].tolist(), *best_first[first_of_each_aspect].tolist()]
    return [_Scored((statement_at(i),), int(aspects[i]), float(worth[i])) for i in dict.fromkeys(chosen)]


def _best_prototypes(scenes: Sequence[Scene]) -> list[_Scored]:
    """Returns the best prototype in any orientation, and the best in a fixed one, if they are worth their price."""
    # A `plain` figure is of a named kind, such as a circle, and is left to the templates.
    candidates = [prototype for _, prototype in prototypes(scenes[:1]) if not prototype.plain]
    scored = [_Scored((prototype,), prototype.aspects, _prototype_worth(prototype, scenes)) for prototype in candidates]
    best_last = sorted(scored, key=lambda found: found.worth)
    return list({found.aspects: found for found in best_last if found.worth > 0}.values())


def _prototype_worth(prototype: Prototype, scenes: Sequence[Scene]) -> float:
    """Returns what a prototype saves, less its price. Matching is slow, so it returns 0 as soon as there is no hope."""
    saved, cost, most_per_scene = 0.0, price(prototype), _gain(prototype.chance(scenes[0]))
    for done, scene in enumerate(scenes):
        cannot_pay = saved + (len(scenes) - done) * most_per_scene <= cost
        if cannot_pay or (done == STATEMENT_TUNING.screening_examples and saved <= 0):
            return 0.0
        saved += saving(scene, prototype)
    return saved - cost
