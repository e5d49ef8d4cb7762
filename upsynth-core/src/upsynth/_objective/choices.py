"""`flip` and `choose`, with which a domain's programs make random choices.

Neither draws a number itself. Each asks the current *chooser*, which whoever runs the program installs: one that draws
at random to sample, or one that tries every option in turn to compute a probability.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

Chooser = Callable[[Sequence[float]], int]
"""Given the probability of each option, returns the index of the one that is chosen."""


def drawing_from(rng: random.Random | None) -> Chooser:
    """Returns the chooser that draws each option with its probability, from `rng` or else from `random` itself."""
    draw = (rng or random).choices
    return lambda probabilities: draw(range(len(probabilities)), probabilities)[0]


current_chooser: ContextVar[Chooser] = ContextVar("upsynth_chooser", default=drawing_from(None))  # noqa: B039


@contextmanager
def choosing_with(chooser: Chooser) -> Iterator[None]:
    """Inside this, `chooser` decides every call of `flip` and `choose`."""
    token = current_chooser.set(chooser)
    try:
        yield
    finally:
        current_chooser.reset(token)


def flip(p: float = 0.5) -> bool:
    """Returns True with probability `p`.

    When upsynth scores a program, it sums over both results. Called anywhere else, this draws from `random`.
    """
    if not 0 <= p <= 1:
        raise ValueError(f"flip needs a probability from 0 to 1, not {p!r}")
    return current_chooser.get()((p, 1 - p)) == 0


def choose(options: Iterable[T], weights: Iterable[float] | None = None) -> T:
    """Returns one of the options, with probability in proportion to its weight. By default all are equally likely.

    When upsynth scores a program, it sums over every option. Called anywhere else, this draws from `random`.
    """
    if isinstance(options, Set) and weights is None:
        options = sorted(options, key=repr)  # A set's own order differs between processes.
    listed = options if isinstance(options, Sequence) else list(options)
    if not listed:
        raise ValueError("choose needs at least one option")
    if weights is None:
        return listed[current_chooser.get()([1 / len(listed)] * len(listed))]
    weights = list(weights)
    total = sum(weights)
    if len(weights) != len(listed) or min(weights) < 0 or not 0 < total < math.inf:
        raise ValueError("choose needs a weight of zero or more for each option, and one above zero")
    return listed[current_chooser.get()([weight / total for weight in weights])]
