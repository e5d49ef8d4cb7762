"""A small domain for benchmarking library learning: functions on lists of digits.

An observation is a pair of a list and the function's result. A function may also use a hidden number k, which differs
between observations. Each rule's meaning gets the state (list, k), or (item, k) inside `each`, which maps over a list.

The benchmark builds each task's program by wrapping one of `STARTS` in a few of the `IDIOMS`, which a library learner
should then rediscover. It makes the task's data with `draw_input` and `observed`.
"""

from __future__ import annotations

from itertools import accumulate, pairwise, zip_longest
from random import Random
from typing import Any

from upsynth import Denotation, Grammar, Integer, Node, NoiseModel, Prior, Rule, Sketch, hookimpl

MISS_BITS = 10.0
"""The cost of each wrong item of a result."""
LONGEST, MODULUS = 40, 1000
"""These keep the lists and their numbers from growing without bound."""
K = Integer(1, 4)


@hookimpl
def upsynth_grammar() -> Sketch:
    grammar = Grammar(
        list=[
            Rule("input"),
            *(Rule(name, "list") for name in ("reverse", "sort", "tail", "rotate", "sums", "gaps", "evens")),
            Rule("each", "value", "list"),
            *(Rule(name, "list", "list") for name in ("append", "add")),
        ],
        value=[
            *map(Rule, ["x", "k"]),
            Rule("digit", Integer(1, 4), show="{}"),
            *(Rule(sign, "value", "value", show=f"({{}} {sign} {{}})") for sign in "+*"),
        ],
    )
    return Sketch(grammar, depth=12)


@hookimpl
def upsynth_denotation() -> Denotation:
    def rotate(state: Any, items: Any) -> list[int]:
        found: list[int] = items(state)
        return found[1:] + found[:1]

    return {
        "input": lambda state: list(state[0]),
        "reverse": lambda state, items: items(state)[::-1],
        "sort": lambda state, items: sorted(items(state)),
        "tail": lambda state, items: items(state)[1:],
        "rotate": rotate,
        "sums": lambda state, items: list(accumulate(items(state))),
        "gaps": lambda state, items: [b - a for a, b in pairwise(items(state))],
        "evens": lambda state, items: items(state)[::2],
        "each": lambda state, value, items: [value((x, state[1])) % MODULUS for x in items(state)],
        "append": lambda state, first, second: (first(state) + second(state))[:LONGEST],
        "add": lambda state, first, second: [a + b for a, b in zip(first(state), second(state), strict=False)],
        "x": lambda state: state[0],
        "k": lambda state: state[1],
        "digit": lambda state, digit: digit,
        "+": lambda state, a, b: a(state) + b(state),
        "*": lambda state, a, b: a(state) * b(state),
    }


@hookimpl
def upsynth_noise_model() -> NoiseModel:
    return lambda pair, output: MISS_BITS * sum(a != b for a, b in zip_longest(pair[1], output))


@hookimpl
def upsynth_input_prior() -> Prior:
    return Prior(lambda pair: (pair[0], K))


def draw_input(rng: Random) -> Any:
    return tuple(rng.choices(range(10), k=rng.randint(6, 9))), K.draw(rng)


def observed(hidden: Any, output: Any) -> Any:
    return hidden[0], tuple(output)


STARTS = (Node("input"),)
IDIOMS = (
    lambda items: Node("reverse", Node("sums", Node("reverse", items))),
    lambda items: Node("each", Node("+", Node("*", Node("x"), Node("x")), Node("k")), items),
    lambda items: Node("add", items, Node("rotate", items)),
    lambda items: Node("gaps", Node("reverse", Node("sort", items))),
    lambda items: Node("append", Node("evens", items), Node("evens", Node("tail", items))),
)
