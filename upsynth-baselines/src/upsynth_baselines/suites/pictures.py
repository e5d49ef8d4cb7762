"""What the benchmarks of visual concepts share: problems with two classes of pictures, and few-shot scoring.

A system learns from a few labelled examples of each class, and then labels other pictures, called queries. It gets each
picture together with its parse, which is the list of shapes that upsynth-vision finds in it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from attrs import field, frozen
from PIL import Image, ImageOps

import upsynth
import upsynth_vision
from upsynth import Dataset, InputError, Prediction, find_files, read_bytes
from upsynth_baselines.results import Scores
from upsynth_baselines.systems import Solvers
from upsynth_baselines.tasks import FewShot
from upsynth_baselines.trials import Options, Trial, digest

LABELS = ("negative", "positive")
SOLVED_ACCURACY = 0.9
"""A system has solved a problem if it labels this share of the queries correctly."""


class Example(NamedTuple):
    picture: Image.Image
    parse: upsynth_vision.Scene
    label: str


Split = tuple[Sequence[Example], Sequence[Example]]
"""The examples to learn from, and the queries."""


@frozen(eq=False)
class Problem:
    """Two classes of pictures. `files` has each class's paths.

    Without files, `name` is the number of one of upsynth-vision's generators, which draws `count` pictures of each
    class from `generator_seed`.
    """

    name: str
    files: Mapping[str, Sequence[Path]] = field(factory=dict)
    count: int = 0
    generator_seed: int = 0

    def digest(self) -> str:
        return digest([digest(read_bytes(path)) for paths in self.files.values() for path in paths])


def read_problems(folder: Path, fewest: int) -> list[Problem]:
    """Returns a problem for each subfolder that has a folder for a class. A class needs `fewest` pictures."""
    problems = []
    for path in sorted(folder.iterdir()):
        if any((path / label).is_dir() for label in LABELS):
            problems.append(Problem(path.name, {label: _class_files(path, label, fewest) for label in LABELS}))
    if not problems:
        raise InputError("holds no problem: a folder with the subfolders positive and negative", folder)
    return problems


def _class_files(folder: Path, label: str, fewest: int) -> Sequence[Path]:
    if not (folder / label).is_dir():
        raise InputError(f"has no subfolder {label}", folder)
    files, _ = find_files([folder / label], upsynth_vision.SUFFIXES)
    if len(files) < fewest:
        raise InputError(f"has {len(files)} pictures; a class needs {fewest} or more", folder / label)
    return files


@lru_cache(maxsize=1)
def examples_of(problem: Problem) -> dict[str, list[Example]]:
    """Returns each class's examples. The last result is kept, since a problem's trials run one after another."""
    if problem.files:
        return {label: [_read_example(path, label) for path in problem.files[label]] for label in LABELS}
    drawn = upsynth_vision.generate(int(problem.name), problem.count, problem.generator_seed)
    return {
        label: [Example(picture, upsynth_vision.parse(picture, blank=True), label) for picture in drawn[label]]
        for label in LABELS
    }


def _read_example(path: Path, label: str) -> Example:
    """Reads a picture in greyscale, upright and on a white background."""
    parse = upsynth_vision.parse(path, blank=True)  # This comes first, because its error names a bad file.
    with Image.open(path) as picture:
        upright = ImageOps.exif_transpose(picture).convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    return Example(on_white.convert("L"), parse, label)


def few_shot_task(train: Sequence[Example], queries: Sequence[Example], seed: int) -> FewShot:
    return FewShot(
        pictures=[example.picture for example in train],
        parses=[example.parse for example in train],
        labels=[example.label for example in train],
        queries=[query.picture for query in queries],
        query_parses=[query.parse for query in queries],
        seed=seed,
    )


def few_shot_trials(
    problem: Problem,
    splits: Sequence[Callable[[], Split]],
    grammars: Mapping[str, str],
    options: Options,
    rivals: Solvers,
) -> list[Trial]:
    """Returns a trial for each system on each split. `grammars` has the grammar of each of upsynth's systems."""

    def score_rival(solve: Callable[[FewShot], Any], split: Callable[[], Split]) -> Scores:
        train, queries = split()
        return scores_of(solve(few_shot_task(train, queries, options.seed)), queries)

    systems = {name: partial(_score_upsynth, grammar, options) for name, grammar in grammars.items()}
    systems |= {name: partial(score_rival, solve) for name, solve in rivals[FewShot].items()}
    data = problem.digest()
    return [
        Trial(problem.name, system, (data, number), partial(score, split))
        for system, score in systems.items()
        for number, split in enumerate(splits)
    ]


def _score_upsynth(grammar: str, options: Options, split: Callable[[], Split]) -> Scores:
    """Scores `classify`. `right_by_programs` is for labelling each query by its bits under each class's program."""
    train, queries = split()
    classes = {label: Dataset.of(example.parse for example in train if example.label == label) for label in LABELS}
    parses = Dataset.of(query.parse for query in queries)
    try:
        found = upsynth.classify(
            "vision", classes, parses, settings={"grammar": grammar}, validate=False, **options.effort
        )
    except upsynth.NoProgramError:
        chance = scores_of([None] * len(queries), queries)
        return {**chance, "right_by_programs": chance["right"]}
    explained = {label: upsynth.explain(found.models[label], parses) for label in LABELS}
    by_programs = [
        Prediction.of("", {label: explained[label][i].bits for label in LABELS}).label for i in range(len(queries))
    ]
    return {
        **scores_of([prediction.label for prediction in found.predictions], queries),
        "right_by_programs": scores_of(by_programs, queries)["right"],
        "bits": sum(model.bits.total for model in found.models.values()),
    }


def scores_of(guesses: Sequence[str | None], queries: Sequence[Example]) -> Scores:
    """Returns how many queries were asked, and how many guesses are right. None is a tie, which counts half."""
    right = sum(guess == query.label for guess, query in zip(guesses, queries, strict=True))
    ties = sum(guess is None for guess in guesses)
    return {"right": float(right + ties / 2), "asked": len(queries)}
