"""A function from lists of numbers to lists of numbers, learned from pairs of an input and an output."""

import inspect

from upsynth import Dataset, Integer, Language, Text, hookimpl, noise
from upsynth_lists import primitives

NUMBERS = range(100)

language = Language(
    [function for name, function in inspect.getmembers(primitives, inspect.isfunction) if not name.startswith("_")],
    input={"xs": list[int]},
    output=list[int],
    constants={int: Integer(0, 99), list[int]: Text(NUMBERS, longest=15, shortest=1)},
    noise=noise.edits(rate=0.01, bits=6.7),
)


@hookimpl
def upsynth_example() -> Dataset:
    """The even numbers, largest first."""
    lists = [[3, 8, 5, 12, 4], [7, 1], [20, 6, 9, 42, 15, 30], [2, 11, 64], [5, 18, 77, 10, 36, 1, 8]]
    return Dataset.of([xs, sorted((x for x in xs if x % 2 == 0), reverse=True)] for xs in lists)
