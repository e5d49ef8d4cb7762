"""The look that all plots share."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#56b4e9", "#d55e00", "#e69f00", "#009e73", "#cc79a7", "#000000"]
GROUP_WIDTH = 0.8
"""The width of one task's bars together, as a share of the distance between tasks."""
MOST_LEVEL_LABELS = 5
"""With more tasks than this, their labels are slanted so that they do not overlap."""


def png(panels: Sequence[Callable[[Axes], object]], width: float = 9.0, height: float = 3.4) -> bytes:
    """Returns a PNG file with one row of panels, each drawn by its function. Sizes are in inches."""
    with matplotlib.rc_context({"font.size": 9, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(width, height), layout="constrained")
        for draw, axes in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
            axes.set_prop_cycle(color=COLOURS)
            draw(axes)
        content = io.BytesIO()
        figure.savefig(content, format="png", dpi=100)
    return content.getvalue()


def label(name: str) -> str:
    """Escapes a name that comes from the user, so that Matplotlib does not read it as mathematics."""
    return name.replace("$", r"\$")


def bars(axes: Axes, values: dict[tuple[str, str], float], measure: str) -> None:
    """Draws a grouped bar chart of values by task and system. `measure` labels the vertical axis."""
    tasks = list(dict.fromkeys(task for task, _ in values))
    systems = list(dict.fromkeys(system for _, system in values))
    for number, system in enumerate(systems):
        heights = {tasks.index(task): value for (task, name), value in values.items() if name == system}
        offset = GROUP_WIDTH * ((number + 0.5) / len(systems) - 0.5)
        positions = [position + offset for position in heights]
        axes.bar(positions, list(heights.values()), GROUP_WIDTH / len(systems), label=label(system))
    slant = {"rotation": 35, "ha": "right"} if len(tasks) > MOST_LEVEL_LABELS else {}
    axes.set_xticks(range(len(tasks)), [label(task) for task in tasks], minor=False, **slant)
    axes.set_ylabel(measure)
    legend(axes)


def legend(axes: Axes, columns: int = 4) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False)
