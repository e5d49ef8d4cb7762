"""Time and memory of one `upsynth learn`, in processes of its own so that no case inherits another's caches."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

import psutil

from upsynth import InputError
from upsynth_baselines.trials import Scores

SAMPLING_SECONDS = 0.05
# Two of the core's messages are results of a benchmark, not faults in it.
NOT_IN_TIME, TOO_LARGE = "upsynth: no program was found", "upsynth: a tabulated function has over"


def measure(arguments: Sequence[str]) -> Scores:
    """`seconds` is the search alone, or None if it found nothing. CPU time and memory are of all the processes."""
    command = [sys.executable, "-m", "upsynth", *arguments, "--json"]
    cpu: dict[int, float] = {}
    peak, streams = 0, None
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            while streams is None:
                peak = max(peak, _sample(process, cpu))
                with suppress(subprocess.TimeoutExpired):
                    streams = process.communicate(timeout=SAMPLING_SECONDS)
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    (output, messages), code = streams, process.returncode
    cost = {"cpu_seconds": sum(cpu.values()), "peak_megabytes": peak / 1e6}
    if code == 0:
        found = json.loads(output)
        return {
            "seconds": found["seconds"],
            "bits": found["bits"]["total"],
            "proven": found["status"] == "optimal",
            **cost,
        }
    cause = messages.strip().rpartition("\n")[2]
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
