"""The benchmark of transfer: whether a library learned from easy tasks helps the search to solve harder ones.

A family is a small domain (the modules `lists` and `names`) with five idioms, which are fragments of programs. A task
is a few observations of a program that applies some idioms one after another. The learner is not told the idioms. It
learns a library from tasks with one or two, and is timed on held-out tasks with three, with and without the library.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from itertools import product
from random import Random
from statistics import geometric_mean
from types import ModuleType

import upsynth
from upsynth import Dataset, LearnedLibrary, Library, NoProgramError
from upsynth_baselines.results import Findings, Results, Scores, Table, cell
from upsynth_baselines.suites.library.families import lists, names
from upsynth_baselines.trials import Options, Plan, Trial, digest

FAMILIES = {"family-lists": lists, "family-names": names}
OBSERVATIONS = 6
TRAINING, HELD_OUT = {1: 5, 2: 15}, {3: 10}
"""How many tasks have each number of idioms."""
QUICK_TRAINING, QUICK_HELD_OUT = {1: 5, 2: 5}, {3: 2}
TIME_SHARE = 1 / 20
"""Each task gets this share of the suite's time-out."""


def tasks_of(family: ModuleType, counts: dict[int, int], rng: Random) -> list[Dataset]:
    """Returns random tasks. `counts` says how many to make with each number of idioms."""
    objective = upsynth.load_domain(family).objective({}, None, "")
    tasks = []
    for length, number in counts.items():
        for idioms in rng.sample(list(product(family.IDIOMS, repeat=length)), number):
            program = rng.choice(family.STARTS)
            for wrap in idioms:
                program = wrap(program)
            inputs = [family.draw_input(rng) for _ in range(OBSERVATIONS)]
            tasks.append(Dataset.of(family.observed(hidden, objective.run(program, hidden)) for hidden in inputs))
    return tasks


def plan(options: Options) -> Plan:
    trials = []
    for name, module in FAMILIES.items():
        family = _Family(module, options)
        systems: dict[str, Callable[[], Scores]] = {
            "upsynth-library": family.score_with_library,
            "upsynth-alone": partial(family.score, None, family.seconds),
            "upsynth-alone-longer": family.score_with_more_time,
        }
        data = digest(family.training + family.held_out)
        trials += [Trial(name, system, data, run) for system, run in systems.items()]
    return Plan(trials, _findings)


class _Family:
    """One family's tasks and trials. The trials share the library, which is learned when it is first needed."""

    def __init__(self, module: ModuleType, options: Options) -> None:
        rng = Random(options.seed)
        self.training = tasks_of(module, QUICK_TRAINING if options.quick else TRAINING, rng)
        self.held_out = tasks_of(module, QUICK_HELD_OUT if options.quick else HELD_OUT, rng)
        self.seconds = TIME_SHARE * options.timeout
        self._module, self._seed = module, options.seed
        self._effort = {**options.effort, "engine": "search", "timeout": self.seconds}

    @cached_property
    def _learned(self) -> LearnedLibrary:
        return upsynth.learn_library(self._module, self.training, **self._effort)

    def score_with_library(self) -> Scores:
        learned = self._learned
        return {
            **self.score(learned.library, self.seconds),
            "subroutines": len(learned.library.entries),
            "learning_seconds": learned.seconds,
            "training_solved": sum(model.bits.noise == 0 for model in learned.models.values() if model),
        }

    def score_with_more_time(self) -> Scores:
        """Scores the search with no library, but with the time that learning one took shared among the tasks."""
        return self.score(None, self.seconds + self._learned.seconds / len(self.held_out))

    def score(self, library: Library | None, seconds: float) -> Scores:
        """Searches each held-out task for so many seconds."""
        times = [self._seconds_to_solve(task, library, seconds) for task in self.held_out]
        solved = sum(time is not None for time in times)
        return {"solved": solved, "tasks": len(self.held_out), "seconds_each": seconds, "seconds_to_solve": times}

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


def _speedup(with_library: Scores, without: Scores) -> str:
    """Returns the mean ratio of the times on the tasks that both systems solved, and the number of those tasks."""
    pairs = zip(with_library.get("seconds_to_solve", ()), without["seconds_to_solve"], strict=False)
    ratios = [slow / fast for fast, slow in pairs if fast and slow]
    return f"{geometric_mean(ratios):.1f}, on {len(ratios)}" if ratios else ""


def _findings(results: Results) -> Findings:
    lines = [
        {
            "Family": family.removeprefix("family-"),
            "System": system,
            "Seconds a task": f"{scores['seconds_each']:.1f}",
            "Held-out tasks solved": f"{scores['solved']} of {scores['tasks']}",
            "Times as fast with the library": (
                "" if system == "upsynth-library" else _speedup(results.get(family, "upsynth-library"), scores)
            ),
            "Subroutines": cell(scores.get("subroutines")),
            "Seconds to learn them": cell(scores.get("learning_seconds"), ".0f"),
        }
        for family, system, scores in results
    ]
    note = (
        "A task is solved if the program gives every observation exactly. upsynth-alone-longer shares the time that "
        "learning the library took among the held-out tasks. Times as fast is a geometric mean over the tasks that "
        "both solve, of the times until the search had its program."
    )
    return Findings([Table("Related tasks", lines, note)])
