"""Matplotlib helpers that give all the benchmarks' plots the same look."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from upsynth_baselines.results import Results

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#56b4e9", "#d55e00", "#e69f00", "#009e73", "#cc79a7", "#000000"]
WIDTH_INCHES = 9.0
GROUP_WIDTH = 0.8
"""The width of one task's bars together, as a share of the distance between tasks."""
MOST_LEVEL_LABELS = 5
"""With more tasks than this, their labels are slanted so that they do not overlap."""


def png(panels: Sequence[Callable[[Axes], object]], height: float = 3.4) -> bytes:
    """Returns a PNG file with one row of panels, each drawn by its function. `height` is in inches."""
    with matplotlib.rc_context({"font.size": 9, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(WIDTH_INCHES, height), layout="constrained")
        for draw, axes in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
            axes.set_prop_cycle(color=COLOURS)
            draw(axes)
        content = io.BytesIO()
        figure.savefig(content, format="png", dpi=100)
    return content.getvalue()


def label(name: str) -> str:
    """Escapes a name that comes from the user, so that Matplotlib does not read it as mathematics."""
    return name.replace("$", r"\$")


def offset_in_group(number: int, count: int) -> float:
    """Returns how far from its task's position to draw the system with this number, out of `count` side by side."""
    return GROUP_WIDTH * ((number + 0.5) / count - 0.5)


def bar_chart(name: str, results: Results, metric: str, axis_label: str) -> dict[str, bytes]:
    """Returns, by `name`, a chart of one metric with a group of bars for each task. Returns none without results."""

    def draw(axes: Axes) -> None:
        tasks, systems = results.tasks, results.systems
        for number, system in enumerate(systems):
            heights = {task: scores[metric] for task, scores in results.of(system).items()}
            positions = [tasks.index(task) + offset_in_group(number, len(systems)) for task in heights]
            axes.bar(positions, list(heights.values()), GROUP_WIDTH / len(systems), label=label(system))
        slant = {"rotation": 35, "ha": "right"} if len(tasks) > MOST_LEVEL_LABELS else {}
        axes.set_xticks(range(len(tasks)), [label(task) for task in tasks], minor=False, **slant)
        axes.set_ylabel(axis_label)
        legend(axes)

    return {name: png([draw])} if results.tasks else {}


def legend(axes: Axes, columns: int = 4) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False)
