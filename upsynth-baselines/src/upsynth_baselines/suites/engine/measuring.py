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
    messages = streams[1].strip().split("\n")
    cause = next((line for line in messages if line.startswith("upsynth: ")), messages[-1])
    return Run(process.returncode, streams[0], cause, time.monotonic() - start, cost)


def measure(arguments: Sequence[str], limit: float, may_refuse: bool = False) -> Scores:
    """Of `upsynth learn`, with a time-out of `limit`. `seconds` is the search alone.

    A search that ran out of time counts as taking no more than its limit, which is less than it needs. One that
    `gave_up` ended before that with no program, or refused the problem as `may_refuse` allows, and has no time.
    """
    code, output, cause, seconds, cost = run(["-m", "upsynth", *arguments, "--timeout", f"{limit:g}", "--json"])
    if code == 0:
        found = json.loads(output)
        late = found["stopped"] == "time-out"
        return {
            "seconds": min(found["seconds"], limit) if late else found["seconds"],
            "timed_out": late,
            "bits": found["bits"]["total"],
            "proven": found["status"] == "optimal",
            **cost,
        }
    if cause.startswith("upsynth: ") and (code == 1 or may_refuse):
        late = code == 1 and seconds >= limit
        ending = {"seconds": limit if late else None, "timed_out": late, "gave_up": not late}
        return {**ending, "bits": None, "proven": False, **cost}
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
