"""Laws for families of curves, judged by the Bayesian information criterion (BIC)."""

from __future__ import annotations

import ast
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import leastsq

from upsynth_baselines.tasks import Formula, Group

FUNCTIONS = {name: getattr(np, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "abs", "reciprocal")}
OPERATORS = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power}
RANDOM_STARTS = 200
"""For a group's parameters, besides those given and the last group's."""


def bic(formula: Formula, groups: Sequence[Group]) -> float:
    """With each group's parameters fitted by least squares. Every symbol counts, and every parameter of every group."""
    tree = ast.parse(formula.text, mode="eval").body
    nodes = list(ast.walk(tree))
    names = sorted({node.id for node in nodes if isinstance(node, ast.Name)} - {"x", *FUNCTIONS})
    rng = np.random.default_rng(0)
    starts = [[start.get(name, 1.0) for name in names] for start in formula.starts]
    drawn = list(
        rng.choice([1, 1, 1, -1], (RANDOM_STARTS, len(names))) * 10 ** rng.uniform(-3, 3, (RANDOM_STARTS, len(names)))
    )
    squares = 0.0
    for xs, ys in groups:

        def residuals(point: Any, xs: Any = np.array(xs), ys: Any = np.array(ys)) -> Any:  # noqa: B008
            errors = ys - _value(tree, {"x": xs, **dict(zip(names, point, strict=True))})
            return np.append(np.nan_to_num(errors, nan=1e30).clip(-1e30, 1e30), np.zeros(len(names)))

        least, best = _fitted(residuals, [*starts, *drawn] if names else [[]])
        squares, starts = squares + least, [*starts, best]
    points = sum(len(xs) for xs, _ in groups)
    symbols = sum(isinstance(node, ast.Name | ast.Constant | ast.BinOp | ast.UnaryOp) for node in nodes)
    return points * math.log(squares / points) + (len(names) * len(groups) + symbols) * math.log(points)


def _fitted(residuals: Callable[[Any], Any], starts: Sequence[Any]) -> tuple[float, Any]:
    def squares(point: Any) -> float:
        return float(np.sum(residuals(point) ** 2))

    with warnings.catch_warnings(action="ignore"):
        promising = sorted(starts, key=squares)[:20]
        best = min((leastsq(residuals, start)[0] if len(start) else start for start in promising), key=squares)
        return squares(best), best


def _value(node: ast.expr, names: Mapping[str, Any]) -> Any:
    """A formula comes from a file or a rival, so it is never given to `eval`."""
    match node:
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.Name(name):
            return names[name]
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand, names)
        case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
            return OPERATORS[type(sign)](_value(left, names), _value(right, names))
        case ast.Call(ast.Name(name), [argument]) if name in FUNCTIONS:
            return FUNCTIONS[name](_value(argument, names))
    raise ValueError(f"{ast.unparse(node)} is no part of a formula")
