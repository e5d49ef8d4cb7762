"""Graphics programs as text, in the notation of Wang and Fan (2020), "the paper", and as JSON.

A line is printed as `(move 3 2 (scale 1 (rotate 30° line)))`, inside a `(for ...)` for each of its loops. In JSON it is
`{"draw": "line", "steps": [{"rotate": 30}, {"move": [3, 2]}]}`.
"""

from __future__ import annotations

from typing import Any

from upsynth_library.language.statements import PRIMITIVES, Program, Statement


def line_text(statement: Statement, paper: bool) -> str:
    """Returns a line as text. With `paper`, angles count steps of 45 degrees, and a loop's fixed step is left out."""
    draw, scale, rotate, move, loops, controls = statement
    if draw not in PRIMITIVES and statement == Statement(draw):
        return draw
    if controls:
        draw = f"(curve {' '.join(map(_pair, controls))})"
    if paper and loops:
        draw = f"(for {loops[0].times} {draw})"
    turn = _number(rotate / 45) if paper else f"{_number(rotate)}°"
    text = f"(move {_pair(move)} (scale {_number(scale)} (rotate {turn} {draw})))"
    for loop in () if paper else loops:
        step = f"turn {_number(loop.rotate)}°" if loop.rotate else "step"
        text = f"(for {loop.times} ({step} {_pair(loop.point)}) {text})"
    return text


def program_text(program: Program, paper: bool) -> str:
    """Returns the program in the form of the paper's Table 2."""
    return "(" + "\n ".join(line_text(line, paper) for line in program) + ")"


def lambda_text(program: Program, paper: bool) -> str:
    """Returns the form of the paper's section 3.2: a set of functions that each add strokes to the picture $0."""
    lines = (line_text(line, paper).removeprefix("(").removesuffix(")") for line in program)
    return "set(" + ",\n    ".join(f"(λ ({line} $0))" for line in lines) + ")"


def program_json(program: Program) -> list[dict[str, Any]]:
    return list(map(_line_json, program))


def tokens(program: Program) -> int:
    """Counts the names and numbers in the program's JSON form, which leaves out the steps that do nothing."""
    count = 0
    for line in program:
        count += 1 + 2 * len(line.controls)
        for step in _steps(line):
            count += sum(3 if name == "move" else 2 for name in step)  # A name, and one number or two.
    return count


def _line_json(statement: Statement) -> dict[str, Any]:
    controls = {"controls": list(map(_xy, statement.controls))} if statement.controls else {}
    return {"draw": statement.draw, **controls, "steps": _steps(statement)}


def _steps(statement: Statement) -> list[dict[str, Any]]:
    steps = [{"scale": statement.scale} if statement.scale != 1 else {}]
    steps += [_motion(statement.rotate, 0j), _motion(0.0, statement.move)]
    steps += [{"repeat": loop.times, **_motion(loop.rotate, loop.motion[1])} for loop in statement.loops]
    return list(filter(None, steps))


def _motion(rotate: float, move: complex) -> dict[str, Any]:
    return ({"rotate": rotate} if rotate else {}) | ({"move": _xy(move)} if move else {})


def _xy(point: complex) -> list[float]:
    return [point.real + 0.0, point.imag + 0.0]  # Adding 0.0 turns -0.0 into 0.0.


def _pair(point: complex) -> str:
    return f"{_number(point.real)} {_number(point.imag)}"


def _number(value: float) -> str:
    return f"{value + 0.0:.12g}"
