"""The search suite's tables."""

from __future__ import annotations

from collections.abc import Mapping
from statistics import geometric_mean, mean, median

from upsynth_baselines.results import Findings, Row, Table
from upsynth_baselines.suites.search.list_functions import PREFIX
from upsynth_baselines.trials import Finished, Scores

BASELINE, TEXTBOOK = "metropolis", "textbook"
Scored = Mapping[tuple[str, str], Scores]


def findings(finished: Finished) -> Findings:
    scores = {key: trial for key, (trial,) in finished.items()}
    rows = [Row(*key, *item) for key, trial in scores.items() for item in trial.items() if isinstance(item[1], float)]
    rows += [Row(*key, "solved", trial["seconds"] is not None) for key, trial in scores.items() if "seconds" in trial]
    tables = [_planted(scores), _sizes(scores), _throughput(scores), _lists(scores), _curves(scores)]
    return Findings([row._replace(value=float(row.value)) for row in rows], [table for table in tables if table.rows])


def _planted(scores: Scored) -> Table:
    times = {key: trial["seconds"] for key, trial in scores.items() if "seconds" in trial}
    tasks, systems = list(dict.fromkeys(task for task, _ in times)), ("upsynth", BASELINE)
    lines = [[task, *(_seconds(times[task, s]) if (task, s) in times else "" for s in systems)] for task in tasks]
    solved = [str(sum(times.get((task, system)) is not None for task in tasks)) for system in systems]
    pairs = [(times.get((task, "upsynth")), times.get((task, BASELINE))) for task in tasks]
    ratios = [theirs / ours for ours, theirs in pairs if ours and theirs]
    note = "Seconds until a description is as short as the planted one, on one worker."
    if ratios:
        note += f" On the {len(ratios)} that both solve, upsynth is {geometric_mean(ratios):.1f} times as fast."
    return Table("Planted programs", ["Case", *systems], [*lines, ["solved", *solved]] if tasks else [], note)


def _seconds(seconds: float | None) -> str:
    return "unsolved" if seconds is None else f"{seconds:.2f}"


def _sizes(scores: Scored) -> Table:
    lines = [
        [task.removeprefix("size-"), f"{trial['whole_seconds']:.1f}", f"{trial['excess_bits']:+.1f}"]
        for (task, _), trial in scores.items()
        if "excess_bits" in trial
    ]
    note = "The whole search, until it stops by itself."
    return Table("More observations", ["Observations", "Seconds", "Bits above the planted"], lines, note)


def _throughput(scores: Scored) -> Table:
    lines = [
        [
            task.removeprefix("recurrence-"),
            "typed functions" if form == "upsynth" else "hooks",
            f"{trial['runs_a_second']:,.0f}",
            f"{trial['programs_a_second']:,.0f}",
            "yes" if trial["accuracy"] else "no",
        ]
        for (task, form), trial in scores.items()
        if "runs_a_second" in trial
    ]
    note = (
        "A run is one program on one hidden input, with its noise. The rates are over the whole search, on one worker."
    )
    return Table(
        "Throughput", ["Recurrence", "Written as", "Runs a second", "Programs a second", "Solved"], lines, note
    )


def _lists(scores: Scored) -> Table:
    concepts = {int(task.removeprefix(PREFIX)): trial for (task, _), trial in scores.items() if task.startswith(PREFIX)}
    lines = []
    for low, high in ((1, 100), (101, 250)):
        if own := [trial for number, trial in concepts.items() if low <= number <= high]:
            right, seconds = mean(trial["accuracy"] for trial in own), median(trial["whole_seconds"] for trial in own)
            lines.append([f"{low} to {high}", str(len(own)), f"{right:.1%}", f"{seconds:.1f}"])
    note = "Each function is learned from ten pairs, and is right if it gives the eleventh output."
    return Table("List functions", ["Concepts", "Tried", "Right", "Median seconds"], lines, note)


def _curves(scores: Scored) -> Table:
    lines = [
        [
            task.removeprefix("curves-"),
            system,
            f"{trial['bic']:.1f}",
            "" if trial["whole_seconds"] is None else f"{trial['whole_seconds']:.0f}",
            trial["formula"],
        ]
        for (task, system), trial in scores.items()
        if "bic" in trial
    ]
    note = "Lower is better. Every system's formula is fitted again to each group, by least squares from many starts."
    return Table("Laws", ["Data", "System", "BIC", "Seconds", "Formula"], lines, note)
