"""eggp's multi-view symbolic regression (de França and Kronberger, 2025)."""

from __future__ import annotations

import re

import numpy as np
from eggp import EGGP

from upsynth_baselines.tasks import Curves, Formula

SYMBOLS = "add,sub,mul,div,power,exp,log,sqrt,tanh"
PARAMETERS = "abcd"
GENERATIONS = 10_000
"""More than the time allows, so that the time limit ends the search."""


def formulas(task: Curves) -> list[Formula]:
    """Returns the formulas on eggp's Pareto front of size and error.

    Its fitted parameters serve only as starting points, because in version 2.2.2 they do not fit the second group.
    """
    search = EGGP(gen=GENERATIONS, nonterminals=SYMBOLS, nParams=len(PARAMETERS), max_time=max(1, int(task.seconds)))
    search.fit_mvsr([np.array(xs)[:, None] for xs, _ in task.groups], [np.array(ys) for _, ys in task.groups])
    front = []
    for text, rows in search.results.groupby("Numpy"):
        expression = text.replace("x[:, 0]", "x").replace("np.", "")
        named = re.sub(r"t\[(\d)\]", lambda index: PARAMETERS[int(index[1])], expression)
        starts = [dict(zip(PARAMETERS, map(float, theta.split(";")), strict=False)) for theta in rows["theta"] if theta]
        front.append(Formula(named, starts))
    return front
