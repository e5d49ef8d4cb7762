"""SVG's attribute values. svgelements passes over what it cannot parse, so each is checked whole first."""

from __future__ import annotations

import re

import svgelements

from upsynth_library.reading.limits import LARGEST, MOST_STROKES

_NUMBER = r"(?>[-+]?(?:[0-9]*+\.[0-9]++|[0-9]++)(?:[eE][-+]?[0-9]++)?)"
_N = rf"(?:{_NUMBER}[\s,]*+)"
_ARC = rf"(?:{_N}{{3}}(?:[01][\s,]*+){{2}}{_N}{{2}})"
_COMMANDS = {"MLT": f"{_N}{{2}}", "HV": _N, "SQ": f"{_N}{{4}}", "C": f"{_N}{{6}}", "A": _ARC}
_PATH = re.compile(
    r"\s*+(?:(?=M)(?:Z[\s,]*+|" + "|".join(rf"[{k}]\s*+(?:{v})++" for k, v in _COMMANDS.items()) + ")*+)?",
    re.IGNORECASE,
)
_ARGUMENTS = {"matrix": "6", "translate|scale": "1,2", "rotate": "3", "rotate|skewX|skewY": "1"}
_TRANSFORM = re.compile(
    r"\s*+(?:(?:" + "|".join(rf"(?:{k})\s*+\(\s*+{_N}{{{v}}}\)" for k, v in _ARGUMENTS.items()) + r")[\s,]*+)*+"
)
_PIXELS = {"": 1.0, "px": 1.0, "pt": 96 / 72, "pc": 16.0, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96.0}
_LONGEST = 500 * MOST_STROKES
"""Characters in one value."""


def numbers(name: str, text: str) -> list[float]:
    _require(name, text, re.compile(rf"\s*+{_N}*+"))
    return [_finite(name, float(each)) for each in re.findall(_NUMBER, text)]


def length(name: str, text: str, whole: float) -> float:
    """In user units. `whole` is what 100% means, or 0 if that is unknown."""
    units = {**_PIXELS, "%": whole / 100}
    found = re.fullmatch(rf"\s*+({_NUMBER})([a-z%]*+)\s*+", text)
    if not found or not units.get(found[2]):
        raise ValueError(f"{name}={text!r:.40} is not a number, or has a unit whose size the file does not give")
    return _finite(name, float(found[1]) * units[found[2]])


def transform(text: str) -> svgelements.Matrix:
    if text.strip() == "none":
        return svgelements.Matrix()
    _require("transform", text, _TRANSFORM)
    for each in re.findall(_NUMBER, text):
        _finite("transform", float(each))
    return svgelements.Matrix(text)


def path_data(text: str) -> svgelements.Path:
    _require("d", text, _PATH)
    if len(re.findall(f"{_NUMBER}|[zZ]", text)) > 10 * MOST_STROKES:  # No stroke needs more, and parsing is slow.
        raise ValueError(f"d has more numbers than fit the limit of {MOST_STROKES:,} strokes")
    try:
        return svgelements.Path(text)
    except (ArithmeticError, ValueError) as error:
        raise ValueError("d has a number that is too large or too small") from error


def _require(name: str, text: str, pattern: re.Pattern[str]) -> None:
    if len(text) > _LONGEST:
        raise ValueError(f"{name} is longer than the limit of {_LONGEST:,} characters")
    end = found.end() if (found := pattern.match(text)) else 0
    if end < len(text):
        raise ValueError(f"{name} is malformed at {text[end : end + 30]!r}")


def _finite(name: str, value: float) -> float:
    if not abs(value) < LARGEST:
        raise ValueError(f"{name} has the number {value:g}, past the limit of {LARGEST:g}")
    return value
