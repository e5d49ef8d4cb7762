"""Chains of doubling and adding, such as `add(double(x), 3)`, learned from points (x, y).

This domain is so quick to search that timing `upsynth learn-library` on it measures the work around the searches.
"""

from collections.abc import Sequence
from pathlib import Path

from upsynth import Dataset, Denotation, Grammar, Integer, NoiseModel, Prior, Rule, Sketch, hookimpl, read_numbers

MISS_BITS = 30
"""The cost of a point that the program does not pass through."""


@hookimpl
def upsynth_grammar() -> Sketch:
    return Sketch(Grammar(chain=[Rule("x"), Rule("double", "chain"), Rule("add", "chain", Integer(1, 8))]), depth=5)


@hookimpl
def upsynth_denotation() -> Denotation:
    return {"x": lambda x: x, "double": lambda x, rest: 2 * rest(x), "add": lambda x, rest, k: rest(x) + k}


@hookimpl
def upsynth_noise_model() -> NoiseModel:
    return lambda point, output: 0 if output == point[1] else MISS_BITS


@hookimpl
def upsynth_input_prior() -> Prior:
    return Prior(lambda point: point[0])


@hookimpl
def upsynth_read(paths: Sequence[Path]) -> Dataset:
    return read_numbers(paths)
