"""Scores a law for a family of curves by the Bayesian information criterion (BIC). Lower is better.

A law is a formula in `x` and parameters, such as `a * exp(-b * x)`. Each curve, called a group, has its own values of
the parameters, which are fitted by least squares from many starting points.
"""

from __future__ import annotations

import ast
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import leastsq

from upsynth_baselines.tasks import Formula, Group

FUNCTIONS = {name: getattr(np, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "abs", "reciprocal")}
OPERATORS = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power}
RANDOM_STARTS = 200
"""Random starting points for each group's parameters, besides the formula's own and the earlier groups' fits."""
REFINED_STARTS = 20
"""Least squares is run from this many of the best starting points."""
HUGE_RESIDUAL = 1e30
"""Stands in for a residual that is infinite or not a number."""


def bic(formula: Formula, groups: Sequence[Group]) -> float:
    """Returns the formula's BIC, with each group's parameters fitted by least squares.

    Every symbol of the formula counts as a free parameter, and so does every parameter of every group.
    """
    tree = ast.parse(formula.text, mode="eval").body
    nodes = list(ast.walk(tree))
    names = sorted({node.id for node in nodes if isinstance(node, ast.Name)} - {"x", *FUNCTIONS})
    known_starts = [[start.get(name, 1.0) for name in names] for start in formula.starts]
    random_starts = _random_starts(len(names))

    sum_of_squares = 0.0
    for xs, ys in groups:
        residuals = partial(_residuals, tree, names, np.array(xs), np.array(ys))
        group_squares, fitted = _least_squares(residuals, [*known_starts, *random_starts] if names else [[]])
        sum_of_squares += group_squares
        known_starts.append(fitted)

    points = sum(len(xs) for xs, _ in groups)
    symbols = sum(isinstance(node, ast.Name | ast.Constant | ast.BinOp | ast.UnaryOp) for node in nodes)
    return points * math.log(sum_of_squares / points) + (len(names) * len(groups) + symbols) * math.log(points)


def _random_starts(parameter_count: int) -> list[Any]:
    """Returns points whose coordinates are log-uniform in size from 0.001 to 1,000. A quarter are negative."""
    rng, shape = np.random.default_rng(0), (RANDOM_STARTS, parameter_count)
    return list(rng.choice([1, 1, 1, -1], shape) * 10 ** rng.uniform(-3, 3, shape))


def _residuals(tree: ast.expr, names: Sequence[str], xs: Any, ys: Any, parameters: Any) -> Any:
    errors = ys - _evaluate(tree, {"x": xs, **dict(zip(names, parameters, strict=True))})
    finite = np.nan_to_num(errors, nan=HUGE_RESIDUAL).clip(-HUGE_RESIDUAL, HUGE_RESIDUAL)
    return np.append(finite, np.zeros(len(names)))  # MINPACK needs at least as many residuals as parameters.


def _least_squares(residuals: Callable[[Any], Any], starts: Sequence[Any]) -> tuple[float, Any]:
    """Returns the least sum of squares that is reached from the starting points, and the parameters that give it."""

    def sum_of_squares(parameters: Any) -> float:
        return float(np.sum(residuals(parameters) ** 2))

    with warnings.catch_warnings(action="ignore"):
        promising = sorted(starts, key=sum_of_squares)[:REFINED_STARTS]
        best = min((leastsq(residuals, start)[0] if len(start) else start for start in promising), key=sum_of_squares)
        return sum_of_squares(best), best


def _evaluate(node: ast.expr, names: Mapping[str, Any]) -> Any:
    """Evaluates a formula's syntax tree. The formula comes from a file or a rival, so `eval` would be unsafe."""
    match node:
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.Name(name):
            return names[name]
        case ast.UnaryOp(ast.USub(), operand):
            return -_evaluate(operand, names)
        case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
            return OPERATORS[type(sign)](_evaluate(left, names), _evaluate(right, names))
        case ast.Call(ast.Name(name), [argument]) if name in FUNCTIONS:
            return FUNCTIONS[name](_evaluate(argument, names))
    raise ValueError(f"{ast.unparse(node)} is no part of a formula")
