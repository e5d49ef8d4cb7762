"""The benchmark of upsynth's general search, which runs a domain's own Python code on candidate programs.

Its parts measure the time to find known programs (`planted`), the runs made in a second (`throughput`), the accuracy on
list functions (`list_functions`), and the laws that are found for measured curves (`curves`).
"""

from __future__ import annotations

from upsynth_baselines.suites.search import curves, list_functions, planted, throughput
from upsynth_baselines.systems import Solvers, missing_packages
from upsynth_baselines.tasks import Curves
from upsynth_baselines.trials import Options, Plan

TASKS = (Curves,)


def plan(options: Options, rivals: Solvers) -> Plan:
    missing = missing_packages("lists", "laws")
    whole = (
        Plan(skipped=missing) + planted.speed_plan(options) + planted.growth_plan(options) + throughput.plan(options)
    )
    if "lists" not in missing:
        whole += list_functions.plan(options)
    if "laws" not in missing:
        whole += curves.plan(options, rivals)
    return whole
