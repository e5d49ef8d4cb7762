"""The benchmark of symbolic regression: find the one law behind a family of measured curves.

upsynth, each rival and the textbook give a formula for each data set. Every formula is judged in the same way, by its
Bayesian information criterion (BIC) once its parameters have been fitted to each curve.
"""

from __future__ import annotations

import csv
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import upsynth
from upsynth_baselines.results import Findings, Results, Scores, Table, cell
from upsynth_baselines.suites.search.bic import bic
from upsynth_baselines.suites.search.list_functions import concepts_file
from upsynth_baselines.systems import Solvers
from upsynth_baselines.tasks import Curves, Formula, Group
from upsynth_baselines.trials import Options, Plan, Trial, digest

EXAMPLE_LAW = "a + b * exp(-c * x)"
"""Newton's law of cooling, which the example data of upsynth-laws follows."""


def plan(options: Options, rivals: Solvers) -> Plan:
    trials = []
    for name, path, textbook_law in _data_sets(options):
        dataset = upsynth.read("laws", path)
        curves = [observation.value for observation in dataset.observations]
        systems = {
            "upsynth": partial(_score_upsynth, dataset, options),
            "textbook": partial(_score_best, [Formula(textbook_law)], curves, None),
            **{rival: partial(_score_rival, solve, curves, options) for rival, solve in rivals[Curves].items()},
        }
        inputs = digest(curves), textbook_law, options.timeout
        trials += [Trial(f"curves-{name}", system, inputs, run) for system, run in systems.items()]
    return Plan(trials, _findings)


def _data_sets(options: Options) -> list[tuple[str, Path | None, str]]:
    """Returns the name, file and textbook law of each data set in laws.csv, or else of the domain's own example."""
    folder = options.data_under("curves")
    is_only_for_lists = folder and not (folder / "laws.csv").exists() and concepts_file(options)
    if folder is None or is_only_for_lists:
        return [("example", None, EXAMPLE_LAW)]
    rows = list(csv.DictReader(upsynth.read_text(folder / "laws.csv").splitlines()))
    if not all(row.get("name") and row.get("law") for row in rows):
        raise upsynth.InputError("needs the columns name and law", folder / "laws.csv")
    return [(row["name"], folder / f"{row['name']}.csv", row["law"]) for row in rows]


def _score_upsynth(dataset: upsynth.Dataset, options: Options) -> Scores:
    model = upsynth.learn("laws", dataset, **options.effort)
    formula = Formula(model.details.json["formula"], list(model.details.json["parameters"].values()))
    scores = _score_best([formula], [observation.value for observation in dataset.observations], model.seconds)
    return {**scores, "formula": model.text.removeprefix("y = ")}  # This text has its numbers rounded.


def _score_rival(solve: Callable[[Curves], Sequence[Formula]], curves: Sequence[Group], options: Options) -> Scores:
    start = time.monotonic()
    formulas = solve(Curves(curves, options.timeout))
    return _score_best(formulas, curves, time.monotonic() - start)


def _score_best(formulas: Sequence[Formula], curves: Sequence[Group], seconds: float | None) -> Scores:
    lowest_bic, text = min((bic(formula, curves), formula.text) for formula in formulas)
    return {"bic": lowest_bic, "formula": text, "whole_seconds": seconds}


def _findings(results: Results) -> Findings:
    lines = [
        {
            "Data": task.removeprefix("curves-"),
            "System": system,
            "BIC": f"{scores['bic']:.1f}",
            "Seconds": cell(scores["whole_seconds"], ".0f"),
            "Formula": scores["formula"],
        }
        for task, system, scores in results
    ]
    note = "Lower is better. Every system's formula is fitted again to each group, by least squares from many starts."
    return Findings([Table("Laws", lines, note)])
