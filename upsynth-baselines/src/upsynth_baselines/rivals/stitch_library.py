"""Stitch (Bowers and others, 2023), run until no abstraction pays."""

from __future__ import annotations

import time

import stitch_core

from upsynth_baselines.tasks import Compressed, Compression

ARITY = 3


def compress(task: Compression) -> Compressed:
    """One abstraction a call, because a call can be neither timed out nor interrupted."""
    deadline = time.monotonic() + task.seconds
    library: dict[str, str] = {}
    programs, held_out = list(task.programs), list(task.held_out)
    while time.monotonic() < deadline:
        step = stitch_core.compress(programs, 1, max_arity=ARITY, previous_abstractions=len(library))
        if not step.abstractions:
            return Compressed(library, programs, True, held_out)
        library |= {each.name: each.body for each in step.abstractions}
        programs = step.rewritten
        held_out = stitch_core.rewrite(held_out, step.abstractions).rewritten if held_out else []
    return Compressed(library, programs, False, held_out)
