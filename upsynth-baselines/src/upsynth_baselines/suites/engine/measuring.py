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
"""How often the processes' memory and CPU time are read."""
NO_PROGRAM, BAD_INPUT = 1, 2
"""The exit codes of `upsynth` for those two endings."""


class CommandRun(NamedTuple):
    """The outcome of a command. `code` is None if the command was stopped. `cost` has its CPU time and memory."""

    code: int | None
    output: str
    error_message: str
    seconds: float
    cost: Scores


def run(arguments: Sequence[str], folder: Path | None = None, limit: float = math.inf) -> CommandRun:
    """Runs Python with these arguments, and kills it and its descendants after `limit` seconds."""
    cpu: dict[int, float] = {}
    peak, streams, start = 0, None, time.monotonic()
    with psutil.Popen([sys.executable, *arguments], cwd=folder, stdout=PIPE, stderr=PIPE, encoding="utf-8") as process:
        try:
            while streams is None and time.monotonic() < start + limit:
                peak = max(peak, _sample(process, cpu))
                with suppress(TimeoutExpired):
                    streams = process.communicate(timeout=SAMPLING_SECONDS)
        finally:
            for member in _family(process):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
    cost = {"cpu_seconds": sum(cpu.values()), "peak_megabytes": peak / 1e6}
    if streams is None:
        return CommandRun(None, "", "", limit, cost)
    messages = streams[1].strip().split("\n")
    error_message = next((line for line in messages if line.startswith("upsynth: ")), messages[-1])
    return CommandRun(process.returncode, streams[0], error_message, time.monotonic() - start, cost)


def measure(arguments: Sequence[str], limit: float, may_refuse: bool = False) -> Scores:
    """Runs the `upsynth learn` command in `arguments`, and returns its scores. `seconds` is the search alone.

    A search that timed out is counted as taking `limit`, which is a lower bound on what it needs. A search `gave_up`,
    and has no time, if it ended earlier with no program, or with any other of upsynth's errors under `may_refuse`.
    """
    code, output, error_message, seconds, cost = run(["-m", "upsynth", *arguments, "--timeout", f"{limit:g}", "--json"])
    if code == 0:
        found = json.loads(output)
        timed_out = found["stopped"] == "time-out"
        return {
            "seconds": min(found["seconds"], limit) if timed_out else found["seconds"],
            "timed_out": timed_out,
            "bits": found["bits"]["total"],
            "proven": found["status"] == "optimal",
            **cost,
        }
    if error_message.startswith("upsynth: ") and (code == NO_PROGRAM or may_refuse):
        timed_out = code == NO_PROGRAM and seconds >= limit
        ending = {"seconds": limit if timed_out else None, "timed_out": timed_out, "gave_up": not timed_out}
        return {**ending, "bits": None, "proven": False, **cost}
    raise (
        InputError(error_message.removeprefix("upsynth: "))
        if code == BAD_INPUT
        else RuntimeError(f"exit {code}: {error_message}")
    )


def _family(root: psutil.Process) -> list[psutil.Process]:
    """Returns a process's descendants and then the process itself; none if it has ended."""
    try:
        return [*root.children(recursive=True), root]
    except psutil.NoSuchProcess:
        return []


def _sample(root: psutil.Process, cpu: dict[int, float]) -> int:
    """Notes each process's CPU time so far, and returns the memory that they hold together."""
    resident = 0
    for process in _family(root):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            cpu[process.pid] = times.user + times.system
            resident += process.memory_info().rss
    return resident
