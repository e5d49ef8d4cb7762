"""The search suite's tables."""

from __future__ import annotations

from collections.abc import Mapping
from statistics import geometric_mean

from upsynth_baselines.results import Findings, Row, Table
from upsynth_baselines.trials import Finished, Scores

BASELINE, TEXTBOOK = "metropolis", "textbook"
Scored = Mapping[tuple[str, str], Scores]


def findings(finished: Finished) -> Findings:
    scores = {key: trial for key, (trial,) in finished.items()}
    rows = [Row(*key, *item) for key, each in scores.items() for item in each.items() if isinstance(item[1], float)]
    rows += [Row(*key, "solved", each["seconds"] is not None) for key, each in scores.items() if "seconds" in each]
    tables = [_planted(scores), _sizes(scores), _curves(scores)]
    return Findings([row._replace(value=float(row.value)) for row in rows], [table for table in tables if table.rows])


def _planted(scores: Scored) -> Table:
    times = {key: each["seconds"] for key, each in scores.items() if "seconds" in each}
    tasks, systems = list(dict.fromkeys(task for task, _ in times)), ("upsynth", BASELINE)
    lines = [[task, *(_seconds(times[task, s]) if (task, s) in times else "" for s in systems)] for task in tasks]
    solved = [str(sum(times.get((task, system)) is not None for task in tasks)) for system in systems]
    pairs = [(times.get((task, "upsynth")), times.get((task, BASELINE))) for task in tasks]
    ratios = [theirs / ours for ours, theirs in pairs if ours and theirs]
    note = "Seconds until a description is as short as the planted one, on one worker each."
    if ratios:
        note += f" On the {len(ratios)} that both solve, upsynth is {geometric_mean(ratios):.1f} times as fast."
    return Table("Planted programs", ["Case", *systems], [*lines, ["solved", *solved]] if tasks else [], note)


def _seconds(seconds: float | None) -> str:
    return "unsolved" if seconds is None else f"{seconds:.2f}"


def _sizes(scores: Scored) -> Table:
    lines = [
        [task.removeprefix("size-"), f"{each['whole_seconds']:.1f}", f"{each['excess_bits']:+.1f}"]
        for (task, _), each in scores.items()
        if "excess_bits" in each
    ]
    note = "The whole search, until it stops by itself."
    return Table("More observations", ["Observations", "Seconds", "Bits above the planted"], lines, note)


def _curves(scores: Scored) -> Table:
    lines = [
        [
            task.removeprefix("curves-"),
            system,
            f"{each['bic']:.1f}",
            "" if each["whole_seconds"] is None else f"{each['whole_seconds']:.0f}",
            each["formula"],
        ]
        for (task, system), each in scores.items()
        if "bic" in each
    ]
    note = "Lower is better. Every system's formula is fitted again to each group, by least squares from many starts."
    return Table("Laws", ["Data", "System", "BIC", "Seconds", "Formula"], lines, note)
