"""Time and memory of one command, in processes of its own so that no case inherits another's caches."""

from __future__ import annotations

import json
import math
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, TimeoutExpired
from typing import NamedTuple

import psutil

from upsynth import InputError
from upsynth_baselines.trials import Scores

SAMPLING_SECONDS = 0.05
# Two of the core's messages are results of a benchmark, not faults in it.
NOT_IN_TIME, TOO_LARGE = "upsynth: no program was found", "upsynth: a tabulated function has over"


class Run(NamedTuple):
    """`code` is None if the command was stopped. `cost` has the CPU time and memory of all its processes."""

    code: int | None
    output: str
    cause: str
    seconds: float
    cost: Scores


def run(arguments: Sequence[str], folder: Path | None = None, limit: float = math.inf) -> Run:
    """Runs Python, for up to `limit` seconds."""
    cpu: dict[int, float] = {}
    peak, streams, start = 0, None, time.monotonic()
    with psutil.Popen([sys.executable, *arguments], cwd=folder, stdout=PIPE, stderr=PIPE, encoding="utf-8") as process:
        try:
            while streams is None and time.monotonic() < start + limit:
                peak = max(peak, _sample(process, cpu))
                with suppress(TimeoutExpired):
                    streams = process.communicate(timeout=SAMPLING_SECONDS)
        finally:
            with suppress(psutil.NoSuchProcess):
                for each in [*process.children(recursive=True), process]:
                    each.kill()
    cost = {"cpu_seconds": sum(cpu.values()), "peak_megabytes": peak / 1e6}
    if streams is None:
        return Run(None, "", "", limit, cost)
    cause = streams[1].strip().rpartition("\n")[2]
    return Run(process.returncode, streams[0], cause, time.monotonic() - start, cost)


def measure(arguments: Sequence[str]) -> Scores:
    """Of `upsynth learn`. `seconds` is the search alone, or None if it found nothing."""
    code, output, cause, _, cost = run(["-m", "upsynth", *arguments, "--json"])
    if code == 0:
        found = json.loads(output)
        return {
            "seconds": found["seconds"],
            "bits": found["bits"]["total"],
            "proven": found["status"] == "optimal",
            **cost,
        }
    if (too_large := TOO_LARGE in cause) or cause.startswith(NOT_IN_TIME):
        return {"seconds": None, "bits": None, "proven": False, "too_large": too_large, **cost}
    raise InputError(cause.removeprefix("upsynth: ")) if code == 2 else RuntimeError(f"exit {code}: {cause}")


def _sample(root: psutil.Process, cpu: dict[int, float]) -> int:
    """Notes each process's CPU time so far, and returns the memory that they hold together."""
    resident = 0
    with suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            times = process.cpu_times()
            cpu[process.pid] = times.user + times.system
            resident += process.memory_info().rss
    return resident
