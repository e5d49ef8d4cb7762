"""The benchmark of the search's throughput: how many runs it makes in a second, on integer recurrences.

A run is one program on one hidden input, with its noise. The same domain is written twice: as typed functions, which
the search scores in arrays, and as a grammar with a meaning for each rule, which it scores one run at a time.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Annotated, Any

import upsynth
from upsynth import Grammar, Integer, Language, Prior, Rule, Sketch, hookimpl
from upsynth_baselines.results import Findings, Results, Scores, Table
from upsynth_baselines.trials import Options, Plan, Trial

SEQUENCES, LENGTH, LARGEST = 20, 10, 10**6
"""The number of observed sequences, the number of terms in each, and the limit on a term's size."""
ERROR_RATE, RIGHT_BITS, WRONG_BITS = 0.02, 0.03, 18
"""The share of terms that are replaced by random numbers, and what the noise model charges for each term."""
SLACK_BITS = 0.01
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
    """Returns the sequence in which each term is a function of the last, the one before that, and its position."""
    values = [first, second]
    while len(values) < LENGTH:
        values.append(max(-LARGEST, min(LARGEST, term(values[-1], values[-2], len(values)))))
    return values


def noise_bits(observed: Any, output: Any) -> float:
    return sum(RIGHT_BITS if a == b else WRONG_BITS for a, b in zip(observed, output, strict=True))


TYPED = Language(
    [add, subtract, times, mod, half, is_even, unroll],
    output=list[int],
    hidden=HIDDEN,
    constants={int: Integer(1, 8)},
    noise=noise_bits,
)


class Untyped:
    """The same recurrences as a grammar with meanings. A term's state is the tuple (last, before, n, k)."""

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
        return noise_bits

    @hookimpl
    def upsynth_input_prior(self) -> Prior:
        return Prior(HIDDEN)


DOMAINS = {"upsynth": TYPED, "upsynth-hooks": Untyped}


def plan(options: Options) -> Plan:
    trials = [
        Trial(f"recurrence-{name}", system, None, partial(_measure, name, system, options))
        for name in list(RECURRENCES)[: 1 if options.quick else None]
        for system in DOMAINS
    ]
    return Plan(trials, _findings)


def _measure(name: str, system: str, options: Options) -> Scores:
    """Learns a recurrence on one worker. It is solved if no more noise is left than the true recurrence leaves."""
    rng = Random(f"{name} {options.seed}")
    recurrence = TYPED.function(f"unroll(lambda last, before, n: {RECURRENCES[name]}, first, second)")
    clean = [recurrence(*(hole.draw(rng) for hole in HIDDEN.values())) for _ in range(SEQUENCES)]
    observed = [[rng.randrange(100) if rng.random() < ERROR_RATE else term for term in terms] for terms in clean]
    effort: dict[str, Any] = options.effort | {"jobs": 1}
    model = upsynth.learn(DOMAINS[system], upsynth.Dataset.of(observed), **effort)
    return {
        "runs_a_second": model.runs / model.seconds,
        "programs_a_second": model.programs_tried / model.seconds,
        "accuracy": model.bits.noise <= sum(map(noise_bits, observed, clean)) + SLACK_BITS,
        "bits": model.bits.total,
    }


def _findings(results: Results) -> Findings:
    lines = [
        {
            "Recurrence": task.removeprefix("recurrence-"),
            "Written as": "typed functions" if system == "upsynth" else "hooks",
            "Runs a second": f"{scores['runs_a_second']:,.0f}",
            "Programs a second": f"{scores['programs_a_second']:,.0f}",
            "Solved": "yes" if scores["accuracy"] else "no",
        }
        for task, system, scores in results
    ]
    note = (
        "A run is one program on one hidden input, with its noise. The rates are over the whole search, on one worker."
    )
    return Findings([Table("Throughput", lines, note)])
