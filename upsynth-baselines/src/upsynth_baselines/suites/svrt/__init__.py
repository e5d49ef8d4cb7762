"""The benchmark of the Synthetic Visual Reasoning Test (SVRT; Fleuret and others, 2011).

Each problem has two classes of pictures of shapes. The first half of each class is for testing, and the second half for
training. Few-shot systems learn from three training pictures a class, in several trials. Many-shot systems, such as
neural networks, learn once, from the whole training half and from further generated pictures.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from random import Random
from typing import Any

from attrs import asdict
from PIL.Image import Image

import upsynth_vision
from upsynth_baselines.results import Scores
from upsynth_baselines.suites.datasets import evenly_spaced
from upsynth_baselines.suites.pictures import (
    LABELS,
    Example,
    Problem,
    Split,
    examples_of,
    few_shot_task,
    few_shot_trials,
    read_problems,
    scores_of,
)
from upsynth_baselines.suites.svrt.findings import findings
from upsynth_baselines.suites.svrt.published import read_published
from upsynth_baselines.systems import Solvers
from upsynth_baselines.tasks import FewShot, ManyShot
from upsynth_baselines.trials import Options, Plan, Trial

TASKS = (FewShot, ManyShot)
GRAMMARS = {"upsynth": "extended", "upsynth-paper": "paper"}
EXAMPLES = 3
"""How many pictures of each class a few-shot system learns from."""
FEWEST_PICTURES, PICTURES, QUICK_PICTURES = 12, 100, 40
"""How many pictures a class must have, and how many are used in a full run and in a quick one."""
TRIALS, QUICK_TRIALS, QUICK_PROBLEMS = 5, 2, 6
GENERATED = {"quick": 100, "small": 1000, "paper": 5000}
"""How many more pictures of each class are generated for many-shot systems, under each training protocol."""


def plan(options: Options, rivals: Solvers) -> Plan:
    problems, trials = find_problems(options), []
    trial_count = QUICK_TRIALS if options.quick else TRIALS
    for problem in problems:
        splits = [partial(_few_shot_split, problem, number, trial_count, options.seed) for number in range(trial_count)]
        trials += few_shot_trials(problem, splits, GRAMMARS, options, rivals)
        inputs = problem.digest(), options.protocol
        for name, solve in rivals[ManyShot].items():
            trials.append(Trial(problem.name, name, inputs, partial(_score_many_shot, problem, solve, options)))
    method = (
        f"Few-shot systems see {EXAMPLES} pictures a class. Many-shot rivals see the training half and "
        f"{GENERATED[options.protocol]:,} generated pictures a class, under the protocol `{options.protocol}`."
    )
    published = read_published(options.data_under("svrt"))
    return Plan(trials, partial(findings, [problem.name for problem in problems], published, method))


def find_problems(options: Options) -> Sequence[Problem]:
    """Returns the problems under `--data`, or else generated ones. A problem's classes are of equal size."""
    most = QUICK_PICTURES if options.quick else PICTURES
    if folder := options.data_under("svrt"):
        problems = [_sampled(problem, most, options.seed) for problem in read_problems(folder, FEWEST_PICTURES)]
    else:
        even_seed = 2 * options.seed  # Further training pictures come from odd seeds, so none of them is a query.
        problems = [Problem(f"{number:02}", count=most, generator_seed=even_seed) for number in upsynth_vision.PROBLEMS]
    return evenly_spaced(problems, QUICK_PROBLEMS) if options.quick else problems


def _sampled(problem: Problem, most: int, seed: int) -> Problem:
    """Returns the problem with at most so many files in each class, in random order."""
    count = min(most, *map(len, problem.files.values()))
    files = {label: Random(f"{seed} {problem.name} {label}").sample(problem.files[label], count) for label in LABELS}
    return Problem(problem.name, files, count)


def _few_shot_split(problem: Problem, trial_number: int, trial_count: int, seed: int) -> Split:
    """Returns a trial's training examples and queries. Together, the trials ask about each test picture once."""
    rng, half = Random(f"{seed} {problem.name} {trial_number}"), problem.count // 2
    train = [example for examples in examples_of(problem).values() for example in rng.sample(examples[half:], EXAMPLES)]
    return train, _queries(problem, slice(trial_number, half, trial_count), seed)


def _queries(problem: Problem, part: slice, seed: int) -> list[Example]:
    """Returns this part of each class, shuffled so that a query's position does not give its label away."""
    queries = [example for examples in examples_of(problem).values() for example in examples[part]]
    Random(seed).shuffle(queries)
    return queries


def _score_many_shot(problem: Problem, solve: Callable[[ManyShot], Any], options: Options) -> Scores:
    half = problem.count // 2
    train = [example for examples in examples_of(problem).values() for example in examples[half:]]
    queries = _queries(problem, slice(half), options.seed)
    generated = _generate_more(problem.name, GENERATED[options.protocol], options.seed)
    task = ManyShot(
        **asdict(few_shot_task(train, queries, options.seed), recurse=False),
        generated=[picture for pictures in generated.values() for picture in pictures],
        generated_labels=[label for label, pictures in generated.items() for _ in pictures],
        protocol=options.protocol,
    )
    return scores_of(solve(task), queries)


@lru_cache(maxsize=1)
def _generate_more(name: str, count: int, seed: int) -> dict[str, list[Image]]:
    """Returns further training pictures by label. There are none unless the name is the number of an SVRT problem."""
    has_generator = name.isdecimal() and int(name) in upsynth_vision.PROBLEMS
    return upsynth_vision.generate(int(name), count, 2 * seed + 1) if has_generator else {}
