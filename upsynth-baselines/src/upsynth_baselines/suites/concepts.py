"""Freehand concepts in the manner of Bongard's problems: accuracy from five pictures a class."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any

from attrs import field, frozen

import upsynth_vision
from upsynth import InputError, find_files, read_bytes
from upsynth_baselines.results import Findings, Row, Table, percent
from upsynth_baselines.suites.svrt import Scorer, few_shot_systems
from upsynth_baselines.suites.svrt.findings import SOLVED
from upsynth_baselines.suites.svrt.problems import LABELS, open_picture, problem_folders
from upsynth_baselines.systems import Installed
from upsynth_baselines.tasks import FewShot
from upsynth_baselines.trials import Finished, Options, Plan, Scores, Trial, digest
from upsynth_vision import CONCEPTS, HELD_OUT, SUFFIXES

TASKS = (FewShot,)
EXAMPLES, QUERIES = 5, 10
"""A class, in each trial."""
TRIALS, QUICK_TRIALS, QUICK_CONCEPTS = 6, 1, 6
GENERATED = TRIALS * EXAMPLES


@frozen(eq=False)
class Concept:
    """`files` has each class's pictures; with none, they are generated."""

    name: str
    seed: int
    files: Mapping[str, Sequence[Path]] = field(factory=dict)

    def task(self, trial: int) -> tuple[FewShot, list[str]]:
        """Each trial starts further round each class. With six pictures a class, each is the query once."""
        train, asked = [], []
        for label, pictures in _loaded(self).items():
            start = trial * len(pictures) // TRIALS
            turned = [(*example, label) for example in (*pictures[start:], *pictures[:start])]
            train += turned[:EXAMPLES]
            asked += turned[EXAMPLES : EXAMPLES + QUERIES]
        (pictures, parses, labels), (queries, query_parses, answers) = (
            zip(*train, strict=True),
            zip(*asked, strict=True),
        )
        return FewShot(pictures, labels, queries, parses, query_parses, self.seed), list(answers)


@lru_cache(maxsize=1)
def _loaded(concept: Concept) -> dict[str, Sequence[Any]]:
    if concept.files:
        return {label: list(map(open_picture, paths)) for label, paths in concept.files.items()}
    drawn = upsynth_vision.generate(int(concept.name), GENERATED, concept.seed)
    return {
        label: [(picture, upsynth_vision.parse(picture, blank=True)) for picture in drawn[label]] for label in LABELS
    }


def _from_folder(folder: Path, seed: int) -> Concept:
    files = {label: find_files([folder / label], SUFFIXES)[0] if (folder / label).is_dir() else [] for label in LABELS}
    for label, found in files.items():
        if len(found) <= EXAMPLES:
            raise InputError(f"has {len(found)} pictures; a class needs {EXAMPLES + 1} or more", folder / label)
    return Concept(folder.name, seed, files)


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    if folder := options.data_under("concepts"):
        concepts = [_from_folder(path, options.seed) for path in problem_folders(folder)]
        parts = {"all": [concept.name for concept in concepts]}
    else:
        concepts = [Concept(str(number), options.seed) for number in CONCEPTS]
        held_out = [str(number) for number in HELD_OUT]
        parts = {
            "development": [concept.name for concept in concepts if concept.name not in held_out],
            "held-out": held_out,
        }
    concepts = concepts[:: -(-len(concepts) // QUICK_CONCEPTS)] if options.quick else concepts
    trials = []
    for concept in concepts:
        data = digest([digest(read_bytes(path)) for paths in concept.files.values() for path in paths])
        for name, (inputs, score) in few_shot_systems(options, rivals, {"upsynth": "extended"}).items():
            for i in range(QUICK_TRIALS if options.quick else TRIALS):
                trials.append(Trial(concept.name, name, (data, inputs, i), partial(_run, concept, i, score)))
    return Plan(trials, partial(_findings, parts))


def _run(concept: Concept, trial: int, score: Scorer) -> Scores:
    return score(*concept.task(trial))


def _findings(parts: Mapping[str, Sequence[str]], finished: Finished) -> Findings:
    found = {key: sum(t["right"] for t in trials) / sum(t["asked"] for t in trials) for key, trials in finished.items()}
    names, systems = (list(dict.fromkeys(key[i] for key in found)) for i in (0, 1))
    rows, lines = [Row(*key, "accuracy", accuracy) for key, accuracy in found.items()], []
    for part, members in parts.items():
        for system in systems:
            if own := [found[name, system] for name in members if (name, system) in found]:
                rows.append(Row(part, system, "mean_accuracy", fmean(own)))
                lines.append([part, system, percent(fmean(own)), f"{sum(a >= SOLVED for a in own)} of {len(own)}"])
    note = f"Each trial learns from {EXAMPLES} pictures a class. A concept is solved at {SOLVED:.0%}."
    each = [[name, *(percent(found.get((name, system))) for system in systems)] for name in names]
    tables = [
        Table("All concepts", ["Concepts", "System", "Mean accuracy, %", "Solved"], lines, note),
        Table("Each concept", ["Concept", *systems], each, "Accuracy in %."),
    ]
    return Findings(rows, tables)
