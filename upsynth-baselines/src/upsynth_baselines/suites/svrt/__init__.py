"""Visual concepts: accuracy on each problem of the Synthetic Visual Reasoning Test."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import upsynth
from upsynth import Dataset
from upsynth_baselines.suites.svrt.findings import findings
from upsynth_baselines.suites.svrt.problems import LABELS, Problem, find_problems
from upsynth_baselines.suites.svrt.published import read_published
from upsynth_baselines.systems import Installed
from upsynth_baselines.tasks import FewShot, ManyShot
from upsynth_baselines.trials import Options, Plan, Scores, Trial

TASKS = (FewShot, ManyShot)


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    count = 2 if options.quick else 5
    few_shot = few_shot_systems(options, rivals, {"upsynth": "extended", "upsynth-paper": "paper"})
    problems, trials = find_problems(options), []
    for problem in problems:
        data = problem.digest
        for name, (inputs, solve) in few_shot.items():
            runs = (partial(_few_shot, problem, i, count, solve) for i in range(count))
            trials += [Trial(problem.name, name, (data, inputs, i), run) for i, run in enumerate(runs)]
        for installed in (installed for installed in rivals if installed.rival.task is ManyShot):
            run = partial(_many_shot, problem, options.protocol, installed.rival.solve)
            trials.append(Trial(problem.name, installed.name, (data, installed.version, options.protocol), run))
    names = [problem.name for problem in problems]
    return Plan(trials, partial(findings, names, read_published(options.data_under("svrt")), options.protocol))


def few_shot_systems(
    options: Options, rivals: Sequence[Installed], grammars: Mapping[str, str]
) -> dict[str, tuple[Any, Callable[[Any], Any]]]:
    """By name, what a system's results depend on, and the system."""
    ours = {name: (options.timeout, partial(_synthesise, options, grammar)) for name, grammar in grammars.items()}
    return {
        **ours,
        **{
            installed.name: (installed.version, installed.rival.solve)
            for installed in rivals
            if installed.rival.task is FewShot
        },
    }


def _synthesise(options: Options, grammar: str, task: FewShot) -> list[str | None]:
    examples = list(zip(task.parses, task.labels, strict=True))
    train = {label: Dataset.of(scene for scene, its in examples if its == label) for label in LABELS}
    queries = Dataset.of(task.query_parses)
    try:
        found = upsynth.classify(
            "vision", train, queries, settings={"grammar": grammar}, validate=False, **options.effort
        )
    except upsynth.NoProgramError:
        return [None] * len(task.queries)
    return [prediction.label for prediction in found.predictions]


def _few_shot(problem: Problem, trial: int, trials: int, solve: Callable[[Any], Any]) -> Scores:
    task, answers = problem.few_shot(trial, trials)
    return score(solve(task), answers)


def _many_shot(problem: Problem, protocol: str, solve: Callable[[Any], Any]) -> Scores:
    task, answers = problem.many_shot(protocol)
    return score(solve(task), answers)


def score(guesses: Sequence[str | None], answers: Sequence[str]) -> Scores:
    right = sum(
        0.5 if guess is None else float(guess == answer) for guess, answer in zip(guesses, answers, strict=True)
    )
    return {"right": right, "asked": len(answers)}
