"""What a statement costs to say and what it saves, and the statements that are worth saying of some pictures."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

import numpy as np

from upsynth_vision.extended.statements.properties import Aspect
from upsynth_vision.extended.statements.templates import TEMPLATES, Statement, Template, TruthTable, chances
from upsynth_vision.layout import Array
from upsynth_vision.scene import Scene

EXCEPTION = 2.0**-7
"""The chance that a constraint fails."""
DENIED = 0.2
"""The prior chance that a statement is a denial."""
LOOKS = Aspect.OUTLINE | Aspect.FILL | Aspect.POSE
"""What a program with named shapes says nothing about, and so leaves to statements."""
RUNNERS_UP = 3


@lru_cache(256)
def truth_table_of(scene: Scene) -> TruthTable:
    return TruthTable(scene)


def price(statement: Statement) -> float:
    form = TEMPLATES[statement.form]
    return float(form.bits[form.place(statement.blanks)]) - math.log2(DENIED if statement.denied else 1 - DENIED)


def aspects(statement: Statement) -> int:
    form = TEMPLATES[statement.form]
    return int(form.aspects[form.place(statement.blanks)])


def truth(scene: Scene, statement: Statement) -> float:
    return truth_table_of(scene).truth(statement)


def saving(scene: Scene, statement: Statement) -> float:
    """The bits that the statement saves on a picture. They are negative if it fails."""
    table, place = truth_table_of(scene), TEMPLATES[statement.form].place(statement.blanks)
    chance = chances(statement.form, table.count, table.distinct)[int(statement.denied), *place]
    # Of a blank picture, only the count is news.
    return float(
        _saved(table.truth(statement), _gain(chance) if table.count or aspects(statement) & Aspect.COUNT else 0)
    )


def _gain(chance: Any) -> Any:
    return np.log2((1 - EXCEPTION) / chance + EXCEPTION)


def _saved(truth: Any, gain: Any) -> Any:
    """Where the parse is unsure, the mean of what holding and failing give."""
    return truth * gain + (1 - truth) * math.log2(EXCEPTION)


def _joined(grid: Callable[[str, Template], Any]) -> Array:
    return np.concatenate([np.ravel(grid(name, form)) for name, form in TEMPLATES.items()])


@cache
def all_prices() -> Array:
    """This array and the next have an entry for each statement that is not a denial."""
    return _joined(lambda _, form: form.bits).astype(np.float32)


def all_truths(scene: Scene) -> Array:
    return _joined(lambda name, _: truth_table_of(scene).truths(name))


def statement_at(number: int) -> Statement:
    """The statements are numbered as in `all_prices`, and their denials follow."""
    denied, number = divmod(int(number), len(all_prices()))
    for name, form in TEMPLATES.items():
        if number < form.bits.size:
            places = np.unravel_index(number, form.shape)
            return Statement(name, tuple(a.options[i] for a, i in zip(form.slots, places, strict=True)), bool(denied))
        number -= form.bits.size
    raise IndexError(number)


@cache
def _all_aspects() -> Array:
    return np.tile(_joined(lambda _, form: form.aspects), 2)


@lru_cache(64)
def _all_gains(shapes: int, outlines: int) -> Array:
    grids = [chances(name, shapes, outlines).reshape(2, -1) for name in TEMPLATES]
    return np.asarray(_gain(np.concatenate(grids, axis=1, dtype=np.float32)))


def best_statements(scenes: Sequence[Scene]) -> tuple[tuple[Statement, ...], ...]:
    """The statements, alone or two about different aspects, that shorten the pictures' description most.

    The best is always among them, as are the best that speak only of looks, and only of outlines and poses.
    """
    worth = np.log2([[1 - DENIED], [DENIED]]).astype(np.float32) - all_prices()
    for scene in scenes:
        table, truth = truth_table_of(scene), all_truths(scene)
        gains = _all_gains(table.count, table.distinct) if table.count else (0, 0)
        worth[0] += _saved(truth, gains[0])
        worth[1] += _saved(1 - truth, gains[1])
    worth, about = worth.ravel(), _all_aspects()
    useful = np.flatnonzero((worth > 0) & (about & Aspect.COUNT == 0))
    useful = useful[np.argsort(-worth[useful], kind="stable")]
    leaders = useful[np.sort(np.unique(about[useful], return_index=True)[1])].tolist()
    groups: list[tuple[int, ...]] = [(i,) for i in dict.fromkeys([*leaders, *useful[:RUNNERS_UP].tolist()])]
    groups += [(a, b) for a, b in combinations(leaders, 2) if not about[a] & about[b]]
    groups.sort(key=lambda group: -sum(worth[i] for i in group))
    kept = [
        group
        for allowed in (~Aspect(0), LOOKS, LOOKS & ~Aspect.FILL, ~Aspect.FILL)
        for group in [candidate for candidate in groups if not any(about[i] & ~int(allowed) for i in candidate)][
            :RUNNERS_UP
        ]
    ]
    return tuple(tuple(statement_at(i) for i in group) for group in dict.fromkeys(kept))
