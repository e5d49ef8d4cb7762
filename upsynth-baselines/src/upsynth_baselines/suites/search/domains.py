"""Small domains in plain Python, each with programs to plant in data. None has a search of its own."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from random import Random
from string import ascii_lowercase
from typing import Any

import numpy as np
from attrs import frozen

from upsynth import (
    Choice,
    Grammar,
    Integer,
    Node,
    NoiseModel,
    Permutation,
    Prior,
    Real,
    Repeat,
    Rule,
    Sketch,
    Subset,
    Text,
    hookimpl,
    noise,
)

N = Node
SLIPS = 0.02
"""The share of items that are wrong in the data."""
WORDS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "inlet", "jetty", "kelp", "nettle")


@frozen(eq=False)
class Family:
    """A domain. `hide` draws an input, and `observe` makes an observation from an input and its output."""

    sketch: Sketch
    meanings: Mapping[str, Callable[..., Any]]
    noise: NoiseModel
    prior: Prior
    hide: Callable[[Random], Any]
    observe: Callable[[Random, Any, Any], Any]
    planted: Sequence[Node]

    @hookimpl
    def upsynth_grammar(self) -> Sketch:
        return self.sketch

    @hookimpl
    def upsynth_denotation(self) -> Mapping[str, Callable[..., Any]]:
        return self.meanings

    @hookimpl
    def upsynth_noise_model(self) -> NoiseModel:
        return self.noise

    @hookimpl
    def upsynth_input_prior(self) -> Prior:
        return self.prior


def _slipping(options: Sequence[Any]) -> Callable[[Random, Any, Any], Any]:
    return lambda rng, hidden, output: tuple(rng.choice(options) if rng.random() < SLIPS else item for item in output)


def _itemwise(bits: float) -> NoiseModel:
    return lambda seen, made: sum(0.03 if a == b else bits for a, b in zip_longest(seen, made))


def _rhythms() -> Family:
    """Drum patterns, each with a phase and a period of its own."""
    grammar = Grammar(
        bar=Rule("bar", "beat"),
        beat=[Rule("every", "count"), Rule("early", "count"), Rule("late", "count", "beat"), Rule("rest", "beat")]
        + [Rule(name, "beat", "beat") for name in ("both", "either")],
        count=[Rule("fixed", Integer(1, 8)), Rule("period")],
    )
    meanings: dict[str, Callable[..., Any]] = {
        "bar": lambda own, beat: [int(beat((t + own["phase"], own["period"]))) for t in range(48)],
        "every": lambda at, n: at[0] % n(at) == 0,
        "early": lambda at, n: at[0] % 16 < n(at),
        "late": lambda at, n, beat: beat((at[0] - n(at), at[1])),
        "rest": lambda at, beat: not beat(at),
        "both": lambda at, a, b: a(at) and b(at),
        "either": lambda at, a, b: a(at) or b(at),
        "fixed": lambda at, n: n,
        "period": lambda at: at[1],
    }
    own, early = N("every", N("period")), N("early", N("fixed", 6))
    planted = [
        N("either", own, N("every", N("fixed", 4))),
        N("both", N("rest", own), early),
        N("either", N("both", early, N("every", N("fixed", 2))), N("late", N("fixed", 1), own)),
    ]
    return Family(
        Sketch(grammar, depth=4),
        meanings,
        _itemwise(5.6),
        Prior({"phase": Integer(0, 15), "period": Integer(3, 10)}),
        lambda rng: {"phase": rng.randrange(16), "period": rng.randint(3, 10)},
        _slipping((0, 1)),
        [N("bar", bar) for bar in planted],
    )


def _ciphers() -> Family:
    """A phrase and its encoding, under a key of its own. No error is allowed."""
    grammar = Grammar(
        code=Rule("code", Repeat("step", 4, 1)),
        step=[Rule("shift", "amount"), Rule("rotate", "amount"), Rule("cut", "amount"), Rule("reverse"), Rule("weave")],
        amount=[Rule("fixed", Integer(1, 8)), Rule("key")],
    )

    def shift(state: tuple[str, int], amount: Callable[[Any], int]) -> tuple[str, int]:
        return "".join(ascii_lowercase[(ord(c) - 97 + amount(state)) % 26] for c in state[0]), state[1]

    meanings: dict[str, Callable[..., Any]] = {
        "code": lambda own, steps: steps(own)[0],
        "shift": shift,
        "rotate": lambda state, n: (state[0][n(state) :] + state[0][: n(state)], state[1]),
        "cut": lambda state, n: (state[0][: -n(state)], state[1]),
        "reverse": lambda state: (state[0][::-1], state[1]),
        "weave": lambda state: (state[0][::2] + state[0][1::2], state[1]),
        "fixed": lambda state, n: n,
        "key": lambda state: state[1],
    }
    key = N("key")
    planted = [
        (N("reverse"), N("shift", key)),
        (N("rotate", key), N("shift", N("fixed", 3)), N("cut", N("fixed", 2))),
        (N("weave"), N("shift", key), N("rotate", N("fixed", 5)), N("reverse")),
    ]
    return Family(
        Sketch(grammar),
        meanings,
        lambda pair, made: 0.0 if pair[1] == made else math.inf,
        Prior(lambda pair: (pair[0], Integer(1, 8))),
        lambda rng: ("".join(rng.sample(WORDS, 3)), rng.randint(1, 8)),
        lambda rng, hidden, output: (hidden[0], output),
        [N("code", steps) for steps in planted],
    )


def _tickets() -> Family:
    """Serial numbers, each with a word and a number of its own."""
    grammar = Grammar(
        ticket=Rule("ticket", Repeat("piece", 8, 1)),
        piece=[
            Rule("text", Text(ascii_lowercase + "-#:[]", 6, 1)),
            Rule("word", "case"),
            Rule("digits", Integer(2, 5)),
        ],
        case=[Rule("plain"), Rule("loud", "case"), Rule("short", Integer(1, 4), "case")],
    )
    meanings: dict[str, Callable[..., Any]] = {
        "ticket": lambda own, pieces: pieces((*own, ""))[2],
        "text": lambda state, text: (*state[:2], state[2] + text),
        "word": lambda state, case: (*state[:2], state[2] + case(state[0])),
        "digits": lambda state, width: (*state[:2], f"{state[2]}{state[1]:0{width}}"),
        "plain": lambda word: word,
        "loud": lambda word, case: case(word).upper(),
        "short": lambda word, n, case: case(word)[:n],
    }

    def edits(seen: str, made: str) -> float:
        row = list(range(len(made) + 1))
        for i, a in enumerate(seen, 1):
            row, above = [i], row
            for j, b in enumerate(made):
                row.append(min(above[j] + (a != b), above[j + 1] + 1, row[j] + 1))
        return 10.0 * row[-1]

    word, loud = N("word", N("plain")), N("loud", N("plain"))
    planted = [
        (word, N("text", "-"), N("digits", 3)),
        (N("text", "ref#"), N("digits", 4), N("text", ":"), N("word", loud)),
        (N("word", N("short", 2, loud)), N("digits", 2), N("text", "["), word, N("text", "]")),
    ]
    return Family(
        Sketch(grammar),
        meanings,
        edits,
        Prior((Text(ascii_lowercase, 8, 1), Integer(0, 99))),
        lambda rng: (rng.choice(WORDS), rng.randrange(100)),
        lambda rng, hidden, output: output,
        [N("ticket", pieces) for pieces in planted],
    )


def _sieves() -> Family:
    """Sets of numbers below 60, each with two numbers of its own."""
    grammar = Grammar(
        numbers=[Rule(name, "number") for name in ("multiples", "below", "near")]
        + [Rule("ending", Subset(range(10), bits=3)), Rule("plus", "number", "numbers")]
        + [Rule(name, "numbers", "numbers") for name in ("union", "common", "except")],
        number=[Rule("fixed", Integer(1, 16)), Rule("step"), Rule("mark")],
    )
    meanings: dict[str, Callable[..., Any]] = {
        "multiples": lambda own, n: set(range(0, 60, n(own))),
        "below": lambda own, n: set(range(n(own))),
        "near": lambda own, n: set(range(max(0, n(own) - 4), n(own) + 5)),
        "ending": lambda own, digits: {n for n in range(60) if digits.get(n % 10)},
        "plus": lambda own, k, numbers: {(n + k(own)) % 60 for n in numbers(own)},
        "union": lambda own, a, b: a(own) | b(own),
        "common": lambda own, a, b: a(own) & b(own),
        "except": lambda own, a, b: a(own) - b(own),
        "fixed": lambda own, n: n,
        "step": lambda own: own[0],
        "mark": lambda own: own[1],
    }
    steps, mark = N("multiples", N("step")), N("mark")
    planted = [
        N("union", steps, N("near", mark)),
        N("except", N("plus", N("fixed", 1), steps), N("below", mark)),
        N("union", N("common", N("below", mark), N("ending", {1: True, 4: True, 7: True})), N("plus", mark, steps)),
    ]
    return Family(
        Sketch(grammar, depth=4),
        meanings,
        lambda seen, made: 7.0 * len(seen ^ made),
        Prior((Integer(2, 9), Integer(16, 47))),
        lambda rng: (rng.randint(2, 9), rng.randint(16, 47)),
        lambda rng, hidden, output: frozenset(output ^ {n for n in range(60) if rng.random() < SLIPS / 2}),
        planted,
    )


def _dances() -> Family:
    """Five dancers in an order of their own, seen after each round of one figure."""
    grammar = Grammar(
        dance=Rule("dance", Repeat("move", 4, 1)),
        move=[Rule("swap", "place", "place"), Rule("circle", "place"), Rule("turn", "place")],
        place=[Rule("at", Integer(0, 4)), Rule("round"), Rule("of", Choice("abcde"))],
    )

    def dance(order: Sequence[int], moves: Callable[[Any], Any]) -> list[str]:
        line, seen = ["abcde"[i] for i in order], []
        for done in range(5):
            line = moves((line, done))[0]
            seen += line
        return seen

    def swap(state: Any, a: Callable[[Any], int], b: Callable[[Any], int]) -> Any:
        line, i, j = list(state[0]), a(state), b(state)
        line[i], line[j] = line[j], line[i]
        return line, state[1]

    meanings: dict[str, Callable[..., Any]] = {
        "dance": dance,
        "swap": swap,
        "circle": lambda state, n: (state[0][n(state) :] + state[0][: n(state)], state[1]),
        "turn": lambda state, n: (state[0][: n(state)] + state[0][n(state) :][::-1], state[1]),
        "at": lambda state, n: n,
        "round": lambda state: state[1],
        "of": lambda state, dancer: state[0].index(dancer),
    }
    planted = [
        (N("circle", N("at", 2)), N("swap", N("at", 0), N("at", 3))),
        (N("turn", N("round")), N("circle", N("at", 1))),
        (N("swap", N("of", "c"), N("at", 4)), N("turn", N("at", 1)), N("circle", N("round"))),
    ]
    return Family(
        Sketch(grammar),
        meanings,
        _itemwise(7.6),
        Prior(Permutation(5)),
        lambda rng: tuple(rng.sample(range(5), 5)),
        _slipping("abcde"),
        [N("dance", moves) for moves in planted],
    )


def _signals() -> Family:
    """A sum of waves and decays over time, each with a size and a rate of its own."""
    times, scale = np.linspace(0, 4, 20), 0.05
    grammar = Grammar(
        signal=[Rule(name, "factor") for name in ("level", "decay", "wave", "ramp")]
        + [Rule(name, "signal", "signal") for name in ("sum", "product")],
        factor=[Rule("fixed", Real(-4, 4)), Rule("size"), Rule("rate")],
    )
    meanings: dict[str, Callable[..., Any]] = {
        "level": lambda own, k: np.full(len(times), k(own)),
        "decay": lambda own, k: np.exp(-k(own) * times),
        "wave": lambda own, k: np.cos(k(own) * times),
        "ramp": lambda own, k: k(own) * times,
        "sum": lambda own, a, b: a(own) + b(own),
        "product": lambda own, a, b: a(own) * b(own),
        "fixed": lambda own, k: k,
        "size": lambda own: own[0],
        "rate": lambda own: own[1],
    }
    size, rate = N("size"), N("rate")
    planted = [
        N("product", N("level", size), N("decay", rate)),
        N("sum", N("product", N("ramp", size), N("decay", rate)), N("level", N("fixed", 0.7))),
        N("product", N("level", size), N("product", N("wave", rate), N("decay", N("fixed", 0.4)))),
    ]
    return Family(
        Sketch(grammar, depth=4),
        meanings,
        noise.gaussian(scale),
        Prior((Real(0, 4), Real(0, 4))),
        lambda rng: (rng.uniform(1, 4), rng.uniform(0.5, 3)),
        lambda rng, hidden, output: tuple(round(float(y) + rng.gauss(0, scale), 3) for y in output),
        planted,
    )


FAMILIES = {make.__name__[1:]: make for make in (_rhythms, _ciphers, _tickets, _sieves, _dances, _signals)}
