"""The engine suite's tables and plots."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle

from matplotlib.axes import Axes

from upsynth_baselines import plots
from upsynth_baselines.results import Findings, Row, Table
from upsynth_baselines.suites.engine.cases import Case
from upsynth_baselines.trials import Finished, Scores


def findings(cases: Sequence[Case], commands: Mapping[str, Sequence[str]], finished: Finished) -> Findings:
    runs = {key: trial for key, (trial,) in finished.items()}
    auto = {task: run for (task, system), run in runs.items() if system == "upsynth"}
    reference = {task: run for (task, system), run in runs.items() if system == "upsynth-reference"}
    rows = [Row(*key, name, value) for key, run in runs.items() for name, value in run.items() if value is not None]
    slowest = Table(
        "Slowest cases",
        ["Case", "CPU, s", "Command"],
        [
            [name, f"{auto[name]['cpu_seconds']:.1f}", shlex.join(["upsynth", *commands[name]])]
            for name in sorted(auto, key=lambda name: -auto[name]["cpu_seconds"])[:3]
        ],
    )
    done = [case for case in cases if case.name in auto]
    return (
        Findings(rows)
        + _speedups(auto, reference)
        + _scaling(done, auto)
        + Findings([], [slowest], _scaling_plot(done, auto, reference))
    )


def _seconds(run: Scores) -> str:
    return "gave up" if run["seconds"] is None else f"{'over ' * run['timed_out']}{run['seconds']:.3g}"


def _speedups(auto: Mapping[str, Scores], reference: Mapping[str, Scores]) -> Findings:
    rows, lines = [], []
    for name in (name for name in auto if name in reference):
        fast, slow = auto[name], reference[name]
        shown = ""
        if not fast["timed_out"] and fast["seconds"] and slow["seconds"]:
            ratio = slow["seconds"] / fast["seconds"]
            rows.append(Row(name, "upsynth", "speedup_at_least" if slow["timed_out"] else "speedup", ratio))
            shown = "over " * slow["timed_out"] + (f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2g}")
        excess = "no program"
        if fast["bits"] is not None and slow["bits"] is not None:
            excess = f"{round(slow['bits'] - fast['bits'], 2) + 0:g}"  # Adding 0 turns -0.0 into 0.0.
        lines.append([name, _seconds(fast), _seconds(slow), shown, excess])
    columns = ["Case", "auto, s", "reference, s", "Ratio", "reference's extra bits"]
    note = "Seconds from loaded data to the proven answer. A time-out gives a lower bound on the ratio."
    return Findings(rows, [Table("auto against reference", columns, lines, note)])


def _scaling(cases: Sequence[Case], auto: Mapping[str, Scores]) -> Findings:
    """The time and memory of each case, and its time over that of the case a tenth of its size."""
    rows, lines = [], []
    for case in cases:
        run, tenth = auto[case.name], auto.get(f"{case.series}-{case.size // 10}")
        growth = ""
        if tenth and not tenth["timed_out"] and tenth["seconds"] and run["seconds"]:
            ratio = run["seconds"] / tenth["seconds"]
            rows.append(Row(case.name, "upsynth", "tenfold_growth", ratio))
            growth = f"{'over ' * run['timed_out']}{ratio:.1f}"
        size = f"{case.size:,} {case.unit}{'s' * (case.size > 1)}"
        status = "optimal" if run["proven"] else "best-found"
        costs = [f"{run['cpu_seconds']:.1f}", f"{run['peak_megabytes']:,.0f}"]
        lines.append([case.series, size, _seconds(run), growth, *costs, "none" if run["bits"] is None else status])
    columns = ["Series", "Size", "Search, s", "Times a tenth's", "CPU, s", "Peak, MB", "Result"]
    note = "`auto`. CPU time and memory are summed over the command's processes, and include starting and reading."
    return Findings(rows, [Table("Scaling", columns, lines, note)])


def _scaling_plot(
    cases: Sequence[Case], auto: Mapping[str, Scores], reference: Mapping[str, Scores]
) -> dict[str, bytes]:
    """Time and memory against size, for each series that has more than one size."""
    series: dict[str, list[Case]] = {}
    for case in cases:
        series.setdefault(case.series, []).append(case)
    grown = {name: members for name, members in series.items() if len(members) > 1}

    def draw(metric: str, measure: str, axes: Axes) -> None:
        for (name, members), colour in zip(grown.items(), cycle(plots.COLOURS)):
            for runs, style, suffix in ((auto, "o-", ""), (reference, "s--", ", reference")):
                points = {case.size: runs[case.name] for case in members if runs.get(case.name, {}).get("seconds")}
                _curve(axes, points, metric, style, colour, plots.label(name + suffix))
        axes.set(xscale="log", xlabel="verbs, pictures or drawings (hollow: timed out)", ylabel=measure)
        if metric == "seconds":
            axes.set_yscale("log")
        else:
            axes.set_ylim(bottom=0)
        plots.legend(axes, columns=2)

    panels = [partial(draw, "seconds", "search, seconds"), partial(draw, "peak_megabytes", "peak memory, MB")]
    return {"engine-scaling": plots.png(panels, height=4)} if grown else {}


def _curve(axes: Axes, runs: Mapping[int, Scores], metric: str, style: str, colour: str, name: str) -> None:
    """Plots a metric of the runs against their sizes, with hollow markers for those that timed out."""
    if runs:
        axes.plot(list(runs), [run[metric] for run in runs.values()], style, color=colour, markersize=5, label=name)
        timed_out = {size: run[metric] for size, run in runs.items() if run["timed_out"]}
        axes.plot(
            list(timed_out), list(timed_out.values()), style[0], color=colour, markersize=5, markerfacecolor="white"
        )
