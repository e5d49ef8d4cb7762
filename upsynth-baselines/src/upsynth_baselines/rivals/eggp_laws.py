"""eggp's multi-view symbolic regression (de França and Kronberger, 2025)."""

from __future__ import annotations

import re

import numpy as np
from eggp import EGGP

from upsynth_baselines.tasks import Curves, Formula

SYMBOLS = "add,sub,mul,div,power,exp,log,sqrt,tanh"
NAMES = "abcd"
GENERATIONS = 10_000
"""More than the time allows."""


def formulas(task: Curves) -> list[Formula]:
    """Its Pareto front. Its parameters only serve as starts: in version 2.2.2 they did not fit the second group."""
    search = EGGP(gen=GENERATIONS, nonterminals=SYMBOLS, nParams=len(NAMES), max_time=max(1, int(task.seconds)))
    search.fit_mvsr([np.array(xs)[:, None] for xs, _ in task.groups], [np.array(ys) for _, ys in task.groups])
    found = []
    for text, rows in search.results.groupby("Numpy"):
        named = re.sub(
            r"t\[(\d)\]", lambda place: NAMES[int(place[1])], text.replace("x[:, 0]", "x").replace("np.", "")
        )
        starts = [dict(zip(NAMES, map(float, theta.split(";")), strict=False)) for theta in rows["theta"] if theta]
        found.append(Formula(named, starts))
    return found
