"""Families of related tasks in two plain-Python domains: what a library does for tasks that it has not seen.

A task's program applies a few of its family's five idioms, one after another. The learner is told of neither.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial, reduce
from itertools import product
from random import Random
from statistics import geometric_mean
from types import ModuleType

import upsynth
from upsynth import Dataset, LearnedLibrary, Library, NoProgramError
from upsynth_baselines.results import Findings, Row, Table
from upsynth_baselines.suites.library.families import lists, names
from upsynth_baselines.trials import Finished, Options, Plan, Scores, Trial, digest

FAMILIES = {"family-lists": lists, "family-names": names}
OBSERVATIONS = 6
TRAINING, HELD_OUT = {1: 5, 2: 15}, {3: 10}
"""How many tasks have each number of idioms."""
QUICK_TRAINING, QUICK_HELD_OUT = {1: 5, 2: 5}, {3: 2}
TIME_SHARE = 1 / 20
"""Each task gets this share of the suite's time-out."""
TIMES = "seconds_to_solve"


def tasks_of(family: ModuleType, counts: dict[int, int], rng: Random) -> list[Dataset]:
    objective = upsynth.load_domain(family).objective({}, None, "")
    tasks = []
    for length, number in counts.items():
        for idioms in rng.sample(list(product(family.IDIOMS, repeat=length)), number):
            program = reduce(lambda inner, idiom: idiom(inner), idioms, rng.choice(family.STARTS))
            inputs = [family.draw_input(rng) for _ in range(OBSERVATIONS)]
            tasks.append(Dataset.of(family.observed(hidden, objective.run(program, hidden)) for hidden in inputs))
    return tasks


def plan(options: Options) -> Plan:
    trials = []
    for name, module in FAMILIES.items():
        family = _Family(module, options)
        systems: dict[str, Callable[[], Scores]] = {
            "upsynth-library": family.with_library,
            "upsynth-alone": partial(family.solve_all, None, family.seconds),
            "upsynth-alone-longer": family.alone_for_longer,
        }
        inputs = digest(family.training + family.held_out), options.timeout, options.jobs
        trials += [Trial(name, system, inputs, run) for system, run in systems.items()]
    return Plan(trials, findings)


class _Family:
    def __init__(self, module: ModuleType, options: Options) -> None:
        rng, sizes = Random(options.seed), (QUICK_TRAINING, QUICK_HELD_OUT) if options.quick else (TRAINING, HELD_OUT)
        self.training, self.held_out = (tasks_of(module, counts, rng) for counts in sizes)
        self.seconds = TIME_SHARE * options.timeout
        self._module, self._seed = module, options.seed
        self._effort = {**options.effort, "engine": "search", "timeout": self.seconds}
        self._learned: Callable[[], LearnedLibrary] = cache(
            lambda: upsynth.learn_library(module, self.training, **self._effort)
        )

    def with_library(self) -> Scores:
        learned = self._learned()
        return {
            **self.solve_all(learned.library, self.seconds),
            "subroutines": len(learned.library.entries),
            "learning_seconds": learned.seconds,
            "training_solved": sum(not model.bits.noise for model in learned.models.values() if model),
        }

    def alone_for_longer(self) -> Scores:
        return self.solve_all(None, self.seconds + self._learned().seconds / len(self.held_out))

    def solve_all(self, library: Library | None, seconds: float) -> Scores:
        times = [self._seconds_to_solve(task, library, seconds) for task in self.held_out]
        solved = sum(time is not None for time in times)
        return {"solved": solved, "tasks": len(self.held_out), "seconds_each": seconds, TIMES: times}

    def _seconds_to_solve(self, task: Dataset, library: Library | None, seconds: float) -> float | None:
        """Returns the time until the search had a program that gives every observation exactly, or None if it had none.

        A search that gives up early starts again with another seed.
        """
        spent, seed = 0.0, self._seed
        while spent < seconds:
            effort = {**self._effort, "timeout": seconds - spent, "seed": seed}
            try:
                model = upsynth.learn(self._module, task, library=library, **effort)
            except NoProgramError:
                break
            if not model.bits.noise:
                best = model.history[-1].best
                return spent + next(step.seconds for step in model.history if step.best == best)
            if model.stopped != "finished" or model.status == "optimal":
                break
            spent, seed = spent + model.seconds, seed + 1
        return None


def _times_as_fast(ours: Scores, theirs: Scores) -> str:
    ratios = [other / own for own, other in zip(ours[TIMES], theirs[TIMES], strict=True) if own and other]
    return f"{geometric_mean(ratios):.1f}, on {len(ratios)}" if ratios else ""


def findings(finished: Finished) -> Findings:
    scores = {key: trial for key, (trial,) in finished.items()}
    table = Table(
        "Related tasks",
        [
            "Family",
            "System",
            "Seconds a task",
            "Held-out tasks solved",
            "Times as fast with the library",
            "Subroutines",
            "Seconds to learn them",
        ],
        [
            [
                task.removeprefix("family-"),
                system,
                f"{trial['seconds_each']:.1f}",
                f"{trial['solved']} of {trial['tasks']}",
                _times_as_fast(ours, trial)
                if (ours := scores.get((task, "upsynth-library"), trial)) is not trial
                else "",
                str(trial.get("subroutines", "")),
                f"{trial['learning_seconds']:.0f}" if "learning_seconds" in trial else "",
            ]
            for (task, system), trial in scores.items()
        ],
        "A task is solved if the program gives every observation exactly. upsynth-alone-longer shares the time that "
        "learning the library took among the held-out tasks. Times as fast is a geometric mean over the tasks that "
        "both solve, of the times until the search had its program.",
    )
    rows = [Row(*key, *item) for key, trial in scores.items() for item in trial.items() if item[0] != TIMES]
    return Findings(rows, [table])
