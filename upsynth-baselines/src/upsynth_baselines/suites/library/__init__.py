"""The benchmark of library learning, which finds the subroutines that make a set of programs shortest.

Its parts measure compression on corpora of programs (`programs`) and of drawings (`drawings`), and how much a learned
library speeds up the search on new tasks (`families`).
"""

from __future__ import annotations

from upsynth import InputError
from upsynth_baselines.suites.library import drawings, families, programs
from upsynth_baselines.systems import Solvers
from upsynth_baselines.tasks import Compression
from upsynth_baselines.trials import Options, Plan

TASKS = (Compression,)


def plan(options: Options, rivals: Solvers) -> Plan:
    compression = programs.plan(options, rivals) + drawings.plan(options, rivals)
    if not compression.trials:
        raise InputError("holds no stroke sets (.jsonl files) and no corpora of programs (.json files)", options.data)
    return compression + families.plan(options)
