"""The look that all plots share."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#56b4e9", "#d55e00", "#e69f00", "#009e73", "#cc79a7", "#000000"]


def png(panels: Sequence[Callable[[Axes], object]], width: float = 9.0, height: float = 3.4) -> bytes:
    """One row of panels, each drawn by its function."""
    with matplotlib.rc_context({"font.size": 9, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(width, height), layout="constrained")
        for draw, axes in zip(panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True):
            axes.set_prop_cycle(color=COLOURS)
            draw(axes)
        content = io.BytesIO()
        figure.savefig(content, format="png", dpi=100)
    return content.getvalue()


def label(name: str) -> str:
    """A user's name for something, which Matplotlib must not read as mathematics."""
    return name.replace("$", r"\$")


def bars(axes: Axes, values: dict[tuple[str, str], float], measure: str) -> None:
    """A group of bars for each task, from values by task and system."""
    tasks, systems = (list(dict.fromkeys(key[i] for key in values)) for i in (0, 1))
    for i, system in enumerate(systems):
        own = {tasks.index(task): value for (task, name), value in values.items() if name == system}
        places = [x + 0.8 * ((i + 0.5) / len(systems) - 0.5) for x in own]
        axes.bar(places, list(own.values()), 0.8 / len(systems), label=label(system))
    slant = {"rotation": 35, "ha": "right"} if len(tasks) > 5 else {}
    axes.set_xticks(range(len(tasks)), [label(task) for task in tasks], minor=False, **slant)
    axes.set_ylabel(measure)
    legend(axes)


def legend(axes: Axes, columns: int = 4) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False)
