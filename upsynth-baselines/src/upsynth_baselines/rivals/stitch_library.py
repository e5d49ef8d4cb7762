"""The library learner Stitch (Bowers and others, 2023) as a rival in compressing programs.

A call to Stitch can be neither timed out nor interrupted, and one may take many minutes. So it runs in a process of
its own, which reports after each abstraction. Only the time inside Stitch's calls counts.
"""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

from upsynth_baselines.tasks import Compressed, Compression


def compress(task: Compression) -> Compressed:
    command = [sys.executable, "-P", str(Path(__file__).with_name("stitch_steps.py"))]
    given = json.dumps([list(task.programs), list(task.held_out), list(task.tasks)]).encode()
    try:
        done = subprocess.run(command, input=given, capture_output=True, timeout=task.seconds, check=False)
        if done.returncode:
            raise RuntimeError(f"it ended with status {done.returncode}: {done.stderr.decode(errors='replace')[-300:]}")
        output, finished = done.stdout, True
    except subprocess.TimeoutExpired as stopped:
        output, finished = stopped.stdout or b"", False
    *steps, _ = output.split(b"\n")  # The last line is empty, or was cut off.
    if not steps:
        return Compressed({}, task.programs, finished, task.held_out)
    return Compressed(finished=finished, **json.loads(steps[-1]))
