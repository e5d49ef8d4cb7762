"""Mixtures: whether `programs="auto"` sorts the shuffled data of the programs that the suite `search` plants."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from random import Random

import upsynth
from upsynth_baselines.results import Findings, Row, Table, percent
from upsynth_baselines.suites.search.domains import FAMILIES
from upsynth_baselines.suites.search.planting import plant
from upsynth_baselines.systems import Installed
from upsynth_baselines.trials import Finished, Options, Plan, Scores, Trial

TASKS = ()
SOURCES = (1, 2)
"""The numbers of programs whose data is mixed."""
QUICK_FAMILIES = 2
SORTED = 0.9
"""A case is right if it has the right number of programs, and this share of its observations in the right group."""


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    trials = [
        Trial(f"{family} x{count}", "upsynth", (options.timeout, options.jobs), partial(_sort, family, count, options))
        for family in list(FAMILIES)[: QUICK_FAMILIES if options.quick else None]
        for count in SOURCES
    ]
    return Plan(trials, _findings)


def _sort(family: str, count: int, options: Options) -> Scores:
    cases = [plant(family, number, options.seed) for number in range(count)]
    rows = [(source, value) for source, case in enumerate(cases) for value in case.values]
    Random(options.seed).shuffle(rows)
    sources, values = zip(*rows, strict=True)
    mixture = upsynth.learn(cases[0].family, upsynth.Dataset.of(values), programs="auto", **options.effort)
    assert isinstance(mixture, upsynth.Mixture)
    accuracy, found = sorted_share(sources, mixture.assignments), len(mixture.components)
    is_right = found == count and accuracy >= SORTED
    return {"accuracy": accuracy, "bits": mixture.bits.total, "programs": found, "right": is_right}


def sorted_share(sources: Sequence[int], groups: Sequence[int | None]) -> float:
    """Returns the share of observations in their source's group. The two are paired, largest overlap first."""
    paired: dict[int, int] = {}
    right = 0
    for (source, group), overlap in Counter(zip(sources, groups, strict=True)).most_common():
        if group is not None and source not in paired and group not in paired.values():
            paired[source] = group
            right += overlap
    return right / len(sources)


def _findings(finished: Finished) -> Findings:
    rows, lines = [], []
    for (task, system), (scores,) in finished.items():
        rows.append(Row(task, system, "right", int(scores["right"])))
        lines.append([task, str(scores["programs"]), percent(scores["accuracy"]), "yes" if scores["right"] else "no"])
    note = f"A case is right with the right number of programs, and {SORTED:.0%} of its observations in their group."
    return Findings(rows, [Table("Mixtures", ["Case", "Programs", "In their group, %", "Right"], lines, note)])
