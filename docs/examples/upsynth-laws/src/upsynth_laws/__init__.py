"""The one law behind a family of measured curves, and each curve's own parameters."""

import ast
import math
import operator
from random import Random

import numpy as np

import upsynth
from upsynth import Dataset, Details, Grammar, Observation, Prior, Real, Rule, Section, Sketch, hookimpl, noise, priors

PARAMETERS, LARGEST = "abcd", 1e15
FUNCTIONS = {"exp": np.exp, "log": np.log, "sqrt": np.sqrt, "tanh": np.tanh, "sin": np.sin}
SYMBOLS = {"sin": 4}  # A stretch of a wave bends to any hump, so it must earn its place.
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": np.divide, "**": np.power}


@hookimpl
def upsynth_grammar(context, digits=5):
    """Every symbol costs what a fitted number does, so the total is about the Bayesian information criterion."""
    bits = priors.fitted_real(context["points"], -LARGEST, LARGEST).bits
    terms = [
        *(Rule(name, bits=bits) for name in "x" + PARAMETERS),
        Rule("number", Real(-LARGEST, LARGEST, 0), bits=bits, show=lambda number: f"({number:.{digits}g})"),
        *(Rule(name, "term", bits=bits * SYMBOLS.get(name, 1)) for name in FUNCTIONS),
        *(Rule(sign, "term", "term", bits=bits, show=f"({{}} {sign} {{}})") for sign in OPERATORS),
    ]
    scale = Real(context["size"] * 1e-7, context["size"], bits)
    law = Rule("law", "term", scale, show=lambda term, _: "y = " + ast.unparse(ast.parse(term)))  # Fewest brackets.
    return Sketch(Grammar(law=law, term=terms), depth=8)


@hookimpl
def upsynth_denotation():
    """The output is the curve, the scale of its noise, and the parameters that the law has read."""

    def law(hidden, term, scale):
        at = {**hidden, "x": np.array(hidden["x"]), "read": set()}
        try:  # NumPy would go on from a division by zero, and Python, reading the formula, would not.
            with np.errstate(all="raise", under="ignore"):
                return term(at), scale, at["read"]
        except FloatingPointError:
            return math.nan, scale, at["read"]

    return {
        "law": law,
        "x": lambda at: at["x"],
        "number": lambda at, number: number,
        **{name: lambda at, name=name: at["read"].add(name) or at[name] for name in PARAMETERS},
        **{name: lambda at, p, f=f: f(p(at)) for name, f in FUNCTIONS.items()},
        **{sign: lambda at, p, q, f=f: f(p(at), q(at)) for sign, f in OPERATORS.items()},
    }


@hookimpl
def upsynth_noise_model(context):
    gaussian = noise.gaussian(resolution=context["size"] * 1e-6)
    return lambda curve, output: gaussian(curve[1], output[:2])


@hookimpl
def upsynth_input_prior(context):
    """A group pays only for the parameters that the law reads."""
    bits, free = priors.fitted_real(context["points"], -LARGEST, LARGEST).bits, Real(-LARGEST, LARGEST, 0)
    return Prior(
        lambda curve: {"x": curve[0], **dict.fromkeys(PARAMETERS, free)}, drawn=lambda _, output: bits * len(output[2])
    )


@hookimpl
def upsynth_context(dataset):
    ys = [y for group in dataset.observations for y in group.value[1]]
    return {"points": len(ys), "size": max(map(abs, ys)) or 1.0}


@hookimpl
def upsynth_settings():
    return upsynth.table_settings("group", "x", "y")


@hookimpl
def upsynth_read(paths, settings, context):
    """An observation is a group's x values and its y values."""
    rows = upsynth.read_columns(paths, settings, {"group": str, "x": float, "y": float}, is_new=context is not None)
    groups = {}
    for group, *point in (row.value for row in rows.observations):
        groups.setdefault(group, []).append(point)
    return Dataset([Observation(name, tuple(zip(*own, strict=True))) for name, own in groups.items()], rows.notes)


@hookimpl
def upsynth_example():
    """Six cups of tea, which cool at one rate from temperatures of their own."""
    rng, minutes = Random(0), (0.0, 2.0, 5.0, 8.0, 12.0, 18.0, 25.0, 35.0, 50.0)
    starts = {f"cup {i + 1}": rng.uniform(30, 75) for i in range(6)}
    cool = lambda start: tuple(round(21 + start * math.exp(-0.07 * x) + rng.gauss(0, 0.3), 1) for x in minutes)  # noqa: E731
    return Dataset([Observation(name, (minutes, cool(start))) for name, start in starts.items()])


@hookimpl
def upsynth_show_input(model, hidden):
    return {name: hidden[name] for name in sorted(model.objective.run(model.program, hidden)[2])}


@hookimpl
def upsynth_details(model):
    groups = {
        each.name: upsynth_show_input(model, own) for each, own in zip(model.observations, model.inputs, strict=True)
    }
    rows = [["group", *next(iter(groups.values()))]]
    rows += [[name, *(f"{value:.5g}" for value in own.values())] for name, own in groups.items()]
    table = "\n".join("".join(f"{upsynth.plain_row([cell]):12} " for cell in row).rstrip() for row in rows)
    said = f"{table}\n\nThe noise has a standard deviation of {model.program.args[1]:.3g}."
    formula = upsynth_grammar(model.context, digits=17).grammar.show(model.program)
    return Details(said, {"formula": formula.removeprefix("y = "), "parameters": groups})


@hookimpl
def upsynth_view(model):
    return [
        Section(
            "Each group's points and curve",
            [[plot(model, *pair) for pair in zip(model.observations, model.inputs, strict=True)]],
        )
    ]


def plot(model, group, hidden):
    (xs, ys), grid = group.value, np.linspace(min(group.value[0]), max(group.value[0]), 80)
    curve = np.nan_to_num(np.broadcast_to(model.objective.run(model.program, {**hidden, "x": grid})[0], grid.shape))

    def placed(across, up):
        down = 110 - 100 * (np.array(up) - min(ys)) / (np.ptp(ys) or 1)
        return zip(10 + 160 * (np.array(across) - min(xs)) / (np.ptp(xs) or 1), down.clip(-99, 219), strict=True)

    dots = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="gray"/>' for x, y in placed(xs, ys))
    line = " ".join(f"{x:.1f},{y:.1f}" for x, y in placed(grid, curve))
    shapes = f'{dots}<polyline points="{line}" fill="none" stroke="royalblue"/>'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="180" height="120">{shapes}</svg>'
    caption = f"{group.name}: x {min(xs):.3g} to {max(xs):.3g}, y {min(ys):.3g} to {max(ys):.3g}"
    return upsynth.Picture(svg.encode(), "image/svg+xml", caption)
