"""A script that runs the library learner Stitch, one abstraction at a time, until no further one pays.

It reads the programs, the held-out programs and the programs' tasks as JSON from standard input. After each step it
prints the result so far as a line of JSON, so that the caller can kill it at a time-out and still have an answer.
"""

import json
import sys
import time

import stitch_core

ARITY = 3
LAMBDA_COST = 100
"""The same as Stitch's cost of a symbol. By default a lambda is almost free, but the benchmark counts it as a token."""


def main() -> None:
    programs, held_out, tasks = json.load(sys.stdin)
    held_out = [program.replace("(lambda ", "(lam ") for program in held_out]  # `rewrite` needs its own spelling.
    library: dict[str, str] = {}
    seconds = 0.0
    while True:
        start = time.monotonic()
        step = stitch_core.compress(
            programs, 1, max_arity=ARITY, previous_abstractions=len(library), tasks=tasks or None, cost_lam=LAMBDA_COST
        )
        seconds += time.monotonic() - start
        if step.abstractions:
            library |= {abstraction.name: abstraction.body for abstraction in step.abstractions}
            programs = step.rewritten
            held_out = _rewritten(held_out, step.abstractions)
        result = {"library": library, "programs": programs, "held_out": held_out, "seconds": seconds}
        sys.stdout.write(json.dumps(result) + "\n")
        sys.stdout.flush()
        if not step.abstractions:
            return


def _rewritten(programs: list[str], abstractions: list[stitch_core.Abstraction]) -> list[str]:
    """Stitch panics if all of an abstraction's matches would capture a variable. It is then left unused."""
    try:
        return list(stitch_core.rewrite(programs, abstractions, cost_lam=LAMBDA_COST).rewritten) if programs else []
    except stitch_core.StitchException:
        return programs


if __name__ == "__main__":
    main()
