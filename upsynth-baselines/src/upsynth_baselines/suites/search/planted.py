"""Benchmarks on planted programs: data is generated from a known program, which a search then has to match.

A search has matched once its description of the data is as short, in bits, as the planted program with its true hidden
inputs. One benchmark times upsynth beside Metropolis-Hastings sampling, and the other times it on more and more data.
"""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from random import Random
from statistics import geometric_mean
from typing import Any

from attrs import frozen

import upsynth
from upsynth_baselines.results import Findings, Results, Scores, Table
from upsynth_baselines.rivals.metropolis import seconds_to_reach
from upsynth_baselines.suites.search.domains import DOMAINS, ToyDomain
from upsynth_baselines.trials import Options, Plan, Trial

OBSERVATIONS = 16
SLACK_BITS = 0.01
"""A description that is this close to the planted one matches it."""
GROWING_DOMAIN, GROWING_PROGRAM = "sieves", 1
"""The case that is learned from each number of observations in `SIZES`."""
SIZES, QUICK_SIZES = (20, 200, 2000), (20, 200)


@frozen(eq=False)
class Planted:
    """Generated observations. `bits`, their description length under the planted program, bounds the optimum."""

    domain: ToyDomain
    objective: upsynth.Objective
    values: list[Any]
    bits: float


def plant(domain_name: str, program_number: int, seed: int, observations: int = OBSERVATIONS) -> Planted:
    """Runs one of a domain's programs on random hidden inputs, and adds noise to the outputs."""
    domain, rng = DOMAINS[domain_name](), Random(f"{domain_name} {program_number} {seed}")
    objective = upsynth.load_domain(domain).objective({}, None, domain.sketch)
    program = domain.programs[program_number]
    inputs = [domain.draw_input(rng) for _ in range(observations)]
    values = [domain.observe(rng, hidden, objective.run(program, hidden)) for hidden in inputs]
    return Planted(domain, objective, values, objective.score(program, inputs, values).total)


class _MatchedError(Exception):
    """Stops a search that has matched the planted description."""


def seconds_to_match(case: Planted, **effort: Any) -> float | None:
    """Returns the time that `upsynth.learn` takes to match the planted description, or None if it never does."""
    seconds = None

    def stop_if_matched(progress: upsynth.Progress) -> None:
        nonlocal seconds
        if seconds is None and progress.best is not None and progress.best < case.bits + SLACK_BITS:
            seconds = progress.seconds
            raise _MatchedError

    with suppress(_MatchedError, upsynth.NoProgramError):
        upsynth.learn(case.domain, upsynth.Dataset.of(case.values), progress=stop_if_matched, **effort)
    return seconds


def speed_plan(options: Options) -> Plan:
    """Returns trials that time upsynth and Metropolis-Hastings on each planted program, each on one worker."""

    def time_search(system: str, domain_name: str, number: int) -> Scores:
        case = plant(domain_name, number, options.seed)
        if system == "upsynth":
            seconds = seconds_to_match(case, **options.effort | {"jobs": 1, "engine": "search"})
        else:
            seconds = seconds_to_reach(
                case.objective, case.values, case.bits + SLACK_BITS, options.timeout, options.seed
            )
        return {"seconds": seconds, "solved": seconds is not None}

    trials = [
        Trial(f"{name}-{number + 1}", system, None, partial(time_search, system, name, number))
        for name, make_domain in DOMAINS.items()
        for number in range(1 if options.quick else len(make_domain().programs))
        for system in ("upsynth", "metropolis")
    ]
    return Plan(trials, speed_findings)


def speed_findings(results: Results) -> Findings:
    lines = {case: {"Case": case} for case in results.tasks}
    for case, system, scores in results:
        lines[case][system] = f"{scores['seconds']:.2f}" if scores["solved"] else "unsolved"
    for system in results.systems:
        solved = sum(scores["solved"] for scores in results.of(system).values())
        lines.setdefault("solved", {"Case": "solved"})[system] = str(solved)
    ratios = [
        theirs / ours
        for case in results.tasks
        if (ours := results.get(case, "upsynth").get("seconds"))
        and (theirs := results.get(case, "metropolis").get("seconds"))
    ]
    note = "Seconds until a description is as short as the planted one, on one worker."
    if ratios:
        note += f" On the {len(ratios)} that both solve, upsynth is {geometric_mean(ratios):.1f} times as fast."
    return Findings([Table("Planted programs", list(lines.values()), note)])


def growth_plan(options: Options) -> Plan:
    """Returns trials that time the whole search for one planted program, on data of several sizes."""

    def learn(size: int) -> Scores:
        case = plant(GROWING_DOMAIN, GROWING_PROGRAM, options.seed, size)
        model = upsynth.learn(case.domain, upsynth.Dataset.of(case.values), **options.effort)
        excess_bits = model.bits.total - case.bits
        return {"whole_seconds": model.seconds, "excess_bits": excess_bits, "work": model.programs_tried}

    sizes = QUICK_SIZES if options.quick else SIZES
    return Plan([Trial(f"size-{size}", "upsynth", None, partial(learn, size)) for size in sizes], _growth_findings)


def _growth_findings(results: Results) -> Findings:
    lines = [
        {
            "Observations": task.removeprefix("size-"),
            "Seconds": f"{scores['whole_seconds']:.1f}",
            "Bits above the planted": f"{scores['excess_bits']:+.1f}",
        }
        for task, _, scores in results
    ]
    return Findings([Table("More observations", lines, "The whole search, until it stops by itself.")])
