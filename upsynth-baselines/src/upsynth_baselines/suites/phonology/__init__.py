"""Phonology problems: the share of underlying stems that upsynth finds, with its bits and its work on each."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import upsynth
from upsynth import InputError
from upsynth_baselines.results import Findings, Row, Table, percent
from upsynth_baselines.suites.phonology.problems import Problem, invented_problems, problems_in
from upsynth_baselines.systems import Installed
from upsynth_baselines.trials import Finished, Options, Plan, Scores, Trial, digest

TASKS = ()
INVENTED, QUICK_PROBLEMS = 24, 6
SETTINGS = {"sounds": "ipa", "layout": "wide", "header": "no", "ignore": "none"}
PUBLISHED = "Ellis 2022 (published)"


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    folder = options.data_under("morphology", "underlying_forms")
    problems = problems_in(folder) if folder else list(islice(invented_problems(options.seed), INVENTED))
    problems = problems[:: -(-len(problems) // QUICK_PROBLEMS)] if options.quick else problems
    trials = []
    for problem in problems:
        data = digest([problem.table, list(map(sorted, problem.stems))])
        inputs = data, options.timeout, options.jobs
        trials.append(Trial(problem.name, "upsynth", inputs, partial(_solve, problem, options)))
    return Plan(trials, partial(_findings, problems))


def _solve(problem: Problem, options: Options) -> Scores:
    with TemporaryDirectory(prefix="upsynth-") as folder:
        (path := Path(folder, "forms.csv")).write_bytes(problem.table.encode())
        model = upsynth.learn("morph", path, settings=SETTINGS, **options.effort)
    found = [_normalised(row["stem"]) for row in model.details.json["stems"]]
    if len(found) != len(problem.stems):
        raise InputError(f"{problem.name} has {len(found)} different rows, but stems for {len(problem.stems)}")
    return {
        "accuracy": fmean(stem in accepted for stem, accepted in zip(found, problem.stems, strict=True)),
        "bits": model.bits.total,
        "work": sum(parts.work for parts in (model.trace or {}).values()),
        "seconds": model.seconds,
        "timed_out": model.stopped == "time-out",
    }


def _normalised(stem: str) -> str:
    return unicodedata.normalize("NFC", stem.strip("/").replace("g", "ɡ"))


def _findings(problems: Sequence[Problem], finished: Finished) -> Findings:
    solved = [(problem, finished[key][0]) for problem in problems if (key := (problem.name, "upsynth")) in finished]
    accuracies = {
        "upsynth": [scores["accuracy"] for _, scores in solved],
        PUBLISHED: [problem.published for problem, _ in solved if problem.published is not None],
    }
    rows, summary = [], []
    for system, shares in accuracies.items():
        if shares:
            rows += [Row("all", system, "mean_accuracy", fmean(shares)), Row("all", system, "whole", shares.count(1))]
            summary.append([system, percent(fmean(shares)), f"{shares.count(1)} of {len(shares)}"])
    details = [
        [
            problem.name,
            percent(scores["accuracy"]),
            percent(problem.published),
            f"{scores['bits']:,.1f}",
            f"{scores['work']:,.0f}",
            f"{scores['seconds']:.1f}" + (" (timed out)" if scores["timed_out"] else ""),
        ]
        for problem, scores in solved
    ]
    note = (
        "A stem is right if it equals the reference. Work is the search's own count, in derivations, over all workers."
    )
    return Findings(
        rows,
        [
            Table("All problems", ["System", "Stems right, %", "Wholly right"], summary),
            Table(
                "Each problem",
                ["Problem", "Stems right, %", f"{PUBLISHED}, %", "Bits", "Work", "Seconds"],
                details,
                note,
            ),
        ],
    )
