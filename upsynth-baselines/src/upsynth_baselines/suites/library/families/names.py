"""A small domain for benchmarking library learning: user names, such as `Ada_2`, that are made from people's names.

An observation is a given name, a family name and the user name. A program may also use a hidden digit, which differs
between observations. Each rule's meaning gets the `person`, which is (given name, family name, digit).

The benchmark builds each task's program by wrapping one of `STARTS` in a few of the `IDIOMS`, which a library learner
should then rediscover. It makes the task's data with `draw_input` and `observed`.
"""

from __future__ import annotations

from itertools import zip_longest
from random import Random
from string import ascii_lowercase
from typing import Any

from upsynth import Choice, Denotation, Grammar, Integer, Node, NoiseModel, Prior, Rule, Sketch, hookimpl

MISS_BITS = 8.0
"""The cost of each wrong character of a user name."""
LONGEST = 60
"""Texts are cut to this length, so that they cannot grow without bound."""
DIGIT = Integer(0, 3)


@hookimpl
def upsynth_grammar() -> Sketch:
    grammar = Grammar(
        text=[
            *map(Rule, ["given", "family", "digit"]),
            Rule("mark", Choice("._-@"), show="{!r}"),
            *(Rule(name, "text") for name in ("upper", "lower", "backward", "shifted")),
            *(Rule(name, Integer(1, 3), "text") for name in ("head", "rest")),
            *(Rule(name, "text", "text") for name in ("join", "weave")),
        ]
    )
    return Sketch(grammar, depth=12)


@hookimpl
def upsynth_denotation() -> Denotation:
    following = str.maketrans(ascii_lowercase, ascii_lowercase[1:] + "a")
    return {
        "given": lambda person: person[0],
        "family": lambda person: person[1],
        "digit": lambda person: str(person[2]),
        "mark": lambda person, mark: mark,
        "upper": lambda person, text: text(person).upper(),
        "lower": lambda person, text: text(person).lower(),
        "backward": lambda person, text: text(person)[::-1],
        "shifted": lambda person, text: text(person).translate(following),
        "head": lambda person, count, text: text(person)[:count],
        "rest": lambda person, count, text: text(person)[count:],
        "join": lambda person, a, b: (a(person) + b(person))[:LONGEST],
        "weave": lambda person, a, b: "".join(map("".join, zip_longest(a(person), b(person), fillvalue="")))[:LONGEST],
    }


@hookimpl
def upsynth_noise_model() -> NoiseModel:
    return lambda names, output: MISS_BITS * sum(a != b for a, b in zip_longest(names[2], output))


@hookimpl
def upsynth_input_prior() -> Prior:
    return Prior(lambda names: (names[0], names[1], DIGIT))


def draw_input(rng: Random) -> Any:
    given, family = ("".join(rng.choices(ascii_lowercase, k=rng.randint(5, 8))) for _ in range(2))
    return given, family, DIGIT.draw(rng)


def observed(hidden: Any, output: Any) -> Any:
    return hidden[0], hidden[1], output


STARTS = (Node("given"), Node("family"))
IDIOMS = (
    lambda text: Node("join", Node("upper", Node("head", 1, text)), Node("rest", 1, text)),
    lambda text: Node("backward", Node("rest", 2, Node("backward", text))),
    lambda text: Node("join", Node("rest", 2, text), Node("head", 2, text)),
    lambda text: Node("weave", text, Node("shifted", Node("backward", Node("family")))),
    lambda text: Node("join", Node("join", Node("digit"), Node("mark", "_")), text),
)
