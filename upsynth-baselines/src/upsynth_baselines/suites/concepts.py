"""The benchmark of freehand visual concepts, in the manner of Bongard's problems.

A concept has positive and negative pictures. In each trial, a system learns from five of each class and labels some of
the others. The pictures are the user's, or else are drawn by upsynth-vision's generators.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean

from upsynth_baselines.results import Findings, Results, Row, Table, percent
from upsynth_baselines.suites.datasets import evenly_spaced
from upsynth_baselines.suites.pictures import (
    SOLVED_ACCURACY,
    Problem,
    Split,
    examples_of,
    few_shot_trials,
    read_problems,
)
from upsynth_baselines.systems import Solvers
from upsynth_baselines.tasks import FewShot
from upsynth_baselines.trials import Options, Plan
from upsynth_vision import CONCEPTS, HELD_OUT

TASKS = (FewShot,)
EXAMPLES, QUERIES = 5, 10
"""How many pictures of each class a trial learns from, and at most how many it labels."""
TRIALS, QUICK_TRIALS, QUICK_CONCEPTS = 6, 1, 6


def plan(options: Options, rivals: Solvers) -> Plan:
    concepts: Sequence[Problem]
    if folder := options.data_under("concepts"):
        concepts = read_problems(folder, fewest=EXAMPLES + 1)
        groups = {"all": [concept.name for concept in concepts]}
    else:
        concepts = [Problem(str(number), count=TRIALS * EXAMPLES, generator_seed=options.seed) for number in CONCEPTS]
        groups = {
            "development": [str(number) for number in CONCEPTS if number not in HELD_OUT],
            "held-out": [str(number) for number in HELD_OUT],
        }
    trials = []
    for concept in evenly_spaced(concepts, QUICK_CONCEPTS) if options.quick else concepts:
        splits = [partial(_split, concept, number) for number in range(QUICK_TRIALS if options.quick else TRIALS)]
        trials += few_shot_trials(concept, splits, {"upsynth": "extended"}, options, rivals)
    return Plan(trials, partial(_findings, groups))


def _split(concept: Problem, trial_number: int) -> Split:
    """Returns a trial's training examples and queries. Each trial starts further along each class, and wraps round.

    With six pictures in a class, this is leave-one-out cross-validation.
    """
    train, queries = [], []
    for examples in examples_of(concept).values():
        start = trial_number * len(examples) // TRIALS
        rotated = examples[start:] + examples[:start]
        train += rotated[:EXAMPLES]
        queries += rotated[EXAMPLES : EXAMPLES + QUERIES]
    return train, queries


def _findings(groups: Mapping[str, Sequence[str]], results: Results) -> Findings:
    """Returns the accuracy on each concept, and the mean over each of the `groups` of concepts' names."""
    accuracies = {(concept, system): scores["right"] / scores["asked"] for concept, system, scores in results}
    rows = [Row(*key, "accuracy", accuracy) for key, accuracy in accuracies.items()]
    summary = []
    for group, concepts in groups.items():
        for system in results.systems:
            if shares := [accuracies[concept, system] for concept in concepts if (concept, system) in accuracies]:
                mean, solved = fmean(shares), f"{sum(share >= SOLVED_ACCURACY for share in shares)} of {len(shares)}"
                rows.append(Row(group, system, "mean_accuracy", mean))
                summary.append(
                    {"Concepts": group, "System": system, "Mean accuracy, %": percent(mean), "Solved": solved}
                )
    details = [
        {"Concept": concept} | {system: percent(accuracies.get((concept, system))) for system in results.systems}
        for concept in results.tasks
    ]
    note = f"Each trial learns from {EXAMPLES} pictures a class. A concept is solved at {SOLVED_ACCURACY:.0%}."
    return Findings([Table("All concepts", summary, note), Table("Each concept", details, "Accuracy in %.")], rows)
