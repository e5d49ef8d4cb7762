"""Ruin and recreate (Schrimpf and others, 2000): large neighbourhood search with simulated annealing."""

from __future__ import annotations

import math
from collections.abc import Callable
from random import Random
from typing import TypeVar

State = TypeVar("State")


def ruin_and_recreate(
    start: State,
    move: Callable[[State], State | None],
    cost: Callable[[State], float],
    progress: Callable[[], float],
    rng: Random,
    *,
    temperature: float = 0.0,
    patience: float = math.inf,
    restore: Callable[[State], None] = lambda state: None,
) -> State:
    """Returns the cheapest state that repeated moves reach from `start`.

    `move` removes a part of a state and grows it back. It returns the new state, or None if it changed nothing.
    `progress` returns the share of the allowed work that is done. The search ends when that reaches 1, or when
    `patience` moves in a row have found no state that is the cheapest so far.

    A move that adds `d` to the cost is accepted with probability exp(-d / t), where t falls from `temperature` to 0 as
    the work is done.

    If `move` changes a structure in place, a state is a snapshot of it. `restore` is then called to return the
    structure to a state: the previous one after a move is rejected, and the cheapest one at the end.
    """
    current = best = start
    current_cost = best_cost = cost(start)
    moves_without_gain = 0
    while moves_without_gain < patience and (done := progress()) < 1:
        moves_without_gain += 1
        candidate = move(current)
        if candidate is None:
            continue
        candidate_cost = cost(candidate)
        tolerated_loss = -temperature * (1 - done) * math.log(1 - rng.random())
        if candidate_cost > current_cost + tolerated_loss:
            restore(current)
            continue
        current, current_cost = candidate, candidate_cost
        if current_cost < best_cost:
            best, best_cost = current, current_cost
            moves_without_gain = 0
    restore(best)
    return best
