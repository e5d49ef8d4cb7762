"""Runs a second on integer recurrences, written once as typed functions and once as a grammar with meanings.

A run is one program on one hidden input, with its noise. The typed functions are scored in arrays, and the meanings one
run at a time.
"""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Annotated, Any

import upsynth
from upsynth import Grammar, Integer, Language, Prior, Rule, Sketch, hookimpl
from upsynth_baselines.trials import Options, Scores

LENGTH, LARGEST, SEQUENCES, SLIP_RATE = 10, 10**6, 20, 0.02
HIDDEN = {"first": Integer(0, 31), "second": Integer(0, 31), "k": Integer(0, 7)}
RECURRENCES = {
    "sum": "add(add(last, before), k)",
    "congruence": "mod(add(times(last, k), n), 11)",
    "hailstone": "half(last) if is_even(last) else add(times(last, 5), k)",
}


def add(a: int, b: int) -> int:
    return a + b


def subtract(a: int, b: int) -> int:
    return a - b


def times(a: int, b: int) -> int:
    return a * b


def mod(a: int, modulus: Annotated[int, Integer(2, 17)]) -> int:
    return a % modulus


def half(a: int) -> int:
    return a // 2


def is_even(a: int) -> bool:
    return a % 2 == 0


def unroll(term: Callable[[int, int, int], int], first: int, second: int) -> list[int]:
    values = [first, second]
    while len(values) < LENGTH:
        values.append(max(-LARGEST, min(LARGEST, term(values[-1], values[-2], len(values)))))
    return values


def slips(observed: Any, output: Any) -> float:
    return sum(0.03 if a == b else 18 for a, b in zip(observed, output, strict=True))


TYPED = Language(
    [add, subtract, times, mod, half, is_even, unroll],
    output=list[int],
    hidden=HIDDEN,
    constants={int: Integer(1, 8)},
    noise=slips,
)


class Untyped:
    """The same recurrences as four hooks."""

    @hookimpl
    def upsynth_grammar(self) -> Sketch:
        terms = [
            *map(Rule, ["last", "before", "n", "k"]),
            Rule("number", Integer(1, 8), show="{}"),
            *(Rule(name, "term", "term") for name in ("add", "subtract", "times")),
            Rule("mod", "term", Integer(2, 17)),
            Rule("half", "term"),
            Rule("if last is even", "term", "term"),
        ]
        return Sketch(Grammar(sequence=Rule("unroll", "term"), term=terms), concrete_only=True)

    @hookimpl
    def upsynth_denotation(self) -> upsynth.Denotation:
        def sequence(hidden: dict[str, int], term: Callable[[tuple[int, ...]], int]) -> list[int]:
            k = hidden["k"]
            return unroll(lambda last, before, n: term((last, before, n, k)), hidden["first"], hidden["second"])

        return {
            "unroll": sequence,
            "last": lambda state: state[0],
            "before": lambda state: state[1],
            "n": lambda state: state[2],
            "k": lambda state: state[3],
            "number": lambda state, number: number,
            "add": lambda state, a, b: a(state) + b(state),
            "subtract": lambda state, a, b: a(state) - b(state),
            "times": lambda state, a, b: a(state) * b(state),
            "mod": lambda state, a, modulus: a(state) % modulus,
            "half": lambda state, a: a(state) // 2,
            "if last is even": lambda state, a, b: b(state) if state[0] % 2 else a(state),
        }

    @hookimpl
    def upsynth_noise_model(self) -> upsynth.NoiseModel:
        return slips

    @hookimpl
    def upsynth_input_prior(self) -> Prior:
        return Prior(HIDDEN)


DOMAINS = {"upsynth": TYPED, "upsynth-hooks": Untyped}


def sequences(name: str, seed: int) -> tuple[list[list[int]], float]:
    """Sequences of one recurrence with some slips, and the bits of those slips."""
    rng = Random(f"{name} {seed}")
    run = TYPED.function(f"unroll(lambda last, before, n: {RECURRENCES[name]}, first, second)")
    clean = [run(*(hole.draw(rng) for hole in HIDDEN.values())) for _ in range(SEQUENCES)]
    observed = [[rng.randrange(100) if rng.random() < SLIP_RATE else term for term in terms] for terms in clean]
    return observed, sum(map(slips, observed, clean))


def measure(name: str, form: str, options: Options) -> Scores:
    """On one worker. A case is solved when it leaves no more noise than the planted recurrence does."""
    values, planted_noise = sequences(name, options.seed)
    effort: dict[str, Any] = options.effort | {"jobs": 1}
    model = upsynth.learn(DOMAINS[form], upsynth.Dataset.of(values), **effort)
    return {
        "runs_a_second": model.runs / model.seconds,
        "programs_a_second": model.programs_tried / model.seconds,
        "accuracy": float(model.bits.noise <= planted_noise + 0.01),
        "bits": model.bits.total,
    }
