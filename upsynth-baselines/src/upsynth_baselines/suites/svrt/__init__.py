"""Visual concepts: accuracy on each problem of the Synthetic Visual Reasoning Test."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import upsynth
from upsynth import Dataset, Prediction
from upsynth_baselines.suites.svrt.findings import findings
from upsynth_baselines.suites.svrt.problems import LABELS, Problem, find_problems
from upsynth_baselines.suites.svrt.published import read_published
from upsynth_baselines.systems import Installed
from upsynth_baselines.tasks import FewShot, ManyShot
from upsynth_baselines.trials import Options, Plan, Scores, Trial

TASKS = (FewShot, ManyShot)

Scorer = Callable[[FewShot, Sequence[str]], Scores]


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    count = 2 if options.quick else 5
    few_shot = few_shot_systems(options, rivals, {"upsynth": "extended", "upsynth-paper": "paper"})
    problems, trials = find_problems(options), []
    for problem in problems:
        data = problem.digest
        for name, (inputs, score) in few_shot.items():
            runs = (partial(_few_shot, problem, i, count, score) for i in range(count))
            trials += [Trial(problem.name, name, (data, inputs, i), run) for i, run in enumerate(runs)]
        for installed in (installed for installed in rivals if installed.rival.task is ManyShot):
            run = partial(_many_shot, problem, options.protocol, installed.rival.solve)
            trials.append(Trial(problem.name, installed.name, (data, installed.version, options.protocol), run))
    names = [problem.name for problem in problems]
    return Plan(trials, partial(findings, names, read_published(options.data_under("svrt")), options.protocol))


def few_shot_systems(
    options: Options, rivals: Sequence[Installed], grammars: Mapping[str, str]
) -> dict[str, tuple[Any, Scorer]]:
    """Returns, by each system's name, what its results depend on and a function that scores it on a task."""
    systems: dict[str, tuple[Any, Scorer]] = {}
    for name, grammar in grammars.items():
        systems[name] = options.timeout, partial(_score_upsynth, options, grammar)
    for installed in rivals:
        if installed.rival.task is FewShot:
            systems[installed.name] = installed.version, partial(_score_rival, installed.rival.solve)
    return systems


def _score_upsynth(options: Options, grammar: str, task: FewShot, answers: Sequence[str]) -> Scores:
    """Scores `classify`, and also each class's learned program used alone."""
    examples = list(zip(task.parses, task.labels, strict=True))
    train = {label: Dataset.of(scene for scene, its in examples if its == label) for label in LABELS}
    queries = Dataset.of(task.query_parses)
    try:
        found = upsynth.classify(
            "vision", train, queries, settings={"grammar": grammar}, validate=False, **options.effort
        )
    except upsynth.NoProgramError:
        return {"right": len(answers) / 2, "right_by_programs": len(answers) / 2, "asked": len(answers)}
    explained = zip(*(upsynth.explain(found.models[label], queries) for label in LABELS), strict=True)
    by_programs = [
        Prediction.of("", {label: explanation.bits for label, explanation in zip(LABELS, row, strict=True)}).label
        for row in explained
    ]
    return {
        "right": _right([prediction.label for prediction in found.predictions], answers),
        "right_by_programs": _right(by_programs, answers),
        "asked": len(answers),
        "bits": sum(model.bits.total for model in found.models.values()),
    }


def _score_rival(solve: Callable[[Any], Any], task: FewShot | ManyShot, answers: Sequence[str]) -> Scores:
    return {"right": _right(solve(task), answers), "asked": len(answers)}


def _few_shot(problem: Problem, trial: int, trials: int, score: Scorer) -> Scores:
    return score(*problem.few_shot(trial, trials))


def _many_shot(problem: Problem, protocol: str, solve: Callable[[Any], Any]) -> Scores:
    return _score_rival(solve, *problem.many_shot(protocol))


def _right(guesses: Sequence[str | None], answers: Sequence[str]) -> float:
    """Returns how many guesses are right. A tie counts half."""
    return sum(0.5 if guess is None else guess == answer for guess, answer in zip(guesses, answers, strict=True))
