"""What a statement costs to say and what it saves, and a search for the statements that compress some pictures best.

The search scores every statement at once, in arrays of three axes: the level (shapes or figures), whether it is denied,
and its position among all the templates' grids.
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
LOOKS = Aspect.OUTLINE | Aspect.FILL | Aspect.POSE | Aspect.COLOUR | Aspect.TEXTURE
"""What a program with named shapes says nothing about, and so leaves to statements."""


def price(statement: Proposition) -> float:
    return statement.bits - math.log2(DENIED if statement.denied else 1 - DENIED)


def saving(scene: Scene, statement: Proposition) -> float:
    """Returns the bits that the statement saves on a picture. They are negative if it fails."""
    is_news = scene.shapes or statement.aspects & Aspect.COUNT  # Of a blank picture, only the count is.
    return float(_expected_saving(statement.truth(scene), _gain(statement.chance(scene)) if is_news else 0))


def _gain(chance: Any) -> Any:
    """Returns the bits saved when a statement holds that had this chance of holding anyway."""
    return np.log2((1 - EXCEPTION) / chance + EXCEPTION)


def _expected_saving(truth: Any, gain: Any) -> Any:
    return truth * gain + (1 - truth) * math.log2(EXCEPTION)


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
    """Returns the statements, alone or two about different aspects, that shorten the pictures' description most.

    The best is always among them, as are the best that speak only of looks, and those that do not speak of fill.
    """
    singles = sorted([*_best_of_templates(scenes), *_best_prototypes(scenes)], key=lambda scored: -scored.worth)
    pairs = [
        _Scored(a.statements + b.statements, a.aspects | b.aspects, a.worth + b.worth)
        for a, b in combinations(singles, 2)
        if not a.aspects & b.aspects
    ]
    ranked = sorted(singles + pairs, key=lambda scored: -scored.worth)
    kept = []
    for allowed in (~Aspect(0), LOOKS, LOOKS & ~Aspect.FILL, ~Aspect.FILL):
        kept += [scored.statements for scored in ranked if not scored.aspects & ~int(allowed)][
            : STATEMENT_TUNING.runners_up
        ]
    return tuple(dict.fromkeys(kept))


def _best_of_templates(scenes: Sequence[Scene]) -> list[_Scored]:
    """Returns the best statement about each set of aspects, and the few best of all."""
    worth = log_priors(scenes) + np.log2([[1 - DENIED], [DENIED]], dtype=np.float32)
    for level_worth, of_figures in zip(worth, levels(scenes), strict=True):
        for scene in scenes:
            table, truth = truth_table(scene, of_figures), all_truths(scene, of_figures)
            gains = _all_gains(table.count, table.distinct) if table.count else (0, 0)
            level_worth[0] += _expected_saving(truth, gains[0])
            level_worth[1] += _expected_saving(1 - truth, gains[1])
    aspects = np.broadcast_to(_all_aspects(), worth.shape).ravel()
    worth = worth.ravel()
    useful = np.flatnonzero((worth > 0) & (aspects & Aspect.COUNT == 0))
    useful = useful[np.argsort(-worth[useful], kind="stable")]
    leaders = useful[np.unique(aspects[useful], return_index=True)[1]]
    chosen = dict.fromkeys([*useful[: STATEMENT_TUNING.runners_up].tolist(), *leaders.tolist()])
    return [_Scored((statement_at(i),), int(aspects[i]), float(worth[i])) for i in chosen]


def _best_prototypes(scenes: Sequence[Scene]) -> list[_Scored]:
    """Returns the best prototype in any orientation, and the best in a fixed one, if they are worth their price."""
    candidates = [
        prototype
        for _, prototype in prototypes(scenes[:1])
        if not prototype.plain
        and sum(saving(scene, prototype) for scene in scenes[: STATEMENT_TUNING.screening_examples]) > 0
    ]

    def scored(prototype: Prototype) -> _Scored:
        worth = sum(saving(scene, prototype) for scene in scenes) - price(prototype)
        return _Scored((prototype,), prototype.aspects, worth)

    ranked = sorted(map(scored, candidates), key=lambda found: found.worth)
    return list({found.aspects: found for found in ranked if found.worth > 0}.values())
