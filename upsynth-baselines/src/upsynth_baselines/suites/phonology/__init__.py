"""The benchmark of phonology problems: recover the underlying stem of each row in a table of inflected forms.

A problem is a table such as `bunt,bunde` and `rat,rade`, whose stems are /bund/ and /rad/. The problems come from
textbooks, if `--data` is given, and are otherwise invented.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from functools import partial
from itertools import islice
from statistics import fmean

import upsynth
from upsynth import InputError
from upsynth_baselines.results import Findings, Results, Row, Scores, Table, mark_time_out, percent
from upsynth_baselines.suites.datasets import evenly_spaced, temporary_file
from upsynth_baselines.suites.phonology.problems import Problem, invented_problems, problems_in
from upsynth_baselines.systems import Solvers
from upsynth_baselines.trials import Options, Plan, Trial, digest

TASKS = ()
INVENTED_PROBLEMS, QUICK_PROBLEMS = 24, 6
SETTINGS = {"sounds": "ipa", "layout": "wide", "header": "no", "ignore": "none"}
PUBLISHED = "Ellis 2022 (published)"


def plan(options: Options, rivals: Solvers) -> Plan:
    folder = options.data_under("morphology", "underlying_forms")
    problems = problems_in(folder) if folder else list(islice(invented_problems(options.seed), INVENTED_PROBLEMS))
    trials = []
    for problem in evenly_spaced(problems, QUICK_PROBLEMS) if options.quick else problems:
        data = digest([problem.table, list(map(sorted, problem.stems))])
        trials.append(Trial(problem.name, "upsynth", data, partial(_score, problem, options)))
    return Plan(trials, partial(_findings, {problem.name: problem.published for problem in problems}))


def _score(problem: Problem, options: Options) -> Scores:
    with temporary_file("forms.csv", problem.table) as path:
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
    """Returns a stem as the answers spell it: without slashes, and with the IPA's own letter for g."""
    return unicodedata.normalize("NFC", stem.strip("/").replace("g", "ɡ"))


def _findings(published: Mapping[str, float | None], results: Results) -> Findings:
    """Sums up upsynth's results beside the `published` accuracies, by problem, on the problems that have finished."""
    accuracies = {
        "upsynth": [scores["accuracy"] for _, _, scores in results],
        PUBLISHED: [share for problem in results.tasks if (share := published[problem]) is not None],
    }
    rows, summary = [], []
    for system, shares in accuracies.items():
        if shares:
            mean, whole = fmean(shares), shares.count(1)
            rows += [Row("all", system, "mean_accuracy", mean), Row("all", system, "whole", whole)]
            summary.append(
                {"System": system, "Stems right, %": percent(mean), "Wholly right": f"{whole} of {len(shares)}"}
            )
    details = [
        {
            "Problem": problem,
            "Stems right, %": percent(scores["accuracy"]),
            f"{PUBLISHED}, %": percent(published[problem]),
            "Bits": f"{scores['bits']:,.1f}",
            "Work": f"{scores['work']:,.0f}",
            "Seconds": mark_time_out(f"{scores['seconds']:.1f}", scores["timed_out"]),
        }
        for problem, _, scores in results
    ]
    note = (
        "A stem is right if it equals the reference. Work is the search's own count, in derivations, over all workers."
    )
    return Findings([Table("All problems", summary), Table("Each problem", details, note)], rows)
