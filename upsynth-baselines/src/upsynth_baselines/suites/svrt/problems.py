"""Two-class picture problems, split once for all systems."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Any

from attrs import field, frozen
from PIL import Image, ImageOps

import upsynth_vision
from upsynth import InputError, find_files, read_bytes
from upsynth_baselines.tasks import FewShot, ManyShot
from upsynth_baselines.trials import Options, digest
from upsynth_vision import PROBLEMS, SUFFIXES

LABELS = ("negative", "positive")
EXAMPLES = 3
GENERATED = {"quick": 100, "small": 1000, "paper": 5000}
"""Pictures a class that are generated for many-shot rivals, by protocol."""
QUICK_PROBLEMS = 6


@frozen(eq=False)
class Problem:
    """Half of each class is for testing. `files` has each class's pictures; with none, they are generated."""

    name: str
    count: int
    seed: int
    files: Mapping[str, Sequence[Path]] = field(factory=dict)

    @property
    def digest(self) -> str:
        return digest([self.count, *(digest(read_bytes(path)) for paths in self.files.values() for path in paths)])

    def few_shot(self, trial: int, trials: int) -> tuple[FewShot, list[str]]:
        """A task and its answers. The trials share out the test half, so that each picture is asked about once."""
        rng = Random(f"{self.seed} {self.name} {trial}")
        train = [(label, i) for label in LABELS for i in rng.sample(range(self.count // 2, self.count), EXAMPLES)]
        fields, answers = self._task(train, range(trial, self.count // 2, trials))
        return FewShot(**fields), answers

    def many_shot(self, protocol: str) -> tuple[ManyShot, list[str]]:
        train = [(label, i) for label in LABELS for i in range(self.count // 2, self.count)]
        fields, answers = self._task(train, range(self.count // 2))
        more = _generated(self, GENERATED[protocol])
        pictures, labels = (
            [picture for label in more for picture in more[label]],
            [label for label in more for _ in more[label]],
        )
        return ManyShot(**fields, generated=pictures, generated_labels=labels, protocol=protocol), answers

    def _task(self, train: Sequence[tuple[str, int]], asked: range) -> tuple[dict[str, Any], list[str]]:
        test = [(label, i) for label in LABELS for i in asked]
        Random(self.seed).shuffle(test)
        loaded = _loaded(self)
        fields = {
            "pictures": [loaded[label][i][0] for label, i in train],
            "parses": [loaded[label][i][1] for label, i in train],
            "labels": [label for label, _ in train],
            "queries": [loaded[label][i][0] for label, i in test],
            "query_parses": [loaded[label][i][1] for label, i in test],
            "seed": self.seed,
        }
        return fields, [label for label, _ in test]


def find_problems(options: Options) -> list[Problem]:
    most = 40 if options.quick else 100
    if folder := options.data_under("svrt"):
        problems = [_from_folder(path, most, options.seed) for path in problem_folders(folder)]
    else:
        problems = [Problem(f"{number:02}", most, options.seed) for number in PROBLEMS]
    return problems[:: -(-len(problems) // QUICK_PROBLEMS)] if options.quick else problems


def problem_folders(folder: Path) -> list[Path]:
    folders = [path for path in sorted(folder.iterdir()) if any((path / label).is_dir() for label in LABELS)]
    if not folders:
        raise InputError("holds no problem: a folder with the subfolders positive and negative", folder)
    return folders


def _from_folder(folder: Path, most: int, seed: int) -> Problem:
    files = {}
    for label in LABELS:
        if not (folder / label).is_dir():
            raise InputError(f"has no subfolder {label}", folder)
        files[label] = find_files([folder / label], SUFFIXES)[0]
        if len(files[label]) < 4 * EXAMPLES:
            raise InputError(f"has {len(files[label])} pictures; a class needs {4 * EXAMPLES} or more", folder / label)
    count = min(most, *map(len, files.values()))
    shuffled = {label: Random(f"{seed} {folder.name} {label}").sample(files[label], count) for label in LABELS}
    return Problem(folder.name, count, seed, shuffled)


@lru_cache(maxsize=1)
def _loaded(problem: Problem) -> dict[str, list[tuple[Image.Image, upsynth_vision.Scene]]]:
    if problem.files:
        return {label: list(map(open_picture, paths)) for label, paths in problem.files.items()}
    drawn = upsynth_vision.generate(int(problem.name), problem.count, 2 * problem.seed)
    return {label: [(picture, upsynth_vision.parse(picture)) for picture in drawn[label]] for label in LABELS}


def open_picture(path: Path) -> tuple[Image.Image, upsynth_vision.Scene]:
    scene = upsynth_vision.parse(path, blank=True)  # First, because it names a bad file.
    with Image.open(path) as picture:
        upright = ImageOps.exif_transpose(picture).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("L"), scene


@lru_cache(maxsize=1)
def _generated(problem: Problem, count: int) -> dict[str, list[Image.Image]]:
    """From an odd seed, so that none is a generated problem's query. There are none unless its name is a number."""
    known = problem.name.isdecimal() and int(problem.name) in PROBLEMS
    return upsynth_vision.generate(int(problem.name), count, 2 * problem.seed + 1) if known else {}


def pictures_of(problem: Problem, label: str) -> list[Image.Image]:
    return [picture for picture, _ in _loaded(problem)[label]]
