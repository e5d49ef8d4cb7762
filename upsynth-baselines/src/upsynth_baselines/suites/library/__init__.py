"""Library learning: on drawings, on corpora of programs, and on families of related tasks."""

from __future__ import annotations

from collections.abc import Sequence

from upsynth import InputError
from upsynth_baselines.results import Findings
from upsynth_baselines.suites.library import drawings, families, programs
from upsynth_baselines.systems import Installed
from upsynth_baselines.tasks import Compression
from upsynth_baselines.trials import Finished, Options, Plan

TASKS = (Compression,)


def plan(options: Options, rivals: Sequence[Installed]) -> Plan:
    plans = [programs.plan(options, rivals), drawings.plan(options, rivals)]
    if not any(part.trials for part in plans):
        raise InputError("holds no stroke sets (.jsonl files) and no corpora of programs (.json files)", options.data)
    plans.append(families.plan(options))

    def findings(finished: Finished) -> Findings:
        found = Findings()
        for part in plans:
            tasks = {trial.task for trial in part.trials}
            found += part.findings({key: scores for key, scores in finished.items() if key[0] in tasks})
        return found

    return Plan([trial for part in plans for trial in part.trials], findings)
