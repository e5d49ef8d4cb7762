"""The process that `stitch_library` starts. It imports nothing of ours, since its start counts in Stitch's time."""

import json
import sys

import stitch_core

ARITY = 3


def main() -> None:
    library: dict[str, str] = {}
    programs, held_out = json.load(sys.stdin)
    while (step := stitch_core.compress(programs, 1, max_arity=ARITY, previous_abstractions=len(library))).abstractions:
        library |= {each.name: each.body for each in step.abstractions}
        programs = step.rewritten
        held_out = stitch_core.rewrite(held_out, step.abstractions).rewritten if held_out else []
        sys.stdout.write(json.dumps([library, programs, held_out]) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
