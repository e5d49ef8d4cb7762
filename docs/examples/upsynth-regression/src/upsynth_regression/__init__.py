"""Families of curves: one piecewise polynomial, with hidden parameters for each curve."""

from operator import itemgetter
from random import Random

import upsynth
from upsynth import Dataset, Grammar, Integer, Prior, Real, Rule, Setting, Sketch, hookimpl, ite, noise

NUMBER = Real(-100, 100, bits=10)


@hookimpl
def upsynth_grammar(context):
    def grammar(parameters):
        return Grammar(
            curve=[
                Rule("whole", "polynomial", show="y = {}"),
                Rule("split", Integer(1, context - 1), "polynomial", "polynomial", show="y = {1} if x < {0}, else {2}"),
            ],
            polynomial=[Rule(f"degree {d}", *["coefficient"] * (d + 1), show=show_polynomial) for d in range(3)],
            coefficient=[Rule("0"), Rule("number", NUMBER, show=lambda r: f"{r:.3g}"), *map(Rule, parameters)],
        )

    return [Sketch(grammar(names), name=names, bounds=names) for names in ("", "a", "ab")]


def show_polynomial(*coefficients):
    return " + ".join(c + x for c, x in zip(coefficients, ("", " x", " x^2"), strict=False) if c != "0") or "0"


@hookimpl
def upsynth_denotation():
    def polynomial(hidden, *coefficients):
        values = [coefficient(hidden) for coefficient in coefficients]
        return [sum(c * x**power for power, c in enumerate(values)) for x in range(hidden["points"])]

    def split(hidden, knot, left, right):
        return [ite(x < knot, *pair) for x, pair in enumerate(zip(left(hidden), right(hidden), strict=True))]

    return {
        "whole": lambda hidden, polynomial: polynomial(hidden),
        "split": split,
        **{f"degree {d}": polynomial for d in range(3)},
        "0": lambda hidden: 0.0,
        "number": lambda hidden, r: r,
        **{name: itemgetter(name) for name in "ab"},
    }


@hookimpl
def upsynth_noise_model(settings):
    return noise.each(noise.within(settings["tolerance"]))


@hookimpl
def upsynth_input_prior(sketch):
    return Prior(lambda curve: {"points": len(curve), **dict.fromkeys(sketch.bounds, NUMBER)})


@hookimpl
def upsynth_settings():
    return [Setting("tolerance", 0.1, "How far a point may be off its curve.", parse=float), *upsynth.table_settings()]


@hookimpl
def upsynth_context(dataset):
    return max(len(curve.value) for curve in dataset.observations)


@hookimpl
def upsynth_read(paths, settings, context):
    return upsynth.read_numbers(paths, settings, is_new=context is not None)


@hookimpl
def upsynth_example():
    rng, family = Random(0), lambda x, a, b: a * x if x < 4 else b + x * x / 4
    hidden = [(rng.uniform(-3, 3), rng.uniform(-5, 5)) for _ in range(5)]
    return Dataset.of(tuple(round(family(x, *ab) + rng.uniform(-0.08, 0.08), 2) for x in range(8)) for ab in hidden)
