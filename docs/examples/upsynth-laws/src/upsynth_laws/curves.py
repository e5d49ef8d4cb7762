"""Reads curves from tables, draws new ones from a model, and writes them as a table.

A curve is a tuple of x values and a tuple of y values. A model is one formula, the law, with parameters for each curve.
Its `inputs` have a dict for each curve, which holds the x values under "x" and each parameter under its name.
"""

import math
from random import Random

import numpy as np

import upsynth
from upsynth import Dataset, Observation, hookimpl
from upsynth_laws.language import noise_scale, predict, used_parameters

COLUMNS = {"group": str, "x": float, "y": float}


@hookimpl
def upsynth_settings():
    return upsynth.table_settings(*COLUMNS)


@hookimpl
def upsynth_read(paths, settings, context):
    """Returns a curve for each group of rows. A table with no column of groups is one curve."""
    rows = upsynth.read_columns(paths, settings, COLUMNS, is_new=context is not None, group="group")
    groups = {}
    for group, x, y in (row.value for row in rows.observations):
        groups.setdefault(group, []).append((x, y))
    return Dataset([Observation(name, tuple(zip(*points, strict=True))) for name, points in groups.items()], rows.notes)


@hookimpl
def upsynth_example():
    """Six cups of tea, which cool at one rate from different temperatures."""
    rng, minutes = Random(0), (0.0, 2.0, 5.0, 8.0, 12.0, 18.0, 25.0, 35.0, 50.0)
    starts = {f"cup {number}": rng.uniform(30, 75) for number in range(1, 7)}

    def temperatures(start):
        return tuple(round(21 + start * math.exp(-0.07 * x) + rng.gauss(0, 0.3), 1) for x in minutes)

    return Dataset([Observation(name, (minutes, temperatures(start))) for name, start in starts.items()])


@hookimpl
def upsynth_sample(model, rng):
    """A new curve has the x values of a learned one, parameters between that curve's and another's, and new noise."""
    first, second, share = rng.choice(model.inputs), rng.choice(model.inputs), rng.random()
    blend = {name: first[name] + share * (second[name] - first[name]) for name in used_parameters(model)}
    ys, first_ys = predict(model, first | blend), predict(model, first)
    ends = np.concatenate([first_ys, predict(model, second)])
    # Between two sets of parameters a law may have a pole, or no value. The curve then keeps the first set.
    margin = np.ptp(ends) / 2
    if not np.all((ends.min() - margin <= ys) & (ys <= ends.max() + margin)):
        ys = first_ys
    return first["x"], tuple(rng.gauss(y, noise_scale(model)) for y in ys.tolist())


@hookimpl
def upsynth_write(values):
    lines = [",".join(COLUMNS)]
    for number, (xs, ys) in enumerate(values, 1):
        lines += [f"sample {number},{x},{y}" for x, y in zip(xs, ys, strict=True)]
    return {"samples.csv": "".join(f"{line}\n" for line in lines).encode()}
