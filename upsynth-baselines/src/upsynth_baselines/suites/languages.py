"""Formal languages: whether a generating program is learned from 1,000 strings, as in Yang and Piantadosi (2022).

Precision is the share of a system's samples that are in the language. Recall is the share of the test strings, most of
which the training data lacks, that cost at most 1.5 times their true bits plus 5.
"""

from __future__ import annotations

import json
import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean, median
from typing import NamedTuple

import upsynth
from upsynth import Dataset, InputError, read_text
from upsynth_baselines.results import Findings, Row, Table, percent
from upsynth_baselines.systems import Installed
from upsynth_baselines.trials import Finished, Options, Plan, Scores, Trial, digest, is_installed

TASKS = ()
STRINGS, REFERENCE_STRINGS, TEST_STRINGS = 1000, 100_000, 25
"""How many strings are drawn for training and for precision, to stand for a generated language, and for recall."""
LEAST_PRECISION, LEAST_RECALL = 0.95, 0.9
SURE_COUNT = 20
"""A generated language's reference is taken to be complete up to the length of a string that it has this often."""
QUICK_LANGUAGES = 1


def _count(rng: Random, stop: float = 0.4) -> int:
    return 1 + int(math.log(1 - rng.random()) / math.log(1 - stop))


def _word(rng: Random) -> str:
    return "".join(rng.choices("xy", k=_count(rng, 0.6)))


GENERATORS: dict[str, Callable[[Random], str]] = {
    "x^n y^n": lambda rng: "x" * (n := _count(rng)) + "y" * n,
    "x^n y^2n": lambda rng: "x" * (n := _count(rng)) + "yy" * n,
    "x^n y^m z^n w^m": lambda rng: "x" * (n := _count(rng)) + "y" * (m := _count(rng)) + "z" * n + "w" * m,
    "x^n y^m z^(n+m)": lambda rng: "x" * (n := _count(rng)) + "y" * (m := _count(rng)) + "z" * (n + m),
    "(xy)^n or (yx)^n": lambda rng: rng.choice(["xy", "yx"]) * _count(rng),
    "x^(2^n)": lambda rng: "x" * 2 ** min(_count(rng, 0.6), 10),
    "three copies": lambda rng: _word(rng) * 3,
    "palindromes": lambda rng: (word := _word(rng)) + word[::-1],
    "ABA": lambda rng: (first := rng.choice("pqrs")) + rng.choice("pqrs") + first,
    "three words": lambda rng: "".join(rng.choices(["pa", "tik", "o"], k=_count(rng, 0.6))),
}


class Sample(NamedTuple):
    """A language's training data, its `members` of up to `longest` symbols, and the true `bits` of its test strings."""

    training: Dataset
    members: frozenset[str]
    longest: int
    bits: dict[str, float]


Learner = Callable[[Dataset, Sequence[str]], tuple[list[str], list[float], float]]
"""Given training data and test strings, returns samples, the bits of each test string, and the seconds of learning."""


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    if not is_installed("languages"):
        raise InputError("it needs upsynth-languages; in a checkout: pip install ./docs/examples/upsynth-languages")
    languages: dict[str, tuple[object, Callable[[], Sample]]] = {}
    if folder := options.data_under("languages"):
        for path in sorted(folder.glob("*.json")):
            languages[path.stem] = digest((read_text(path), read_text(path.with_suffix(".txt")))), partial(_read, path)
        if not languages:
            raise InputError("has no language; each is a NAME.txt, with its reference in NAME.json", folder)
    else:
        for name in list(GENERATORS)[: QUICK_LANGUAGES if options.quick else None]:
            languages[name] = options.seed, partial(_generated, name, options.seed)
    systems: dict[str, Learner] = {
        "upsynth": partial(_learn_program, "extended", options),
        "upsynth, the paper's primitives": partial(_learn_program, "paper", options),
        "trigrams": partial(_learn_trigrams, options.seed),
    }
    trials = [
        Trial(name, system, (data, options.timeout, options.jobs), partial(_run, load, learn))
        for name, (data, load) in languages.items()
        for system, learn in systems.items()
    ]
    return Plan(trials, _findings)


def _read(path: Path) -> Sample:
    training = upsynth.read("languages", path.with_suffix(".txt"))
    try:
        reference = json.loads(read_text(path))
        return Sample(training, frozenset(reference["members"]), int(reference["longest"]), dict(reference["bits"]))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError('must be a JSON object with "members", "longest" and "bits"', path) from error


def _generated(name: str, seed: int) -> Sample:
    rng = Random(seed)
    training, reference = (Counter(GENERATORS[name](rng) for _ in range(n)) for n in (STRINGS, REFERENCE_STRINGS))
    ranked = [text for text, _ in reference.most_common()]
    tested = ([text for text in ranked if text not in training] or ranked)[:TEST_STRINGS]
    longest = max(len(text) for text in ranked if reference[text] >= SURE_COUNT)
    bits = {text: math.log2(REFERENCE_STRINGS / reference[text]) for text in tested}
    return Sample(Dataset.of(training, training.values()), frozenset(reference), longest, bits)


def _learn_program(
    primitives: str, options: Options, training: Dataset, tested: Sequence[str]
) -> tuple[list[str], list[float], float]:
    model = upsynth.learn("languages", training, settings={"primitives": primitives}, **options.effort)
    bits = [math.inf if found.bits is None else found.bits for found in upsynth.explain(model, Dataset.of(tested))]
    return upsynth.sample(model, STRINGS), bits, model.seconds


def _learn_trigrams(seed: int, training: Dataset, tested: Sequence[str]) -> tuple[list[str], list[float], float]:
    """Each symbol has its frequency after the two before it. A line break pads the start, and marks the end."""
    start, rng, following = time.perf_counter(), Random(seed), dict[str, Counter[str]]()

    def trigrams(text: str) -> list[tuple[str, str]]:
        padded = f"\n\n{text}\n"
        return [(padded[place : place + 2], padded[place + 2]) for place in range(len(text) + 1)]

    def draw() -> str:
        text = "\n\n"
        while len(text) == 2 or text[-1] != "\n":
            text += rng.choices(*zip(*following[text[-2:]].items(), strict=True))[0]
        return text.strip("\n")

    def symbol_bits(before: str, symbol: str) -> float:
        counts = following.get(before, Counter())
        return math.log2(counts.total() / counts[symbol]) if counts[symbol] else math.inf

    for observation in training.observations:
        for before, symbol in trigrams(observation.value):
            following.setdefault(before, Counter())[symbol] += observation.count
    seconds = time.perf_counter() - start
    bits = [sum(symbol_bits(*trigram) for trigram in trigrams(text)) for text in tested]
    return [draw() for _ in range(STRINGS)], bits, seconds


def _run(load: Callable[[], Sample], learn: Learner) -> Scores:
    sample = load()
    drawn, bits, seconds = learn(sample.training, list(sample.bits))
    short = [text for text in drawn if len(text) <= sample.longest]
    precision = fmean(text in sample.members for text in short) if len(short) >= len(drawn) / 10 else 0.0
    recall = fmean(own <= 1.5 * true + 5 for own, true in zip(bits, sample.bits.values(), strict=True))
    is_solved = precision >= LEAST_PRECISION and recall >= LEAST_RECALL
    return {"accuracy": is_solved, "precision": precision, "recall": recall, "seconds": seconds}


def _findings(finished: Finished) -> Findings:
    scores = {key: trials[0] for key, trials in finished.items()}
    rows, lines = [], []
    for key, own in scores.items():
        rows += [Row(*key, metric, own[metric]) for metric in ("precision", "recall", "seconds")]
        lines.append([*key, percent(own["precision"]), percent(own["recall"]), f"{own['seconds']:.1f}"])
    totals = []
    for system in dict.fromkeys(system for _, system in scores):
        trials = [own for (_, name), own in scores.items() if name == system]
        solved = f"{sum(own['accuracy'] for own in trials)} of {len(trials)}"
        totals.append([system, solved, f"{median(own['seconds'] for own in trials):.1f}"])
    note = f"A language is solved at a precision of {LEAST_PRECISION:.0%} and a recall of {LEAST_RECALL:.0%}."
    return Findings(
        rows,
        [
            Table("Formal languages", ["System", "Solved", "Median seconds"], totals, note),
            Table("Each language", ["Language", "System", "Precision, %", "Recall, %", "Seconds"], lines),
        ],
    )
