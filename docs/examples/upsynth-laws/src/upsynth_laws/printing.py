"""Prints a law, which is the formula behind a family of curves, and each curve's own parameters.

A law is a tree of `Node`s, whose numbers are shared by all the curves. A curve's parameters are in its `hidden` input.
Each number gets the fewest digits with which the rounded law still gives every curve, to well within the noise.
"""

import ast
from functools import partial

import numpy as np

import upsynth
from upsynth import Details, Node, hookimpl
from upsynth_laws.language import RESOLUTION, noise_scale, predict, used_parameters

LEAST_DIGITS, ALL_DIGITS = 5, 17
ROUNDING_SHARE = 0.005
"""Rounding one number may move a point by this share of the noise's standard deviation."""


@hookimpl
def upsynth_show(model):
    program = model.program
    for number in set(shared_numbers(program)):
        digits = digits_needed(model, partial(predict_with_rounded_number, model, number))
        program = replace_number(program, number, rounded(number, digits))
    return f"y = {formula(model, program)}"


@hookimpl
def upsynth_show_input(model, hidden):
    return {name: hidden[name] for name in used_parameters(model)}


@hookimpl
def upsynth_details(model):
    pairs = zip(model.observations, model.inputs, strict=True)
    parameters = {curve.name: upsynth_show_input(model, hidden) for curve, hidden in pairs}
    text = f"The noise has a standard deviation of {noise_scale(model):.3g}."
    if used_parameters(model):
        text = f"{parameter_table(model)}\n\n{text}"
    return Details(text, {"formula": formula(model, model.program), "parameters": parameters})


def parameter_table(model):
    """Returns a table in aligned text, with a row for each curve and a column for each parameter."""
    columns = [["group", *(upsynth.plain_row([curve.name]) for curve in model.observations)]]
    for name in used_parameters(model):
        digits = digits_needed(model, partial(predict_with_rounded_parameter, model, name))
        columns.append([name, *(f"{hidden[name]:.{digits}g}" for hidden in model.inputs)])
    widths = [max(map(len, column)) for column in columns]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*columns, strict=True))


def digits_needed(model, predict_rounded):
    """Returns the fewest significant digits at which `predict_rounded(hidden, digits)` still gives every curve."""
    tolerance = max(noise_scale(model) * ROUNDING_SHARE, model.context["size"] * RESOLUTION)
    for digits in range(LEAST_DIGITS, ALL_DIGITS):
        errors = (predict_rounded(hidden, digits) - predict(model, hidden) for hidden in model.inputs)
        if all(np.abs(error).max() <= tolerance for error in errors):
            return digits
    return ALL_DIGITS


def predict_with_rounded_number(model, number, hidden, digits):
    return predict(model, hidden, replace_number(model.program, number, rounded(number, digits)))


def predict_with_rounded_parameter(model, name, hidden, digits):
    return predict(model, hidden | {name: rounded(hidden[name], digits)})


def rounded(number, digits):
    return float(f"{number:.{digits}g}")


def shared_numbers(program):
    if program.rule == "number":
        return list(program.args)
    return [number for part in program.args if isinstance(part, Node) for number in shared_numbers(part)]


def replace_number(program, old, new):
    if program == Node("number", old):
        return Node("number", new)
    parts = (replace_number(part, old, new) if isinstance(part, Node) else part for part in program.args)
    return Node(program.rule, *parts)


def formula(model, program):
    """Returns the law as a Python expression, with no needless bracket or sign."""
    return ast.unparse(Tidier().visit(ast.parse(model.objective.sketch.grammar.show(program))))


class Tidier(ast.NodeTransformer):
    """Writes `3.0` as `3`, `--3` as `3` and `a + -3 * x` as `a - 3 * x`. None of that changes a value."""

    def visit_Constant(self, node):
        is_whole = node.value == int(node.value) and node.value < 1e15
        return ast.Constant(int(node.value)) if is_whole else node

    def visit_UnaryOp(self, node):
        self.generic_visit(node)
        return without_minus(node.operand) or node

    def visit_BinOp(self, node):
        self.generic_visit(node)
        if isinstance(node.op, ast.Add | ast.Sub) and (right := without_minus(node.right)):
            return ast.BinOp(node.left, ast.Sub() if isinstance(node.op, ast.Add) else ast.Add(), right)
        if isinstance(node.op, ast.Add) and (left := without_minus(node.left)):
            return ast.BinOp(node.right, ast.Sub(), left)
        return node


def without_minus(node):
    """Returns the negation of an expression that is negated or has a negated factor, and otherwise None."""
    match node:
        case ast.UnaryOp(ast.USub(), operand):
            return operand
        case ast.BinOp(left, ast.Mult() | ast.Div() as sign, right):
            if positive := without_minus(left):
                return ast.BinOp(positive, sign, right)
            if positive := without_minus(right):
                return ast.BinOp(left, sign, positive)
    return None
