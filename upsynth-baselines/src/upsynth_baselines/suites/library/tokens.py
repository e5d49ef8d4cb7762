"""Writes drawing programs as S-expressions, and counts the tokens by which every library learner is scored.

A drawing's program is a list of lines, each of which draws a shape and then transforms it in steps. For example, the
line `{"draw": "circle", "steps": [{"move": [1, 0]}]}` is written `(move 1 0 circle)`, which has four tokens.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

from upsynth_baselines.tasks import Compressed

Lines = Sequence[Mapping[str, Any]]
"""A program as `upsynth learn library --json` prints it."""

PLACES = 3
"""Numbers that differ only by the data's rounding should be one symbol."""


def count_tokens(compressed: Compressed) -> int:
    """Returns the number of symbols, numbers and parameters in the programs and the library. Brackets are free."""
    return sum(len(re.findall(r"[^\s()]+", text)) for text in [*compressed.library.values(), *compressed.programs])


def expressions(programs: Sequence[Lines]) -> list[str]:
    """Returns each program as `(and LINE (and LINE ...))`.

    The order of lines means nothing to a drawing, but a rival that matches trees depends on it. The commonest lines
    go innermost, where the programs that share them share a subtree.
    """
    texts = [list(map(_line, program)) for program in programs]
    uses = Counter(line for lines in texts for line in lines)
    ordered = (sorted(lines, key=lambda line: (-uses[line], line)) or ["nothing"] for lines in texts)
    return [reduce(lambda rest, line: f"(and {line} {rest})", lines) for lines in ordered]


def _line(line: Mapping[str, Any]) -> str:
    """Returns one line of a drawing program as an S-expression, with its first step innermost."""
    text, steps = str(line["draw"]), line["steps"]
    if "controls" in line:  # A curve's control points are written like a first step.
        steps = [{"controls": line["controls"]}, *steps]
    for step in steps:
        operation = "-".join(step)  # It is named by the keys, so `repeat-move 3 1 0` pays for no angle.
        numbers = [round(number, PLACES) + 0.0 for number in _flat(list(step.values()))]  # -0.0 + 0.0 is 0.0.
        text = f"({operation} {' '.join(f'{number:.12g}' for number in numbers)} {text})"
    return text


def _flat(value: Any) -> list[float]:
    return [number for item in value for number in _flat(item)] if isinstance(value, list | tuple) else [value]
