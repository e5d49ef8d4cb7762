"""The benchmark of formal languages: learn a program that generates a language, as in Yang and Piantadosi (2022).

A system learns from 1,000 strings of the language, and is scored in two ways. Precision is the share of its own samples
that are in the language. Recall is the share of the test strings, most of which the training data lacks, to which it
gives not many more bits than the true distribution does. A trigram model is the baseline.
"""

from __future__ import annotations

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean, median
from typing import NamedTuple

import upsynth
from upsynth import Dataset, InputError, read_text
from upsynth_baselines.results import Findings, Results, Scores, Table, percent
from upsynth_baselines.suites.datasets import read_json
from upsynth_baselines.systems import Solvers
from upsynth_baselines.trials import Options, Plan, Trial, digest

TASKS = ()
TRAINING_STRINGS, SAMPLED_STRINGS, TEST_STRINGS = 1000, 1000, 25
REFERENCE_STRINGS, SURE_COUNT = 100_000, 20
"""A generated language is represented by a sample of this size. The sample is taken to hold every member up to the
length of the longest string that occurs in it `SURE_COUNT` times."""
LEAST_CHECKED_SHARE = 0.1
"""Precision is 0 unless this share of a system's samples are short enough to look up among the known members."""
RECALL_FACTOR, RECALL_SLACK_BITS = 1.5, 5
"""A test string is recalled if it costs at most this factor times its true bits, plus this slack."""
SOLVED_PRECISION, SOLVED_RECALL = 0.95, 0.9
QUICK_LANGUAGES = 1


def _count(rng: Random, stop: float = 0.4) -> int:
    """Returns a number from 1 up, with a geometric distribution."""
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
"""The languages that are used without `--data`. Each function draws one string."""


class Target(NamedTuple):
    """A language to learn: training data, all `members` of up to `longest` symbols, and the test strings' true bits."""

    training: Dataset
    members: frozenset[str]
    longest: int
    true_bits: dict[str, float]


class Answer(NamedTuple):
    """A system's samples, the bits that it gives each test string, and the seconds that it took to learn."""

    samples: list[str]
    bits: list[float]
    seconds: float


Learner = Callable[[Dataset, Sequence[str]], Answer]
"""Takes the training data and the test strings."""


def plan(options: Options, rivals: Solvers) -> Plan:
    languages: dict[str, tuple[str, Callable[[], Target]]] = {}  # The digest of each one's files, and its loader.
    if folder := options.data_under("languages"):
        for path in sorted(folder.glob("*.json")):
            languages[path.stem] = digest((read_text(path), read_text(path.with_suffix(".txt")))), partial(_read, path)
        if not languages:
            raise InputError("has no language; each is a NAME.txt, with its reference in NAME.json", folder)
    else:
        for name in list(GENERATORS)[: QUICK_LANGUAGES if options.quick else None]:
            languages[name] = "", partial(_generate, name, options.seed)
    systems: dict[str, Learner] = {
        "upsynth": partial(_learn_program, "extended", options),
        "upsynth, the paper's primitives": partial(_learn_program, "paper", options),
        "trigrams": partial(_learn_trigrams, options.seed),
    }
    trials = [
        Trial(name, system, data, partial(_score, load, learn))
        for name, (data, load) in languages.items()
        for system, learn in systems.items()
    ]
    return Plan(trials, _findings)


def _read(path: Path) -> Target:
    training = upsynth.read("languages", path.with_suffix(".txt"))
    return read_json(
        path,
        lambda fields: Target(training, frozenset(fields["members"]), int(fields["longest"]), dict(fields["bits"])),
        'must be a JSON object with "members", "longest" and "bits"',
    )


def _generate(name: str, seed: int) -> Target:
    """Draws a language's data. The test strings are the commonest that the training data lacks, if it lacks any."""
    rng, draw = Random(seed), GENERATORS[name]
    training = Counter(draw(rng) for _ in range(TRAINING_STRINGS))
    reference = Counter(draw(rng) for _ in range(REFERENCE_STRINGS))
    ranked = [text for text, _ in reference.most_common()]
    unseen = [text for text in ranked if text not in training]
    true_bits = {text: math.log2(REFERENCE_STRINGS / reference[text]) for text in (unseen or ranked)[:TEST_STRINGS]}
    longest = max(len(text) for text in ranked if reference[text] >= SURE_COUNT)
    return Target(Dataset.of(training, training.values()), frozenset(reference), longest, true_bits)


def _learn_program(primitives: str, options: Options, training: Dataset, tested: Sequence[str]) -> Answer:
    model = upsynth.learn("languages", training, settings={"primitives": primitives}, **options.effort)
    bits = [math.inf if found.bits is None else found.bits for found in upsynth.explain(model, Dataset.of(tested))]
    return Answer(upsynth.sample(model, SAMPLED_STRINGS), bits, model.seconds)


def _learn_trigrams(seed: int, training: Dataset, tested: Sequence[str]) -> Answer:
    """Fits a trigram model with no smoothing. Two line breaks pad the start of a string, and one marks its end."""
    start, rng = time.perf_counter(), Random(seed)
    followers = defaultdict[str, Counter[str]](Counter)

    def trigrams(text: str) -> list[tuple[str, str]]:
        padded = f"\n\n{text}\n"
        return [(padded[i : i + 2], padded[i + 2]) for i in range(len(text) + 1)]

    def draw() -> str:
        text = "\n\n"
        while True:
            counts = followers[text[-2:]]
            (symbol,) = rng.choices(list(counts), list(counts.values()))
            if symbol == "\n":
                return text[2:]
            text += symbol

    def symbol_bits(before: str, symbol: str) -> float:
        counts = followers[before]
        return math.log2(counts.total() / counts[symbol]) if counts[symbol] else math.inf

    for observation in training.observations:
        for before, symbol in trigrams(observation.value):
            followers[before][symbol] += observation.count
    seconds = time.perf_counter() - start
    bits = [sum(symbol_bits(*trigram) for trigram in trigrams(text)) for text in tested]
    return Answer([draw() for _ in range(SAMPLED_STRINGS)], bits, seconds)


def _score(load: Callable[[], Target], learn: Learner) -> Scores:
    """Runs one system on one language. The `accuracy` is whether it solved the language."""
    target = load()
    answer = learn(target.training, list(target.true_bits))
    checked = [text in target.members for text in answer.samples if len(text) <= target.longest]
    precision = fmean(checked) if len(checked) >= LEAST_CHECKED_SHARE * len(answer.samples) else 0.0
    allowed_bits = [RECALL_FACTOR * bits + RECALL_SLACK_BITS for bits in target.true_bits.values()]
    recall = fmean(bits <= allowed for bits, allowed in zip(answer.bits, allowed_bits, strict=True))
    is_solved = precision >= SOLVED_PRECISION and recall >= SOLVED_RECALL
    return {"accuracy": is_solved, "precision": precision, "recall": recall, "seconds": answer.seconds}


def _findings(results: Results) -> Findings:
    summary = []
    for system in results.systems:
        trials = results.of(system).values()
        solved = f"{sum(scores['accuracy'] for scores in trials)} of {len(trials)}"
        seconds = median(scores["seconds"] for scores in trials)
        summary.append({"System": system, "Solved": solved, "Median seconds": f"{seconds:.1f}"})
    details = [
        {
            "Language": language,
            "System": system,
            "Precision, %": percent(scores["precision"]),
            "Recall, %": percent(scores["recall"]),
            "Seconds": f"{scores['seconds']:.1f}",
        }
        for language, system, scores in results
    ]
    note = f"A language is solved at a precision of {SOLVED_PRECISION:.0%} and a recall of {SOLVED_RECALL:.0%}."
    return Findings([Table("Formal languages", summary, note), Table("Each language", details)])
