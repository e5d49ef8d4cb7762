"""The list functions of Rule and others (2024): learn from ten pairs, and give the eleventh output."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import upsynth
from upsynth_baselines.trials import Options, Scores, Trial, digest

PREFIX = "lists-"
QUICK_STEP = 25
"""A quick run takes every so-manyth concept."""


def concepts_file(options: Options) -> Path | None:
    """The file concepts.jsonl under `--data`, if there is one."""
    folder = options.data_under("lists")
    return path if folder and (path := folder / "concepts.jsonl").exists() else None


def trials(options: Options) -> Iterator[Trial]:
    """One for each concept in concepts.jsonl, if `--data` has that file."""
    if path := concepts_file(options):
        for number, pairs in _concepts(path)[:: QUICK_STEP if options.quick else 1]:
            inputs = digest(pairs), options.timeout
            yield Trial(f"{PREFIX}{number}", "upsynth", inputs, partial(_learn_and_predict, pairs, options))


def _concepts(path: Path) -> list[Any]:
    def parse(line: str) -> tuple[int, Any]:
        try:
            concept = json.loads(line)
            return int(concept["number"]), [(given, made) for given, made in concept["pairs"]]
        except (KeyError, TypeError) as error:
            raise ValueError('expected {"number": N, "pairs": [[input, output], ...]}') from error

    return [observation.value for observation in upsynth.read_lines([path], parse).observations]


def _learn_and_predict(pairs: Any, options: Options) -> Scores:
    *examples, (question, answer) = pairs
    model = upsynth.learn("lists", upsynth.Dataset.of(examples), **options.effort)
    (completion,) = upsynth.complete(model, upsynth.Dataset.of([(question, None)]))
    return {
        "accuracy": float(bool(completion.answers) and completion.answers[0].value == answer),
        "bits": model.bits.total,
        "work": model.programs_tried,
        "whole_seconds": model.seconds,
    }
