"""The benchmark of list functions from Rule and others (2024).

A concept is a function from lists of numbers to lists of numbers, given as eleven pairs of an input and an output.
upsynth learns from the first ten, and is right if it predicts the last output.
"""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

import upsynth
from upsynth_baselines.results import Findings, Results, Scores, Table
from upsynth_baselines.trials import Options, Plan, Trial, digest

PREFIX = "lists-"
QUICK_STEP = 25
"""A quick run takes one concept in this many."""
NUMBER_RANGES = ((1, 100), (101, 250))
"""The concepts are reported in these two sets, as in the paper."""


def concepts_file(options: Options) -> Path | None:
    """Returns the file concepts.jsonl under `--data`, if there is one."""
    folder = options.data_under("lists")
    return path if folder and (path := folder / "concepts.jsonl").exists() else None


def plan(options: Options) -> Plan:
    path = concepts_file(options)
    concepts = [line.value for line in upsynth.read_lines([path], _parse_concept).observations] if path else []
    trials = [
        Trial(f"{PREFIX}{number}", "upsynth", digest(pairs), partial(_learn_and_predict, pairs, options))
        for number, pairs in concepts[:: QUICK_STEP if options.quick else 1]
    ]
    return Plan(trials, _findings)


def _parse_concept(line: str) -> tuple[int, list[tuple[Any, Any]]]:
    try:
        concept = json.loads(line)
        return int(concept["number"]), [(given, output) for given, output in concept["pairs"]]
    except (KeyError, TypeError) as error:
        raise ValueError('expected {"number": N, "pairs": [[input, output], ...]}') from error


def _learn_and_predict(pairs: list[tuple[Any, Any]], options: Options) -> Scores:
    *examples, (question, answer) = pairs
    model = upsynth.learn("lists", upsynth.Dataset.of(examples), **options.effort)
    (completion,) = upsynth.complete(model, upsynth.Dataset.of([(question, None)]))
    is_right = bool(completion.answers) and completion.answers[0].value == answer
    return {
        "accuracy": is_right,
        "bits": model.bits.total,
        "work": model.programs_tried,
        "whole_seconds": model.seconds,
    }


def _findings(results: Results) -> Findings:
    lines = []
    for low, high in NUMBER_RANGES:
        if trials := [scores for task, _, scores in results if low <= int(task.removeprefix(PREFIX)) <= high]:
            lines.append(
                {
                    "Concepts": f"{low} to {high}",
                    "Tried": str(len(trials)),
                    "Right": f"{fmean(scores['accuracy'] for scores in trials):.1%}",
                    "Median seconds": f"{median(scores['whole_seconds'] for scores in trials):.1f}",
                }
            )
    note = "Each function is learned from ten pairs, and is right if it gives the eleventh output."
    return Findings([Table("List functions", lines, note)])
