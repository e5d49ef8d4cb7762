"""A bound for stepwise sketches: let each observation choose a program of its own, and pay a share of its bits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from upsynth._engines.compiling.problem import UnsupportedError
from upsynth._engines.stepwise.step_costs import Floats, Step, StepCosts
from upsynth._engines.stepwise.step_graph import Edge, Track, Tracks
from upsynth._engines.tracker import Tracker

CELLS_EACH, CELLS_IN_ALL = 50_000, 4_000_000
"""An observation's rows are stacked up to these sizes, since a call of NumPy's costs more than a short row does."""


@frozen(eq=False)
class Level:
    """One step: for each state, by number, the edges worth taking. An edge's `after` numbers the next level's state."""

    step: Step
    edges: Sequence[Sequence[Edge]]


class Relaxation:
    """The graph's levels, and for each observation and input the fewest bits that any program could give it."""

    def __init__(self, tracker: Tracker, tracks: Tracks, step_costs: Sequence[StepCosts]) -> None:
        self._tracker, self._step_costs = tracker, step_costs
        self.bounds: list[Floats] = [own.base() for own in step_costs]
        """Not yet multiplied by the observations' weights."""
        self.levels = [level for track in tracks.each for level in self._unfold(track)]

    def _unfold(self, track: Track) -> list[Level]:
        if track.steps and not track.starts:
            raise UnsupportedError
        levels, states = [], track.starts
        for step in track.steps:
            outgoing = [list(track.edges(state)) for state in states if self._in_time()]
            best, worst = self._add(step, outgoing)
            numbers: dict[Any, int] = {}
            kept = []
            for edges in outgoing:
                if step is track.steps[-1]:
                    edges = [edge._replace(after=None) for edge in edges]
                useful = _undominated(edges, best, worst)
                kept.append([edge._replace(after=numbers.setdefault(edge.after, len(numbers))) for edge in useful])
            levels.append(Level(step, kept))
            states = list(numbers)
        return levels

    def _add(self, step: Step, outgoing: Sequence[Sequence[Edge]]) -> tuple[dict[Any, float], dict[Any, float]]:
        """Adds a step to the bounds. Returns the least and the most that each emitted value can cost the data."""
        prices: dict[Any, float] = {}
        for edge in (edge for edges in outgoing for edge in edges):
            prices[edge.emitted] = min(edge.bits, prices.get(edge.emitted, math.inf))
        rows = [own.rows(step) for own in self._step_costs]
        emitted, best, worst = list(prices), np.zeros(len(prices)), np.zeros(len(prices))
        shares = np.array(list(prices.values())) / sum(self._tracker.weights)
        least = [np.full(own.size, math.inf) for own in self._step_costs]
        stride = max(1, min(CELLS_EACH // max(map(len, least)), CELLS_IN_ALL // sum(map(len, least))))
        for part in (slice(start, start + stride) for start in range(0, len(emitted), stride)):
            self._in_time()
            blocks = []
            for own, row, weight in zip(self._step_costs, rows, self._tracker.weights, strict=True):
                block = np.empty((len(emitted[part]), *own.shape))
                for i, (value, so_far) in enumerate(zip(emitted[part], best[part].tolist(), strict=True)):
                    block[i] = so_far if so_far == math.inf else row(value)
                blocks.append(block := block.reshape(len(block), -1))
                best[part] += weight * block.min(1)
                worst[part] += weight * block.max(1)
            share = np.where(best[part] < math.inf, shares[part], math.inf)[:, None]
            for own_least, block in zip(least, blocks, strict=True):
                np.minimum(own_least, (block + share).min(0), out=own_least)
        self.bounds = [a + b for a, b in zip(self.bounds, least, strict=True)]
        return dict(zip(emitted, best.tolist(), strict=True)), dict(zip(emitted, worst.tolist(), strict=True))

    def _in_time(self) -> bool:
        if not self._tracker.seconds:
            raise TimeoutError
        return True


def _undominated(edges: Sequence[Edge], best: dict[Any, float], worst: dict[Any, float]) -> list[Edge]:
    """An edge is never needed if its best case is no better than the worst case of another to the same state."""
    safest: dict[Any, tuple[float, Edge | None]] = {}
    for edge in edges:
        if (bits := edge.bits + worst[edge.emitted]) < safest.setdefault(edge.after, (math.inf, None))[0]:
            safest[edge.after] = bits, edge
    return [e for e in edges if e.bits + best[e.emitted] < safest[e.after][0] or e is safest[e.after][1]]
