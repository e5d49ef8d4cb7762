"""The primitives of programs that generate random strings. `if` and `recurse` are built into every `Language`."""

from collections.abc import Callable
from typing import Annotated, Literal

import upsynth

LONGEST = 5000
"""A longer string is refused, because a few nested repetitions would fill the memory."""
CHANCES = {0.5: 1, 0.33: 3, 0.67: 3, 0.25: 4, 0.75: 4, 0.1: 5, 0.2: 5, 0.4: 6, 0.6: 6, 0.8: 5, 0.9: 5}
"""The probabilities that a program may use, each with its bits. Simple fractions cost least."""

Chance = Annotated[float, upsynth.Choice(CHANCES, CHANCES.get)]


# The primitives of Yang and Piantadosi (2022).


def append(first: str, second: str) -> str:
    return repeat(first + second, 1)  # `repeat` enforces the limit on length.


def insert(text: str, middle: str) -> str:
    half = len(text) // 2
    return append(text[:half], middle + text[half:])


def head(text: str) -> str:
    return text[:1]


def tail(text: str) -> str:
    return text[1:]


def sampler(symbols: upsynth.Text) -> Callable[[str], str]:
    """Returns the primitive that picks one of some symbols, which are a constant of the program."""

    def sample(options: Annotated[str, symbols]) -> str:
        return upsynth.choose(options)

    return sample


def flip(chance: Chance) -> bool:
    return upsynth.flip(chance)


def is_empty(text: str) -> bool:
    return not text


def equal(first: str, second: str) -> bool:
    return first == second


def both(first: bool, second: bool) -> bool:
    return first and second


def either(first: bool, second: bool) -> bool:
    return first or second


def negate(truth: bool) -> bool:
    return not truth


# The additions: numbers, and repetition.


def count(stop: Chance) -> int:
    """A number from 1 up, with a geometric distribution."""
    number = 1
    while not upsynth.flip(stop):
        number += 1
    return number


def repeat(text: str, times: int) -> str:
    if len(text) * times > LONGEST:
        raise ValueError("the string is too long")
    return text * times


def copies(text: str, times: Literal[2, 3]) -> str:
    return repeat(text, times)


def several(times: int, draw: Callable[[], str]) -> str:
    """Unlike `repeat`, it draws the text anew each time."""
    return repeat("".join([draw() for _ in range(times)]), 1)


PAPER = [append, insert, head, tail, flip, is_empty, equal, both, either, negate]
ADDED = [repeat, copies, several]
