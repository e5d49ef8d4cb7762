"""Six small domains in plain Python, on which upsynth's general search is benchmarked.

A domain has a grammar of programs, a meaning for each rule, a noise model, and a prior on the hidden input that is
behind each observation. A meaning takes a state and then the rule's parts, and calls a part that is a subprogram on a
state. The root's state is the hidden input. Each domain also lists three programs, from which data is generated.
"""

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

ERROR_RATE = 0.02
"""The share of items that are wrong in the data."""
RIGHT_BITS = 0.03
"""The cost of an item that is right, which is about -log2(1 - ERROR_RATE)."""
WORDS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "inlet", "jetty", "kelp", "nettle")


@frozen(eq=False)
class ToyDomain:
    """A domain, and how to generate its data: `observe` turns a hidden input and an output into an observation."""

    sketch: Sketch
    meanings: Mapping[str, Callable[..., Any]]
    noise: NoiseModel
    prior: Prior
    draw_input: Callable[[Random], Any]
    observe: Callable[[Random, Any, Any], Any]
    programs: Sequence[Node]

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


def _with_errors(options: Sequence[Any]) -> Callable[[Random, Any, Any], Any]:
    """Returns an `observe` function that replaces a few items of the output with random options."""
    return lambda rng, hidden, output: tuple(
        rng.choice(options) if rng.random() < ERROR_RATE else item for item in output
    )


def _itemwise(wrong_bits: float) -> NoiseModel:
    """Returns a noise model that compares two sequences item by item."""
    return lambda observed, output: sum(RIGHT_BITS if a == b else wrong_bits for a, b in zip_longest(observed, output))


def _rhythms() -> ToyDomain:
    """Drum patterns of 48 ticks, each with a hidden phase and period. A beat's state is (time, period)."""
    grammar = Grammar(
        bar=Rule("bar", "beat"),
        beat=[Rule("every", "count"), Rule("early", "count"), Rule("late", "count", "beat"), Rule("rest", "beat")]
        + [Rule(name, "beat", "beat") for name in ("both", "either")],
        count=[Rule("fixed", Integer(1, 8)), Rule("period")],
    )
    meanings: dict[str, Callable[..., Any]] = {
        "bar": lambda hidden, beat: [int(beat((t + hidden["phase"], hidden["period"]))) for t in range(48)],
        "every": lambda state, n: state[0] % n(state) == 0,
        "early": lambda state, n: state[0] % 16 < n(state),
        "late": lambda state, n, beat: beat((state[0] - n(state), state[1])),
        "rest": lambda state, beat: not beat(state),
        "both": lambda state, a, b: a(state) and b(state),
        "either": lambda state, a, b: a(state) or b(state),
        "fixed": lambda state, n: n,
        "period": lambda state: state[1],
    }
    periodic, early = Node("every", Node("period")), Node("early", Node("fixed", 6))
    programs = [
        Node("either", periodic, Node("every", Node("fixed", 4))),
        Node("both", Node("rest", periodic), early),
        Node("either", Node("both", early, Node("every", Node("fixed", 2))), Node("late", Node("fixed", 1), periodic)),
    ]
    return ToyDomain(
        Sketch(grammar, depth=4),
        meanings,
        _itemwise(5.6),
        Prior({"phase": Integer(0, 15), "period": Integer(3, 10)}),
        lambda rng: {"phase": rng.randrange(16), "period": rng.randint(3, 10)},
        _with_errors((0, 1)),
        [Node("bar", bar) for bar in programs],
    )


def _ciphers() -> ToyDomain:
    """Pairs of a phrase and its exact encoding under a hidden key. A step's state is (text, key)."""
    grammar = Grammar(
        code=Rule("code", Repeat("step", 4, 1)),
        step=[Rule("shift", "amount"), Rule("rotate", "amount"), Rule("cut", "amount"), Rule("reverse"), Rule("weave")],
        amount=[Rule("fixed", Integer(1, 8)), Rule("key")],
    )

    def shift(state: tuple[str, int], amount: Callable[[Any], int]) -> tuple[str, int]:
        text, key = state
        return "".join(ascii_lowercase[(ord(letter) - ord("a") + amount(state)) % 26] for letter in text), key

    meanings: dict[str, Callable[..., Any]] = {
        "code": lambda hidden, steps: steps(hidden)[0],
        "shift": shift,
        "rotate": lambda state, n: (state[0][n(state) :] + state[0][: n(state)], state[1]),
        "cut": lambda state, n: (state[0][: -n(state)], state[1]),
        "reverse": lambda state: (state[0][::-1], state[1]),
        "weave": lambda state: (state[0][::2] + state[0][1::2], state[1]),
        "fixed": lambda state, n: n,
        "key": lambda state: state[1],
    }
    key = Node("key")
    programs = [
        (Node("reverse"), Node("shift", key)),
        (Node("rotate", key), Node("shift", Node("fixed", 3)), Node("cut", Node("fixed", 2))),
        (Node("weave"), Node("shift", key), Node("rotate", Node("fixed", 5)), Node("reverse")),
    ]
    return ToyDomain(
        Sketch(grammar),
        meanings,
        lambda pair, output: 0.0 if pair[1] == output else math.inf,
        Prior(lambda pair: (pair[0], Integer(1, 8))),
        lambda rng: ("".join(rng.sample(WORDS, 3)), rng.randint(1, 8)),
        lambda rng, hidden, output: (hidden[0], output),
        [Node("code", steps) for steps in programs],
    )


def _tickets() -> ToyDomain:
    """Serial numbers, each made from a hidden word and number. A piece's state is (word, number, text so far)."""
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
        "ticket": lambda hidden, pieces: pieces((*hidden, ""))[2],
        "text": lambda state, text: (*state[:2], state[2] + text),
        "word": lambda state, case: (*state[:2], state[2] + case(state[0])),
        "digits": lambda state, width: (*state[:2], f"{state[2]}{state[1]:0{width}}"),
        "plain": lambda word: word,
        "loud": lambda word, case: case(word).upper(),
        "short": lambda word, n, case: case(word)[:n],
    }

    def edit_bits(observed: str, output: str) -> float:
        """Returns 10 bits for each edit of the Levenshtein distance."""
        row = list(range(len(output) + 1))
        for i, a in enumerate(observed, 1):
            row, above = [i], row
            for j, b in enumerate(output):
                row.append(min(above[j] + (a != b), above[j + 1] + 1, row[j] + 1))
        return 10.0 * row[-1]

    word, loud = Node("word", Node("plain")), Node("loud", Node("plain"))
    programs = [
        (word, Node("text", "-"), Node("digits", 3)),
        (Node("text", "ref#"), Node("digits", 4), Node("text", ":"), Node("word", loud)),
        (Node("word", Node("short", 2, loud)), Node("digits", 2), Node("text", "["), word, Node("text", "]")),
    ]
    return ToyDomain(
        Sketch(grammar),
        meanings,
        edit_bits,
        Prior((Text(ascii_lowercase, 8, 1), Integer(0, 99))),
        lambda rng: (rng.choice(WORDS), rng.randrange(100)),
        lambda rng, hidden, output: output,
        [Node("ticket", pieces) for pieces in programs],
    )


def _sieves() -> ToyDomain:
    """Sets of numbers below 60. The hidden input, which is also every rule's state, is the numbers (step, mark)."""
    grammar = Grammar(
        numbers=[Rule(name, "number") for name in ("multiples", "below", "near")]
        + [Rule("ending", Subset(range(10), bits=3)), Rule("plus", "number", "numbers")]
        + [Rule(name, "numbers", "numbers") for name in ("union", "common", "except")],
        number=[Rule("fixed", Integer(1, 16)), Rule("step"), Rule("mark")],
    )
    meanings: dict[str, Callable[..., Any]] = {
        "multiples": lambda hidden, n: set(range(0, 60, n(hidden))),
        "below": lambda hidden, n: set(range(n(hidden))),
        "near": lambda hidden, n: set(range(max(0, n(hidden) - 4), n(hidden) + 5)),
        "ending": lambda hidden, digits: {n for n in range(60) if digits.get(n % 10)},
        "plus": lambda hidden, k, numbers: {(n + k(hidden)) % 60 for n in numbers(hidden)},
        "union": lambda hidden, a, b: a(hidden) | b(hidden),
        "common": lambda hidden, a, b: a(hidden) & b(hidden),
        "except": lambda hidden, a, b: a(hidden) - b(hidden),
        "fixed": lambda hidden, n: n,
        "step": lambda hidden: hidden[0],
        "mark": lambda hidden: hidden[1],
    }
    steps, mark = Node("multiples", Node("step")), Node("mark")
    programs = [
        Node("union", steps, Node("near", mark)),
        Node("except", Node("plus", Node("fixed", 1), steps), Node("below", mark)),
        Node(
            "union",
            Node("common", Node("below", mark), Node("ending", {1: True, 4: True, 7: True})),
            Node("plus", mark, steps),
        ),
    ]
    return ToyDomain(
        Sketch(grammar, depth=4),
        meanings,
        lambda observed, output: 7.0 * len(observed ^ output),
        Prior((Integer(2, 9), Integer(16, 47))),
        lambda rng: (rng.randint(2, 9), rng.randint(16, 47)),
        lambda rng, hidden, output: frozenset(output ^ {n for n in range(60) if rng.random() < ERROR_RATE / 2}),
        programs,
    )


def _dances() -> ToyDomain:
    """Five dancers who start in a hidden order, and are seen after each round. A move's state is (line, round)."""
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
    programs = [
        (Node("circle", Node("at", 2)), Node("swap", Node("at", 0), Node("at", 3))),
        (Node("turn", Node("round")), Node("circle", Node("at", 1))),
        (Node("swap", Node("of", "c"), Node("at", 4)), Node("turn", Node("at", 1)), Node("circle", Node("round"))),
    ]
    return ToyDomain(
        Sketch(grammar),
        meanings,
        _itemwise(7.6),
        Prior(Permutation(5)),
        lambda rng: tuple(rng.sample(range(5), 5)),
        _with_errors("abcde"),
        [Node("dance", moves) for moves in programs],
    )


def _signals() -> ToyDomain:
    """Noisy sums and products of waves and decays. The hidden input, and every rule's state, is (size, rate)."""
    times, scale = np.linspace(0, 4, 20), 0.05
    grammar = Grammar(
        signal=[Rule(name, "factor") for name in ("level", "decay", "wave", "ramp")]
        + [Rule(name, "signal", "signal") for name in ("sum", "product")],
        factor=[Rule("fixed", Real(-4, 4)), Rule("size"), Rule("rate")],
    )
    meanings: dict[str, Callable[..., Any]] = {
        "level": lambda hidden, k: np.full(len(times), k(hidden)),
        "decay": lambda hidden, k: np.exp(-k(hidden) * times),
        "wave": lambda hidden, k: np.cos(k(hidden) * times),
        "ramp": lambda hidden, k: k(hidden) * times,
        "sum": lambda hidden, a, b: a(hidden) + b(hidden),
        "product": lambda hidden, a, b: a(hidden) * b(hidden),
        "fixed": lambda hidden, k: k,
        "size": lambda hidden: hidden[0],
        "rate": lambda hidden: hidden[1],
    }
    size, rate = Node("size"), Node("rate")
    programs = [
        Node("product", Node("level", size), Node("decay", rate)),
        Node("sum", Node("product", Node("ramp", size), Node("decay", rate)), Node("level", Node("fixed", 0.7))),
        Node("product", Node("level", size), Node("product", Node("wave", rate), Node("decay", Node("fixed", 0.4)))),
    ]
    return ToyDomain(
        Sketch(grammar, depth=4),
        meanings,
        noise.gaussian(scale),
        Prior((Real(0, 4), Real(0, 4))),
        lambda rng: (rng.uniform(1, 4), rng.uniform(0.5, 3)),
        lambda rng, hidden, output: tuple(round(float(y) + rng.gauss(0, scale), 3) for y in output),
        programs,
    )


DOMAINS = {
    "rhythms": _rhythms,
    "ciphers": _ciphers,
    "tickets": _tickets,
    "sieves": _sieves,
    "dances": _dances,
    "signals": _signals,
}
