"""The general search: beside Metropolis-Hastings, as the data grows, in throughput, and on list functions and
curves."""

from __future__ import annotations

import csv
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import upsynth
from upsynth_baselines.rivals.metropolis import seconds_to_reach
from upsynth_baselines.suites.search import list_functions, throughput
from upsynth_baselines.suites.search.curves import bic
from upsynth_baselines.suites.search.domains import FAMILIES
from upsynth_baselines.suites.search.findings import BASELINE, TEXTBOOK, findings
from upsynth_baselines.suites.search.planting import SLACK, plant, seconds_to_match
from upsynth_baselines.systems import Installed
from upsynth_baselines.tasks import Curves, Formula, Group
from upsynth_baselines.trials import Options, Plan, Scores, Trial, digest, is_installed

TASKS = (Curves,)
SIZES = (20, 200, 2000)
GROWN = "sieves"
"""The domain that is learned from more and more observations."""


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    trials = []
    for name, make in FAMILIES.items():
        for number in range(1 if options.quick else len(make().planted)):
            for system, run in (("upsynth", _ours), (BASELINE, _baseline)):
                trials.append(
                    Trial(f"{name}-{number + 1}", system, options.timeout, partial(run, name, number, options))
                )
    sizes = SIZES[: 2 if options.quick else None]
    trials += [Trial(f"size-{size}", "upsynth", options.timeout, partial(_grown, size, options)) for size in sizes]
    for name in list(throughput.RECURRENCES)[: 1 if options.quick else None]:
        for form in throughput.DOMAINS:
            trials.append(
                Trial(f"recurrence-{name}", form, options.timeout, partial(throughput.measure, name, form, options))
            )
    examples = {"lists": list_functions.trials(options), "laws": _curve_trials(options, rivals)}
    missing = [name for name in examples if not is_installed(name)]
    trials += [trial for name, own in examples.items() if name not in missing for trial in own]
    return Plan(
        trials, findings, {name: f"in a checkout, run: pip install ./docs/examples/upsynth-{name}" for name in missing}
    )


def _ours(name: str, number: int, options: Options) -> Scores:
    """On one worker, as the baseline has."""
    effort = options.effort | {"jobs": 1, "engine": "search"}
    return {"seconds": seconds_to_match(plant(name, number, options.seed), **effort)}


def _baseline(name: str, number: int, options: Options) -> Scores:
    case = plant(name, number, options.seed)
    return {"seconds": seconds_to_reach(case.objective, case.values, case.bits + SLACK, options.timeout, options.seed)}


def _grown(size: int, options: Options) -> Scores:
    case = plant(GROWN, 1, options.seed, size)
    model = upsynth.learn(case.family, upsynth.Dataset.of(case.values), **options.effort)
    return {"whole_seconds": model.seconds, "excess_bits": model.bits.total - case.bits, "work": model.programs_tried}


def _curve_trials(options: Options, rivals: Sequence[Installed]) -> Iterator[Trial]:
    folder = options.data_under("curves")
    if folder and not (folder / "laws.csv").exists() and list_functions.concepts_file(options):
        folder = None  # The data is only for the list functions.
    for name, (path, law) in _curve_sets(folder).items():
        dataset = upsynth.read("laws", path)
        groups = [observation.value for observation in dataset.observations]
        task, inputs = f"curves-{name}", (digest(groups), options.timeout)
        yield Trial(task, "upsynth", inputs, partial(_our_law, dataset, options))
        yield Trial(task, TEXTBOOK, (*inputs, law), partial(_judged, [Formula(law)], groups, None))
        for rival in rivals:
            yield Trial(task, rival.name, (*inputs, rival.version), partial(_their_law, rival, groups, options))


def _curve_sets(folder: Path | None) -> dict[str, tuple[Path | None, str]]:
    """Each file that laws.csv names, with its law; or the domain's example."""
    if folder is None:
        return {"example": (None, "a + b * exp(-c * x)")}
    rows = list(csv.DictReader(upsynth.read_text(folder / "laws.csv").splitlines()))
    if not all(row.get("name") and row.get("law") for row in rows):
        raise upsynth.InputError("needs the columns name and law", folder / "laws.csv")
    return {row["name"]: (folder / f"{row['name']}.csv", row["law"]) for row in rows}


def _our_law(dataset: upsynth.Dataset, options: Options) -> Scores:
    model = upsynth.learn("laws", dataset, **options.effort)
    found = Formula(model.details.json["formula"], list(model.details.json["parameters"].values()))
    judged = _judged([found], [observation.value for observation in dataset.observations], model.seconds)
    return {**judged, "formula": model.text.removeprefix("y = ")}


def _their_law(installed: Installed, groups: Sequence[Group], options: Options) -> Scores:
    start = time.monotonic()
    found = installed.rival.solve(Curves(groups, options.timeout))
    return _judged(found, groups, time.monotonic() - start)


def _judged(formulas: Sequence[Formula], groups: Sequence[Group], seconds: float | None) -> Scores:
    score, text = min((bic(formula, groups), formula.text) for formula in formulas)
    return {"bic": score, "formula": text, "whole_seconds": seconds}
