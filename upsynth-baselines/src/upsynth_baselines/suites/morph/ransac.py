"""Learning curves for RANSAC (random sample consensus) on the inflection of English verbs.

RANSAC solves for a small random sample of the training verbs in each of several rounds, and keeps the program that is
best on all of them. The curves show how its held-out accuracy and bits depend on the sample's size and on the rounds.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes

from upsynth import Ransac
from upsynth_baselines import plots
from upsynth_baselines.results import Findings, Results, Scores, Table, cell, mark_time_out, percent
from upsynth_baselines.suites.morph.inflection import score_upsynth
from upsynth_baselines.suites.morph.words import Verb, english_split
from upsynth_baselines.trials import Options, Plan, Trial, digest

SYSTEM = "upsynth-paper"
MOST_VERBS = 200
"""The limit on the verbs for training, and on those for testing."""
SIZES, QUICK_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 32), (1, 2, 4)
ROUNDS = (1, 10)
SEEDS, QUICK_SEEDS = 5, 2
WITHOUT_SAMPLING = "ransac-none"


def plan(train: Sequence[Verb], test: Sequence[Verb], options: Options) -> Plan:
    split = english_split("ransac", train[:MOST_VERBS], test[:MOST_VERBS])
    data, score = digest([split.train, split.test]), partial(score_upsynth, split, "paper")
    sizes, trials = QUICK_SIZES if options.quick else SIZES, []
    for size in sizes:
        for rounds in ROUNDS:
            for repeat in range(QUICK_SEEDS if options.quick else SEEDS):
                effort = options.effort | {"ransac": Ransac(size, rounds), "seed": options.seed + repeat}
                trials.append(Trial(_task_name(size, rounds), SYSTEM, (data, repeat), partial(score, effort)))
    trials.append(Trial(WITHOUT_SAMPLING, SYSTEM, data, partial(score, options.effort)))
    return Plan(trials, partial(_findings, sizes))


def _task_name(size: int, rounds: int) -> str:
    return f"ransac-{size}x{rounds}"


def _findings(planned_sizes: Sequence[int], results: Results) -> Findings:
    sizes = [size for size in planned_sizes if any(_task_name(size, rounds) in results.tasks for rounds in ROUNDS)]
    lines = [_line(str(size), [results.get(_task_name(size, rounds), SYSTEM) for rounds in ROUNDS]) for size in sizes]
    if unsampled := results.get(WITHOUT_SAMPLING, SYSTEM):
        lines.append(_line("all, no sampling", [unsampled] * len(ROUNDS)))
    note = (
        "The paper's grammar is solved on each sample, and the program that is best on all the training verbs is kept. "
        "Held-out accuracy and bits a form, averaged over seeds."
    )
    panels = [
        partial(_draw, results, sizes, "accuracy", "held-out accuracy"),
        partial(_draw, results, sizes, "bits_a_form", "held-out bits a form"),
    ]
    return Findings([Table("RANSAC", lines, note)], plots={"morph-ransac": plots.png(panels)} if sizes else {})


def _line(sample: str, scores_by_rounds: Sequence[Scores]) -> dict[str, str]:
    line = {"Verbs in a sample": sample}
    for rounds, scores in zip(ROUNDS, scores_by_rounds, strict=True):
        line[f"Best of {rounds}, %"] = mark_time_out(percent(scores.get("accuracy")), scores.get("timed_out"))
        line[f"Best of {rounds}, bits"] = cell(scores.get("bits_a_form"), ".2f")
    return line


def _draw(results: Results, sizes: Sequence[int], metric: str, axis_label: str, axes: Axes) -> None:
    """Plots a metric against the sample's size, with a curve for each number of rounds."""
    values = {task: scores[metric] for task, _, scores in results if metric in scores}
    dark_blue, light_blue, *_ = plots.COLOURS
    for rounds, colour in zip(ROUNDS, (light_blue, dark_blue), strict=True):
        curve = {size: values[task] for size in sizes if (task := _task_name(size, rounds)) in values}
        axes.plot(list(curve), list(curve.values()), "o-", color=colour, label=f"best of {rounds}")
    if WITHOUT_SAMPLING in values:
        axes.axhline(values[WITHOUT_SAMPLING], color="0.4", linestyle="--", label="no sampling")
    axes.set(xscale="log", xlabel="verbs in a sample", ylabel=axis_label)
    axes.set_xticks(sizes, list(map(str, sizes)))
    axes.minorticks_off()
    plots.legend(axes)
