"""The svrt suite's tables and plot."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from statistics import StatisticsError, correlation, fmean, stdev
from typing import NamedTuple

from matplotlib.axes import Axes
from scipy import stats

from upsynth_baselines import plots
from upsynth_baselines.results import Findings, Row, Table, percent
from upsynth_baselines.suites.svrt.problems import EXAMPLES, GENERATED
from upsynth_baselines.suites.svrt.published import PEOPLE, Published
from upsynth_baselines.trials import Finished, Scores

SOLVED = 0.9


class Estimate(NamedTuple):
    accuracy: float
    low: float
    high: float


def estimate(trials: Sequence[Scores]) -> Estimate:
    """A 95% interval: Wilson's over the queries, widened to Student's over the trials, as examples matter too."""
    n, z = sum(trial["asked"] for trial in trials), float(stats.norm.ppf(0.975))
    share = sum(trial["right"] for trial in trials) / n
    middle = (share + z * z / (2 * n)) / (1 + z * z / n)
    reach = z * math.sqrt(share * (1 - share) / n + z * z / (4 * n * n)) / (1 + z * z / n)
    shares = [trial["right"] / trial["asked"] for trial in trials]
    k = len(shares)
    spread = float(stats.t.ppf(0.975, k - 1)) * stdev(shares) / math.sqrt(k) if k > 1 else 0.0
    return Estimate(share, max(0, min(middle - reach, share - spread)), min(1, max(middle + reach, share + spread)))


def findings(problems: Sequence[str], published: Published, protocol: str, finished: Finished) -> Findings:
    found = {key: estimate(trials) for key, trials in finished.items()}
    for (problem, system), trials in finished.items():
        if all("right_by_programs" in trial for trial in trials):
            alone = [{**trial, "right": trial["right_by_programs"]} for trial in trials]
            found[problem, f"{system}, programs alone"] = estimate(alone)
    systems = list(dict.fromkeys(system for _, system in found))
    rows = [
        Row(*key, metric, value)
        for key, interval in found.items()
        for metric, value in zip(("accuracy", "accuracy_low", "accuracy_high"), interval, strict=True)
    ]
    accuracies = {
        system: {p: found[p, system].accuracy for p in problems if (p, system) in found} for system in systems
    }
    quoted = {
        name: {p: column[int(p)] for p in problems if p.isdecimal() and int(p) in column}
        for name, column in published.items()
    }
    people = quoted.pop(PEOPLE, {})
    accuracies |= {f"published {name.replace('_', '-')}": column for name, column in quoted.items()}
    summaries = {
        name: _summary(by_problem, people)
        for name, by_problem in accuracies.items()
        if len(by_problem) == len(problems)
    }
    rows += [Row("all", name, *item) for name in systems if name in summaries for item in summaries[name].items()]
    overall = Table(
        "All problems",
        ["System", "Mean accuracy, %", f"Solved, of {len(problems)}", "r with people"],
        [
            [
                name,
                percent(summary["mean_accuracy"]),
                str(summary["solved"]),
                f"{summary['r']:.2f}" if "r" in summary else "",
            ]
            for name, summary in summaries.items()
        ],
        f"Few-shot systems see {EXAMPLES} pictures a class. Many-shot rivals see the training half and "
        f"{GENERATED[protocol]:,} generated pictures a class, under the protocol `{protocol}`. A problem is solved at "
        f"{SOLVED:.0%}. Pearson's r is with the number of people who solved each problem, and needs `published.csv` "
        "beside the real pictures. A row of `programs alone` labels a picture by its bits under each class's learned "
        "program, in place of the rule that `classify` prints.",
    )
    each_problem = Table(
        "Each problem",
        ["Problem", *systems],
        [[p, *(_cell(found.get((p, system))) for system in systems)] for p in problems],
        "Accuracy in %, with a 95% interval. Every system is asked about the same pictures.",
    )
    plot = {"svrt-accuracy": plots.png([lambda axes: _draw(axes, problems, systems, found)], height=4)} if found else {}
    return Findings(rows, [overall, each_problem], plot)


def _summary(accuracies: Mapping[str, float], people: Mapping[str, float]) -> dict[str, float]:
    summary = {"mean_accuracy": fmean(accuracies.values()), "solved": sum(a >= SOLVED for a in accuracies.values())}
    try:
        return summary | {"r": correlation([accuracies[p] for p in people], [-failed for failed in people.values()])}
    except StatisticsError:  # There are no figures for people, or one side is constant.
        return summary


def _cell(found: Estimate | None) -> str:
    return "" if found is None else f"{100 * found.accuracy:.3g} ({100 * found.low:.0f}-{100 * found.high:.0f})"


def _draw(
    axes: Axes, problems: Sequence[str], systems: Sequence[str], found: Mapping[tuple[str, str], Estimate]
) -> None:
    for i, system in enumerate(systems):
        own = {x: found[p, system] for x, p in enumerate(problems) if (p, system) in found}
        places = [x + 0.7 * ((i + 0.5) / len(systems) - 0.5) for x in own]
        accuracy, low, high = zip(*own.values(), strict=True)
        (dots,) = axes.plot(places, accuracy, "osD^v<>"[i % 7], markersize=3.5, label=plots.label(system))
        axes.vlines(places, low, high, color=dots.get_color(), alpha=0.3, linewidth=1)
    for x in range(0, len(problems), 2):
        axes.axvspan(x - 0.5, x + 0.5, color="0.96", zorder=0)
    axes.axhline(SOLVED, color="0.6", linewidth=0.6, linestyle="--")
    axes.set_xticks(range(len(problems)), [plots.label(p) for p in problems])
    axes.set(xlabel="problem", ylabel="accuracy", xlim=(-0.5, len(problems) - 0.5), ylim=(0.3, 1.02))
    plots.legend(axes)
