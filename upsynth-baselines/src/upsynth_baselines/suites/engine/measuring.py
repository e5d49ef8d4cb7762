"""Measures the time and memory of one command, which runs in processes of its own so that it inherits no caches.

The CPU time and the resident memory of the command and all its descendants are sampled while it runs.
"""

from __future__ import annotations

import json
import re
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, TimeoutExpired
from typing import NamedTuple

import psutil

from upsynth import InputError
from upsynth_baselines.results import Scores
from upsynth_baselines.trials import Options

SAMPLING_SECONDS = 0.05
"""How often the processes' memory and CPU time are read."""
NO_PROGRAM, BAD_INPUT = 1, 2
"""The exit codes of `upsynth` for those two endings."""
TOO_LARGE = re.compile(r"(tabulated function has|sketch nests|sketch unfolds to|grammar makes) over \d")
"""Matches the errors with which the reference engine refuses a problem that is too large to encode."""
GRACE_SECONDS = 120
"""How long `upsynth learn` may run beyond its search's time-out, to start, read and print, before it is killed."""


class CommandRun(NamedTuple):
    """The outcome of a command. `code` is None if the command was stopped. `cost` has its CPU time and memory."""

    code: int | None
    output: str
    error_message: str
    seconds: float
    cost: Scores


def run(arguments: Sequence[str], limit: float, folder: Path | None = None) -> CommandRun:
    """Runs Python with these arguments, and kills it and its descendants after `limit` seconds."""
    cpu_by_process: dict[int, float] = {}
    peak_bytes, streams, start = 0, None, time.monotonic()
    with psutil.Popen([sys.executable, *arguments], cwd=folder, stdout=PIPE, stderr=PIPE, encoding="utf-8") as process:
        try:
            while streams is None and time.monotonic() < start + limit:
                peak_bytes = max(peak_bytes, _sample(process, cpu_by_process))
                with suppress(TimeoutExpired):
                    streams = process.communicate(timeout=SAMPLING_SECONDS)
        finally:
            for member in _family(process):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
    cost = {"cpu_seconds": sum(cpu_by_process.values()), "peak_megabytes": peak_bytes / 1e6}
    if streams is None:
        return CommandRun(None, "", "", limit, cost)
    output, errors = streams
    messages = errors.strip().split("\n")
    error_message = next((line for line in messages if line.startswith("upsynth: ")), messages[-1])
    return CommandRun(process.returncode, output, error_message, time.monotonic() - start, cost)


def measure(arguments: Sequence[str], limit: float) -> Scores:
    """Runs the `upsynth learn` command in `arguments`, and returns its scores. `seconds` is the search alone.

    A search that timed out, or had to be killed, is counted as taking `limit`, which is a lower bound on what it needs.
    A search `gave_up`, and has no time, if it ended earlier with no program, or refused the problem as too large.
    """
    command = ["-m", "upsynth", *arguments, "--timeout", f"{limit:g}", "--json"]
    code, output, error_message, seconds, cost = run(command, limit + GRACE_SECONDS)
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
    found_none = code == NO_PROGRAM and error_message.startswith("upsynth: ")  # A crash has the same code.
    no_program = {"bits": None, "proven": False, **cost}
    if code is None or (found_none and seconds >= limit):
        return {"seconds": limit, "timed_out": True, "gave_up": False, **no_program}
    if found_none or TOO_LARGE.search(error_message):
        return {"seconds": None, "timed_out": False, "gave_up": True, **no_program}
    if code == BAD_INPUT:
        raise InputError(error_message.removeprefix("upsynth: "))
    raise RuntimeError(f"exit {code}: {error_message}")


def at_least(figure: str, scores: Scores) -> str:
    """Marks a figure as a lower bound if the run that it comes from timed out."""
    return f"over {figure}" if scores["timed_out"] else figure


def data_folder(options: Options, data_digest: str) -> Path:
    """Returns the folder in which a measured command's data is kept, so that a user can repeat the command."""
    return options.output / "trials" / "engine" / "data" / data_digest


def _family(root: psutil.Process) -> list[psutil.Process]:
    """Returns a process's descendants and then the process itself; none if it has ended."""
    try:
        return [*root.children(recursive=True), root]
    except psutil.NoSuchProcess:
        return []


def _sample(root: psutil.Process, cpu_by_process: dict[int, float]) -> int:
    """Notes each process's CPU time so far, and returns the memory that they hold together."""
    resident = 0
    for process in _family(root):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            cpu_by_process[process.pid] = times.user + times.system
            resident += process.memory_info().rss
    return resident
