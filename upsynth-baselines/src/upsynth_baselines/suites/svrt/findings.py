"""The tables and the plot of the SVRT benchmark, in which systems classify the pictures of several problems.

A trial's scores say how many pictures it was `asked` about, and how many it got `right`. They become an accuracy with a
confidence interval for each problem and system. Each system's summary is listed beside the published ones.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import cycle
from statistics import StatisticsError, correlation, fmean, stdev
from typing import NamedTuple

from matplotlib.axes import Axes
from scipy import stats

from upsynth_baselines import plots
from upsynth_baselines.results import Findings, Results, Row, Scores, Table, cell, percent
from upsynth_baselines.suites.pictures import SOLVED_ACCURACY
from upsynth_baselines.suites.svrt.published import PEOPLE, Published

QUANTILE = 0.975
"""The upper end of a two-sided 95% interval."""
MARKERS = "osD^v<>"


class Estimate(NamedTuple):
    """An accuracy and the ends of its 95% interval. The fields' names are the metrics in results.csv."""

    accuracy: float
    accuracy_low: float
    accuracy_high: float


Estimates = Mapping[str, Mapping[str, Estimate]]
"""The estimates by system, and then by problem."""


def estimate(trials: Sequence[Scores], right: str = "right") -> Estimate:
    """Returns the accuracy of the score named `right`, pooled over the trials.

    The interval is Wilson's over all the queries. Since the choice of training examples matters too, it is widened to
    include Student's interval over the trials.
    """
    asked, z = sum(trial["asked"] for trial in trials), float(stats.norm.ppf(QUANTILE))
    accuracy = sum(trial[right] for trial in trials) / asked
    shrinkage = 1 + z**2 / asked
    centre = (accuracy + z**2 / (2 * asked)) / shrinkage
    half_width = z * math.sqrt(accuracy * (1 - accuracy) / asked + z**2 / (4 * asked**2)) / shrinkage
    low, high = centre - half_width, centre + half_width
    if len(trials) > 1:
        standard_error = stdev(trial[right] / trial["asked"] for trial in trials) / math.sqrt(len(trials))
        half_width = float(stats.t.ppf(QUANTILE, len(trials) - 1)) * standard_error
        low, high = min(low, accuracy - half_width), max(high, accuracy + half_width)
    return Estimate(accuracy, max(0, low), min(1, high))


def findings(problems: Sequence[str], published: Published, method: str, results: Results) -> Findings:
    """Sums up the results on the problems with these names. `method` tells the reader how the systems were trained."""
    estimates: dict[str, dict[str, Estimate]] = {}
    for (problem, system), trials in results.trials.items():
        estimates.setdefault(system, {})[problem] = estimate(trials)
    for (problem, system), trials in results.trials.items():
        if "right_by_programs" in results.get(problem, system):
            estimates.setdefault(f"{system}, programs alone", {})[problem] = estimate(trials, "right_by_programs")
    return _all_problems(problems, estimates, published, method) + _each_problem(problems, estimates)


def _all_problems(problems: Sequence[str], estimates: Estimates, published: Published, method: str) -> Findings:
    """Returns a summary of each system, run here or published, that has an accuracy on every problem."""
    numbers = {problem: int(problem) for problem in problems if problem.isdecimal()}

    def published_column(name: str) -> dict[str, float]:
        column = published.get(name, {})
        return {problem: column[number] for problem, number in numbers.items() if number in column}

    accuracies = {
        system: {problem: found.accuracy for problem, found in by_problem.items()}
        for system, by_problem in estimates.items()
    }
    accuracies |= {
        f"published {name.replace('_', '-')}": published_column(name) for name in published if name != PEOPLE
    }
    rows, lines = [], []
    for system, by_problem in accuracies.items():
        if len(by_problem) < len(problems):
            continue
        summary = _summary(by_problem, published_column(PEOPLE))
        if system in estimates:
            rows += [Row("all", system, metric, value) for metric, value in summary.items()]
        lines.append(
            {
                "System": system,
                "Mean accuracy, %": percent(summary["mean_accuracy"]),
                f"Solved, of {len(problems)}": str(summary["solved"]),
                "r with people": cell(summary.get("r"), ".2f"),
            }
        )
    note = (
        f"{method} A problem is solved at {SOLVED_ACCURACY:.0%}. Pearson's r is with the number of people who solved "
        "each problem, and needs `published.csv` beside the real pictures. A row of `programs alone` labels a picture "
        "by its bits under each class's learned program, in place of the rule that `classify` prints."
    )
    return Findings([Table("All problems", lines, note)], rows)


def _summary(accuracies: Mapping[str, float], people_who_failed: Mapping[str, float]) -> dict[str, float]:
    """Returns the mean accuracy, the number of problems solved, and the correlation `r` with people's success."""
    summary = {
        "mean_accuracy": fmean(accuracies.values()),
        "solved": sum(accuracy >= SOLVED_ACCURACY for accuracy in accuracies.values()),
    }
    with suppress(StatisticsError):  # There are no figures for people, or one side is constant.
        success = [-failures for failures in people_who_failed.values()]
        summary["r"] = correlation([accuracies[problem] for problem in people_who_failed], success)
    return summary


def _each_problem(problems: Sequence[str], estimates: Estimates) -> Findings:
    """Returns every estimate, as rows, as a table and as a plot."""
    rows, lines = [], {problem: {"Problem": problem} for problem in problems}
    for system, by_problem in estimates.items():
        for problem, found in by_problem.items():
            rows += [Row(problem, system, metric, value) for metric, value in found._asdict().items()]
            accuracy, low, high = (100 * share for share in found)
            lines[problem][system] = f"{accuracy:.3g} ({low:.0f}-{high:.0f})"
    note = "Accuracy in %, with a 95% interval. Every system is asked about the same pictures."
    plot = {"svrt-accuracy": plots.png([partial(_draw, problems, estimates)], height=4)} if estimates else {}
    return Findings([Table("Each problem", list(lines.values()), note)], rows, plot)


def _draw(problems: Sequence[str], estimates: Estimates, axes: Axes) -> None:
    """Draws a dot and an error bar for each estimate. Every other problem has a grey background."""
    for number, (system, marker) in enumerate(zip(estimates, cycle(MARKERS))):
        offset = plots.offset_in_group(number, len(estimates))
        positions = [problems.index(problem) + offset for problem in estimates[system]]
        accuracies, lows, highs = zip(*estimates[system].values(), strict=True)
        (dots,) = axes.plot(positions, accuracies, marker, markersize=3.5, label=plots.label(system))
        axes.vlines(positions, lows, highs, color=dots.get_color(), alpha=0.3, linewidth=1)
    for position in range(0, len(problems), 2):
        axes.axvspan(position - 0.5, position + 0.5, color="0.96", zorder=0)
    axes.axhline(SOLVED_ACCURACY, color="0.6", linewidth=0.6, linestyle="--")
    axes.set_xticks(range(len(problems)), [plots.label(problem) for problem in problems])
    axes.set(xlabel="problem", ylabel="accuracy", xlim=(-0.5, len(problems) - 0.5), ylim=(0.3, 1.02))
    plots.legend(axes)
