"""The formulas of symbolic regression on a family of curves: their grammar, what they compute, and what they cost.

A law, such as `21 + a * exp(-0.07 * x)`, has numbers, which all the curves share, and parameters, whose values are each
curve's hidden input. `context` is the facts about the whole data that `upsynth_context` returns.

The description length is the Bayesian information criterion (BIC) under Gaussian noise, except that the operators
have prices of their own, which favour the formulas that a scientist would write.
"""

import math
import operator

import numpy as np
from attrs import evolve

from upsynth import Grammar, Prior, Real, Rule, Sketch, hookimpl, noise, priors

PARAMETERS = "abcd"
LARGEST = 1e15
ANY_NUMBER = Real(-LARGEST, LARGEST, bits=0)
FUNCTIONS = {"exp": np.exp, "log": np.log, "sqrt": np.sqrt, "tanh": np.tanh, "sin": np.sin}
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": np.divide, "**": np.power}

FAMILIAR_PRICES = {"decay": 2, "power of x": 2, "log of x": 2, "root of x": 2, "square": 2}
"""The prices of familiar forms such as `exp(-k * x)`, in symbols, not counting their parts."""
GENERAL_PRICES = {"exp": 3, "log": 4, "sqrt": 4, "**": 4, "tanh": 5, "sin": 5}
"""The prices of the rules that take any argument, and so can nest functions."""
INVERSE_PRICES = {"-": 1.1, "/": 1.2}
"""Slightly above one symbol, the price of every other rule, so that `a * x` wins over the equivalent `x / a`."""
LEAST_SYMBOL_BITS = 3.4
"""BIC charges less when there are few points, but the rules' probabilities would then add up to more than 1."""
LEAST_SIMPLIFICATION = 2.0
"""In bits. A smaller saving, such as that of `*` over `/`, does not make a law worth listing as an alternative."""
RESOLUTION = 1e-6
"""The finest detail that counts, as a share of the spread of y."""
MOST_FITTED_SHARE = 2 / 3
"""A law with more fitted numbers than this share of the points could pass through them whatever they were."""


@hookimpl
def upsynth_defaults():
    return {"top": 5}


@hookimpl
def upsynth_alternatives(best, others):
    """Yields the Pareto front: each law is simpler than all those that have a lower total.

    The laws that come closest to the best total are mostly the best law again, rearranged or with a needless term.
    """

    def complexity(law):
        return law.bits.program + law.bits.inputs

    simplest = complexity(best)
    for law in others:
        if complexity(law) < simplest - LEAST_SIMPLIFICATION:
            simplest = complexity(law)
            yield law


@hookimpl
def upsynth_context(dataset):
    """Returns what the other hooks need. `size` is the largest spread of y within a curve.

    The prices are here because a model saves its context, and so keeps those that it was learned with.
    """
    curves = [observation.value[1] for observation in dataset.observations]
    points = sum(map(len, curves))
    spread = max(max(ys) - min(ys) for ys in curves)
    least_size = 1e-9 * max(abs(y) for ys in curves for y in ys)  # Its resolution is near that of a float.
    return {
        "points": points,
        "curves": len(curves),
        "parameters": PARAMETERS if len(curves) > 1 else "",  # A single curve needs only numbers.
        "size": max(spread, least_size) or 1.0,
        "symbol_bits": max(number_bits(points), LEAST_SYMBOL_BITS),
        "prices": FAMILIAR_PRICES | GENERAL_PRICES | INVERSE_PRICES,
        "most_fitted": MOST_FITTED_SHARE * points,
    }


@hookimpl
def upsynth_migrate(model):
    """Release 0.2.0 had the same prices for every model, and did not save them."""
    if "prices" in model.context:
        return None
    old_prices = {"symbol_bits": number_bits(model.context["points"]), "prices": {"sin": 4}, "most_fitted": math.inf}
    return evolve(
        model, context={**model.context, "curves": len(model.observations), "parameters": PARAMETERS, **old_prices}
    )


def number_bits(points):
    """Returns what BIC charges for one number that is fitted to so many points."""
    return priors.fitted_real(points, -LARGEST, LARGEST).bits


@hookimpl
def upsynth_grammar(context):
    """Returns the grammar. A law is a term together with the standard deviation of its noise."""

    def rule(name, *parts, show=None):
        return Rule(name, *parts, bits=context["prices"].get(name, 1) * context["symbol_bits"], show=show)

    coefficients = [rule("number", ANY_NUMBER, show=lambda number: f"({number!r})"), *map(rule, context["parameters"])]
    terms = [
        rule("x"),
        *coefficients,
        rule("decay", "coefficient", show="exp(-{} * x)"),
        rule("power of x", "coefficient", show="(x ** {})"),
        rule("log of x", show="log(x)"),
        rule("root of x", show="sqrt(x)"),
        rule("square", "term", show="({} ** 2)"),
        *(rule(name, "term") for name in FUNCTIONS),
        *(rule(sign, "term", "term", show=f"({{}} {sign} {{}})") for sign in OPERATORS),
    ]
    noise_scale = Real(context["size"] * 1e-7, context["size"], number_bits(context["points"]))
    law = Rule("law", "term", noise_scale, show="{0}")
    return Sketch(Grammar(law=law, term=terms, coefficient=coefficients), depth=8)


@hookimpl
def upsynth_denotation():
    """Returns the meaning of each rule. A term gets a `state` with the x values and the parameters' values.

    The terms also record there which parameters they use and how many numbers, since the prior charges for those. So a
    law's output is four things: its y values, the scale of its noise, its parameters' names and its count of numbers.
    """

    def law(hidden, term, noise_scale):
        state = {**hidden, "x": np.array(hidden["x"]), "parameters": set(), "numbers": 0}
        try:  # NumPy would go on after a division by zero. Python, given the printed formula, would not.
            with np.errstate(all="raise", under="ignore"):
                ys = term(state)
        except FloatingPointError:
            ys = math.nan
        return ys, noise_scale, state["parameters"], state["numbers"]

    def number(state, value):
        state["numbers"] += 1
        return value

    def parameter(name):
        def meaning(state):
            state["parameters"].add(name)
            return state[name]

        return meaning

    def unary(function):
        return lambda state, argument: function(argument(state))

    def binary(function):
        return lambda state, left, right: function(left(state), right(state))

    return {
        "law": law,
        "x": lambda state: state["x"],
        "number": number,
        "decay": lambda state, rate: np.exp(-rate(state) * state["x"]),
        "power of x": lambda state, exponent: np.power(state["x"], exponent(state)),
        "log of x": lambda state: np.log(state["x"]),
        "root of x": lambda state: np.sqrt(state["x"]),
        "square": unary(np.square),
        **{name: parameter(name) for name in PARAMETERS},
        **{name: unary(function) for name, function in FUNCTIONS.items()},
        **{sign: binary(function) for sign, function in OPERATORS.items()},
    }


@hookimpl
def upsynth_noise_model(context):
    gaussian = noise.gaussian(resolution=context["size"] * RESOLUTION)
    return lambda curve, output: gaussian(curve[1], output[:2])


@hookimpl
def upsynth_input_prior(context):
    """A curve pays only for the parameters that the law uses.

    If the law has so many fitted numbers that it could interpolate any points, the curve also pays for its points.
    """
    bits_per_parameter, bits_per_point = number_bits(context["points"]), -math.log2(RESOLUTION)

    def drawn_bits(curve, output):
        _, _, parameters, number_count = output
        bits = bits_per_parameter * len(parameters)
        if number_count + context["curves"] * len(parameters) > context["most_fitted"]:
            bits += bits_per_point * len(curve[0])
        return bits

    return Prior(lambda curve: {"x": curve[0], **dict.fromkeys(context["parameters"], ANY_NUMBER)}, drawn=drawn_bits)


def predict(model, hidden, program=None):
    """Returns the y for each x of `hidden`, under the model's law or under `program`; all NaN if one has none."""
    ys, *_ = model.objective.run(program or model.program, hidden)
    return np.broadcast_to(ys, len(hidden["x"]))


def used_parameters(model):
    """Returns the names of the parameters that the model's law uses, in order."""
    _, _, parameters, _ = model.objective.run(model.program, model.inputs[0])
    return sorted(parameters)


def noise_scale(model):
    """Returns the standard deviation of the model's noise."""
    return model.program.args[1]
