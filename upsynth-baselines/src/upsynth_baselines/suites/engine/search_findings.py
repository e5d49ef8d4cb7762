"""The tables and the plot that sum up timed runs of `upsynth learn`.

A case is one data set, and a series is the cases that differ only in size. Every case is run with the default engine,
`auto`, and the small ones also with `reference`, the published algorithm. A run's `seconds` is its search alone. It is
None if the search gave up, and only a lower bound if the search `timed_out`.
"""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle

from matplotlib.axes import Axes

from upsynth_baselines import plots
from upsynth_baselines.results import Findings, Results, Row, Scores, Table
from upsynth_baselines.suites.engine.cases import Case
from upsynth_baselines.suites.engine.measuring import at_least

SLOWEST_LISTED = 3

Runs = Mapping[str, Scores]
"""One engine's scores, by the name of the case."""


def findings(cases: Sequence[Case], command_lines: Mapping[str, Sequence[str]], results: Results) -> Findings:
    """Sums up the finished cases. `command_lines` has the arguments that repeat each one, by its name."""
    auto, reference = results.of("upsynth"), results.of("upsynth-reference")
    finished = [case for case in cases if case.name in auto]
    slowest = [
        {
            "Case": name,
            "CPU, s": f"{auto[name]['cpu_seconds']:.1f}",
            "Command": shlex.join(["upsynth", *command_lines[name]]),
        }
        for name in sorted(auto, key=lambda name: -auto[name]["cpu_seconds"])[:SLOWEST_LISTED]
    ]
    rest = Findings([Table("Slowest cases", slowest)], plots=_scaling_plot(finished, auto, reference))
    return _speedups(auto, reference) + _scaling(finished, auto) + rest


def _seconds(run: Scores) -> str:
    return "gave up" if run["seconds"] is None else at_least(f"{run['seconds']:.3g}", run)


def _time_ratio(slow: Scores, fast: Scores) -> float | None:
    """Returns the ratio of two runs' times, or None if the fast one did not finish or the slow one gave up."""
    is_known = fast.get("seconds") and not fast["timed_out"] and slow["seconds"]
    return slow["seconds"] / fast["seconds"] if is_known else None


def _speedups(auto: Runs, reference: Runs) -> Findings:
    """Compares the two engines' times and description lengths, on the cases that both have run."""
    rows, lines = [], []
    for name, fast in auto.items():
        if not (slow := reference.get(name)):
            continue
        line = {"Case": name, "auto, s": _seconds(fast), "reference, s": _seconds(slow), "Ratio": ""}
        if ratio := _time_ratio(slow, fast):
            rows.append(Row(name, "upsynth", "speedup_at_least" if slow["timed_out"] else "speedup", ratio))
            line["Ratio"] = at_least(f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2g}", slow)
        have_programs = fast["bits"] is not None and slow["bits"] is not None
        line["reference's extra bits"] = (
            f"{round(slow['bits'] - fast['bits'], 2):zg}" if have_programs else "no program"
        )
        lines.append(line)
    note = "Seconds from loaded data to the proven answer. A time-out gives a lower bound on the ratio."
    return Findings([Table("auto against reference", lines, note)], rows)


def _scaling(cases: Sequence[Case], auto: Runs) -> Findings:
    """Lists the time and memory of each case, and its time over that of the case a tenth of its size."""
    rows, lines = [], []
    for case in cases:
        run = auto[case.name]
        if growth := _time_ratio(run, auto.get(f"{case.series}-{case.size // 10}", {})):
            rows.append(Row(case.name, "upsynth", "tenfold_growth", growth))
        status = "optimal" if run["proven"] else "best-found"
        lines.append(
            {
                "Series": case.series,
                "Size": f"{case.size:,} {case.unit}" + ("s" if case.size > 1 else ""),
                "Search, s": _seconds(run),
                "Times a tenth's": at_least(f"{growth:.1f}", run) if growth else "",
                "CPU, s": f"{run['cpu_seconds']:.1f}",
                "Peak, MB": f"{run['peak_megabytes']:,.0f}",
                "Result": "none" if run["bits"] is None else status,
            }
        )
    note = "`auto`. CPU time and memory are summed over the command's processes, and include starting and reading."
    return Findings([Table("Scaling", lines, note)], rows)


def _scaling_plot(cases: Sequence[Case], auto: Runs, reference: Runs) -> dict[str, bytes]:
    """Plots time and memory against size, for each series that has more than one size."""
    series: dict[str, list[Case]] = {}
    for case in cases:
        series.setdefault(case.series, []).append(case)
    growing = {name: members for name, members in series.items() if len(members) > 1}

    def draw(metric: str, axis_label: str, axes: Axes) -> None:
        for (name, members), colour in zip(growing.items(), cycle(plots.COLOURS)):
            for runs, style, suffix in ((auto, "o-", ""), (reference, "s--", ", reference")):
                by_size = {case.size: runs[case.name] for case in members if runs.get(case.name, {}).get("seconds")}
                if by_size:
                    _curve(axes, by_size, metric, style, colour, plots.label(name + suffix))
        axes.set(xscale="log", xlabel="verbs, pictures or drawings (hollow: timed out)", ylabel=axis_label)
        if metric == "seconds":
            axes.set_yscale("log")
        else:
            axes.set_ylim(bottom=0)
        plots.legend(axes, columns=2)

    panels = [partial(draw, "seconds", "search, seconds"), partial(draw, "peak_megabytes", "peak memory, MB")]
    return {"engine-scaling": plots.png(panels, height=4)} if growing else {}


def _curve(axes: Axes, runs: Mapping[int, Scores], metric: str, style: str, colour: str, name: str) -> None:
    """Plots a metric of the runs against their sizes, with hollow markers for those that timed out."""
    axes.plot(list(runs), [run[metric] for run in runs.values()], style, color=colour, markersize=5, label=name)
    timed_out = {size: run[metric] for size, run in runs.items() if run["timed_out"]}
    marker = style[0]
    axes.plot(list(timed_out), list(timed_out.values()), marker, color=colour, markersize=5, markerfacecolor="white")
