"""The benchmark of mixtures: whether upsynth can tell which of several programs made each observation.

The data of one or two known programs, the sources, is shuffled together. upsynth learns from it with `programs="auto"`,
and so has to find the number of programs as well as each one's group of observations.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from random import Random

import upsynth
from upsynth_baselines.results import Findings, Results, Scores, Table, percent
from upsynth_baselines.suites.search.domains import DOMAINS
from upsynth_baselines.suites.search.planted import plant
from upsynth_baselines.systems import Solvers
from upsynth_baselines.trials import Options, Plan, Trial

TASKS = ()
SOURCE_COUNTS = (1, 2)
QUICK_DOMAINS = 2
LEAST_ACCURACY = 0.9
"""A case is right if it has the right number of programs, and this share of its observations in the right group."""


def plan(options: Options, rivals: Solvers) -> Plan:
    trials = [
        Trial(f"{domain} x{source_count}", "upsynth", None, partial(_score, domain, source_count, options))
        for domain in list(DOMAINS)[: QUICK_DOMAINS if options.quick else None]
        for source_count in SOURCE_COUNTS
    ]
    return Plan(trials, _findings)


def _score(domain: str, source_count: int, options: Options) -> Scores:
    cases = [plant(domain, number, options.seed) for number in range(source_count)]
    labelled = [(source, value) for source, case in enumerate(cases) for value in case.values]
    Random(options.seed).shuffle(labelled)
    sources, values = zip(*labelled, strict=True)
    mixture = upsynth.learn(cases[0].domain, upsynth.Dataset.of(values), programs="auto", **options.effort)
    assert isinstance(mixture, upsynth.Mixture)
    accuracy, program_count = sorted_share(sources, mixture.assignments), len(mixture.components)
    is_right = program_count == source_count and accuracy >= LEAST_ACCURACY
    return {"accuracy": accuracy, "bits": mixture.bits.total, "programs": program_count, "right": is_right}


def sorted_share(sources: Sequence[int], groups: Sequence[int | None]) -> float:
    """Returns the share of observations that are in their source's group.

    Sources and groups are paired one to one, greedily, starting with the pair that shares the most observations.
    """
    paired: dict[int, int] = {}
    right = 0
    for (source, group), overlap in Counter(zip(sources, groups, strict=True)).most_common():
        if group is not None and source not in paired and group not in paired.values():
            paired[source] = group
            right += overlap
    return right / len(sources)


def _findings(results: Results) -> Findings:
    lines = [
        {
            "Case": case,
            "Programs": str(scores["programs"]),
            "In their group, %": percent(scores["accuracy"]),
            "Right": "yes" if scores["right"] else "no",
        }
        for case, _, scores in results
    ]
    note = (
        f"A case is right with the right number of programs, and {LEAST_ACCURACY:.0%} of its observations in their "
        "group."
    )
    return Findings([Table("Mixtures", lines, note)])
