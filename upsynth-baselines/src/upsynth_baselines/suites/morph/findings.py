"""The morph suite's tables and plots."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from statistics import fmean

from matplotlib.axes import Axes

from upsynth_baselines import plots
from upsynth_baselines.results import Findings, Row, Table, percent
from upsynth_baselines.trials import Finished

ROUNDS = (1, 10)

Means = Mapping[tuple[str, str], Mapping[str, float]]


def findings(finished: Finished) -> Findings:
    means = {
        key: {
            name: fmean(trial[name] for trial in trials) for name in trials[0] if all(name in trial for trial in trials)
        }
        for key, trials in finished.items()
    }
    rows = [Row(*key, *item) for key, scores in means.items() for item in scores.items()]
    curves = {key: scores for key, scores in means.items() if re.fullmatch(r"ransac-(\d+x\d+|none)", key[0])}
    held_out = {key: scores for key, scores in means.items() if "accuracy" in scores and key not in curves}
    return Findings(rows) + _inflection(held_out) + _segmentation(means) + _ransac(curves)


def _accuracy(scores: Mapping[str, float]) -> str:
    return percent(scores.get("accuracy")) + (" (timed out)" if scores.get("timed_out") else "")


def _bits(scores: Mapping[str, float]) -> str:
    return f"{scores['bits_a_form']:.2f}" if "bits_a_form" in scores else ""


def _inflection(means: Means) -> Findings:
    tasks, systems = (list(dict.fromkeys(key[i] for key in means)) for i in (0, 1))
    coders = [system for system in systems if any(_bits(means.get((task, system), {})) for task in tasks)]
    rows = [
        [
            task,
            *(_accuracy(means.get((task, system), {})) for system in systems),
            percent(means.get((task, "upsynth"), {}).get("rules_accuracy")),
            *(_bits(means.get((task, system), {})) for system in coders),
        ]
        for task in tasks
    ]
    table = Table(
        "Inflection",
        [
            "Task",
            *(f"{system}, %" for system in systems),
            "upsynth's rules alone, %",
            *(f"{system}, bits" for system in coders),
        ],
        rows,
        "Held-out forms that are exactly right, and the bits of a held-out form under the learned program.",
    )
    values = {key: scores["accuracy"] for key, scores in means.items()}
    plot = partial(plots.bars, values=values, measure="held-out accuracy")
    return Findings([], [table], {"morph-inflection": plots.png([plot])} if values else {})


def _segmentation(means: Means) -> Findings:
    metric = "segmentation_error"
    rows = [[system, percent(scores[metric])] for (_, system), scores in means.items() if metric in scores]
    note = (
        "The gold cut is base plus suffix, or none. upsynth sees the paradigms; the rivals see only a list of words. "
        "A tenth of the verbs are for tuning, and are not scored."
    )
    return Findings([], [Table("Segmentation", ["System", "Forms cut wrongly, %"], rows, note)])


def _ransac(means: Means) -> Findings:
    scores = {task.removeprefix("ransac-"): found for (task, _), found in means.items()}
    sizes = sorted({int(name.partition("x")[0]) for name in scores if name != "none"})
    lines = {str(size): [scores.get(f"{size}x{rounds}", {}) for rounds in ROUNDS] for size in sizes}
    lines |= {"all, no sampling": [scores["none"]] * len(ROUNDS)} if "none" in scores else {}
    table = Table(
        "RANSAC",
        ["Verbs in a sample", *(f"Best of {rounds}, {unit}" for rounds in ROUNDS for unit in ("%", "bits"))],
        [[name, *(text for cell in found for text in (_accuracy(cell), _bits(cell)))] for name, found in lines.items()],
        "The paper's grammar is solved on each sample, and the program that is best on all the training verbs is kept. "
        "Held-out accuracy and bits a form, averaged over seeds.",
    )

    def draw(metric: str, name: str, axes: Axes) -> None:
        for rounds, colour in zip(ROUNDS, plots.COLOURS[1::-1], strict=True):
            curve = {n: scores[key][metric] for n in sizes if metric in scores.get(key := f"{n}x{rounds}", {})}
            axes.plot(list(curve), list(curve.values()), "o-", color=colour, label=f"best of {rounds}")
        if metric in scores.get("none", {}):
            axes.axhline(scores["none"][metric], color="0.4", linestyle="--", label="no sampling")
        axes.set(xscale="log", xlabel="verbs in a sample", ylabel=name)
        axes.set_xticks(sizes, list(map(str, sizes)))
        axes.minorticks_off()
        plots.legend(axes)

    panels = [partial(draw, "accuracy", "held-out accuracy"), partial(draw, "bits_a_form", "held-out bits a form")]
    return Findings([], [table], {"morph-ransac": plots.png(panels)} if sizes else {})
