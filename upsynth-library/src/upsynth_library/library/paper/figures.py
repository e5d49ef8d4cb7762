"""Draws Figures 3 and 4 of Wang and Fan (2020), from new runs of their greedy library learner on samples of faces.

Figure 3 has a heat map for each distribution of faces: the share of the samples that learn each subroutine, for each
`w`, the cost of a line of the library. Figure 4A shows that share by iteration for one case, and 4B the And-Or grammar.
"""

from __future__ import annotations

import io
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Circle

import upsynth
from upsynth_library.language.printing import program_text
from upsynth_library.library import plugin, results, view
from upsynth_library.library.paper.experiments import FACES, experiment, shares
from upsynth_library.library.paper.fragments import Fragment
from upsynth_library.pictures import COLOURS, FAINT, Painter
from upsynth_library.smileys import DISTRIBUTIONS, HEAD, faces

W_VALUES = (0, 0.9, 2, 5, 10, 20, 30, 40, 50, 100)
FIGURE_4_W = 0.9
MAX_COLUMNS = 16
_FACE_CENTRE, _FACE_SCALE = 4 + 3.4j, 0.11
"""Place a face's features in a thumbnail, which is one unit wide."""

Rows = Mapping[float, Mapping[Fragment, float]]
"""A heat map: for each w or each iteration, the share of the samples that learn each subroutine."""


def draw_figures(samples: int, seed: int) -> dict[str, bytes]:
    """Returns the content of each file, by name."""
    runs = {name: experiment(name, W_VALUES, samples, seed) for name in DISTRIBUTIONS}
    maps: dict[str, Rows] = {name: {w: shares(found) for w, found in by_w.items()} for name, by_w in runs.items()}
    case = runs["high"][FIGURE_4_W]
    order: Rows = {i + 1: shares(case, i) for i in range(max(len(run.library) for run in case))}
    numbers = {"samples": samples, "seed": seed, "figure3": {name: _listed(rows) for name, rows in maps.items()}}
    return {
        "figure3.png": _heat_maps(maps, "w", "Share of samples that learn it"),
        "figure4a.png": _heat_maps({f"high, w = {FIGURE_4_W}": order}, "iteration", "Share of samples"),
        "figure4b.svg": _grammar(seed).encode(),
        "figures.json": json.dumps(numbers | {"figure4a": _listed(order)}, indent=1).encode(),
    }


def _listed(rows: Rows) -> dict[str, dict[str, float]]:
    """Returns a heat map as JSON data, with each subroutine as text."""

    def text(fragment: Fragment) -> str:
        return program_text(tuple(command.statement for command in fragment), paper=True)

    return {f"{key:g}": {text(fragment): share for fragment, share in row.items()} for key, row in rows.items()}


def _grammar(seed: int) -> str:
    """Returns the And-Or grammar of one sample, as SVG."""
    settings = {"grammar": "paper", "method": "greedy", "w": FIGURE_4_W}
    analysis = results.analysis_of(upsynth.learn(plugin, faces("high", FACES, seed), settings=settings, jobs=0))
    return view.tree_svg(analysis.tree, analysis.solution, Painter())


def _columns(maps: Mapping[str, Rows]) -> list[Fragment]:
    """Returns the subroutines with the highest shares in any row, smallest first."""
    peak: Counter[Fragment] = Counter()
    for rows in maps.values():
        for row in rows.values():
            peak |= Counter(row)
    chosen = [fragment for fragment, _ in peak.most_common(MAX_COLUMNS)]
    return sorted(chosen, key=lambda fragment: (len(fragment), fragment))


def _heat_maps(maps: Mapping[str, Rows], axis: str, legend: str) -> bytes:
    """Returns a PNG with the maps one above another, and a picture of each column's subroutine below."""
    columns = _columns(maps)
    heights = [0.14 * max(len(rows), 8) for rows in maps.values()] + [0.75]
    figure = Figure(figsize=(1.8 + 0.55 * len(columns), sum(heights) + 0.3 * len(heights)), layout="constrained")
    *panels, strip = figure.subplots(len(heights), height_ratios=heights, sharex=True)
    for panel, (name, rows) in zip(panels, maps.items(), strict=True):
        cells = [[row.get(fragment, 0.0) for fragment in columns] for row in rows.values()]
        image = panel.imshow(cells, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        panel.set_yticks(range(len(rows)), [f"{key:g}" for key in rows], fontsize=7)
        panel.set(xticks=[], ylabel=axis)
        panel.set_title(name.capitalize(), fontsize=10, loc="left")
    figure.colorbar(image, ax=panels, label=legend, shrink=1 / len(panels) ** 0.5)
    strip.set(ylim=(0.5, -0.5), aspect="equal")
    strip.axis("off")
    _thumbnails(strip, columns)
    figure.savefig(file := io.BytesIO(), format="png", dpi=100, metadata={"Software": None})
    return file.getvalue()


def _thumbnails(strip: Any, columns: Sequence[Fragment]) -> None:
    """Draws subroutine i at (i, 0). A head is drawn at under half its size, and faintly if the subroutine lacks it."""
    for i, fragment in enumerate(columns):
        strokes = [stroke for command in fragment for stroke in command.strokes]
        head_colour = COLOURS[0] if any(stroke in HEAD for stroke in strokes) else FAINT
        strip.add_patch(Circle((i, 0), 0.45, fill=False, linewidth=0.9, color=head_colour))
        for feature in (stroke for stroke in strokes if stroke not in HEAD):
            start, end, radius, _ = feature.placed(_FACE_SCALE, i - _FACE_CENTRE * _FACE_SCALE)
            if radius:
                strip.add_patch(Circle((start.real, start.imag), radius, fill=False, linewidth=0.7, color=COLOURS[0]))
            else:
                strip.plot([start.real, end.real], [start.imag, end.imag], linewidth=0.9, color=COLOURS[0])
