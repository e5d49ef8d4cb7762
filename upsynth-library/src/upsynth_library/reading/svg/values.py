"""Parses the values of SVG attributes and CSS properties, from tinycss2's tokens: lengths, transforms and colours.

A point, or a width and a height, is one complex number. A malformed value raises ValueError, and a function's `name`
argument is the property to blame in its message.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import tinycss2
from tinycss2.color4 import parse_color

from upsynth_library.geometry.strokes import turn_of
from upsynth_library.reading.limits import MAX_COORDINATE

FONT_SIZE = 16.0
"""A browser's default."""

# What each unit is worth, in pixels and in degrees. The empty unit is that of a bare number.
_PIXELS = {"": 1.0, "px": 1.0, "pt": 96 / 72, "pc": 16.0, "mm": 96 / 25.4, "cm": 96 / 2.54, "in": 96.0, "q": 96 / 101.6}
_DEGREES = {"": 1.0, "deg": 1.0, "grad": 0.9, "rad": 180 / math.pi, "turn": 360.0}
_SIDES = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}


class Matrix(NamedTuple):
    """An affine map, given by the images of the two axes and of the origin."""

    across: complex = 1
    down: complex = 1j
    shift: complex = 0

    def __call__(self, point: complex) -> complex:
        return self.across * point.real + self.down * point.imag + self.shift

    def __matmul__(self, inner: Matrix) -> Matrix:
        linear = Matrix(self.across, self.down)
        return Matrix(linear(inner.across), linear(inner.down), self(inner.shift))

    @property
    def scale(self) -> float:
        """The geometric mean of the factors by which lengths grow."""
        return math.sqrt(abs((self.across.conjugate() * self.down).imag))


@lru_cache(maxsize=1024)
def tokens(text: str) -> tuple[Any, ...]:
    """Returns a value's tokens, without white space, comments and commas."""
    return _significant(tinycss2.parse_component_value_list(text))


def _significant(found: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(item for item in found if item.type not in ("whitespace", "comment") and item != ",")


def _measure(name: str, token: Any, units: dict[str, float]) -> float:
    """Returns the value of a number, a dimension or a calc(), given what each allowed unit is worth."""
    if token.type == "() block" or (token.type == "function" and token.lower_name == "calc"):
        return _calculated(name, _significant(token.content if token.type == "() block" else token.arguments), units)
    unit = {"number": "", "percentage": "%"}.get(token.type, getattr(token, "lower_unit", "?"))
    if not units.get(unit):
        cause = "is not a number, or has a unit whose size the file does not give"
        raise ValueError(f"{name}={token.serialize()!r:.40} {cause}")
    if not abs(token.value) < MAX_COORDINATE:
        raise ValueError(f"{name} has a number past the limit of {MAX_COORDINATE:g}")
    return float(token.value * units[unit])


def _calculated(name: str, parts: Sequence[Any], units: dict[str, float]) -> float:
    """Evaluates the inside of a calc(), in which operands and operators alternate."""
    if parts and len(parts) % 2 == 0:
        raise ValueError(f"{name} has a malformed calc()")
    terms: list[float] = []
    for operator, operand in zip(["+", *parts[1::2]], parts[::2], strict=False):
        value = _measure(name, operand, units)
        if operator in ("+", "-"):
            terms.append(value if operator == "+" else -value)
        elif operator == "*" or (operator == "/" and value):
            terms[-1] *= value if operator == "*" else 1 / value
        else:
            raise ValueError(f"{name} has a malformed calc()")
    return sum(terms)


def _units(whole: float, font: float) -> dict[str, float]:
    """Returns the units of length, given what 100% means and the font's size."""
    return _PIXELS | {"%": whole / 100, "em": font, "ex": font / 2, "rem": FONT_SIZE}


@lru_cache(maxsize=4096)
def length(name: str, text: str, whole: float = 0.0, font: float = FONT_SIZE) -> float:
    """Returns a length in user units. `whole` is what 100% means, or 0 if that is unknown."""
    if len(tokens(text)) != 1:
        raise ValueError(f"{name}={text!r:.40} is not a number")
    return _measure(name, tokens(text)[0], _units(whole, font))


def numbers(name: str, text: str) -> list[float]:
    return [_measure(name, token, _PIXELS) for token in tokens(text)]


def origin(text: str, size: complex, font: float) -> complex:
    """Returns a transform-origin, from the corner of a box of this size."""
    x, y = [*text.lower().split(), "center", "center"][:2]
    if x in ("top", "bottom") or y in ("left", "right"):
        x, y = y, x

    def offset(text: str, side: float) -> float:
        # A percentage of an empty box is 0, and not unknown.
        return length("transform-origin", _SIDES.get(text, text), side or 1e-300, font)

    return complex(offset(x, size.real), offset(y, size.imag))


def transform(text: str, size: complex, font: float) -> Matrix:
    """Parses a list of transform functions, from CSS or an attribute, which may have a space before a bracket."""
    found = tokens(" ".join(text.split()).replace(" (", "("))
    if text.count("(") != text.count(")"):
        raise ValueError(f"transform is malformed at {text!r:.40}")
    return reduce(Matrix.__matmul__, (_function(token, size, font) for token in found), Matrix())


def _function(token: Any, size: complex, font: float) -> Matrix:
    """Returns the matrix of one transform function. Of a 3D one, it keeps what is seen without perspective."""
    across, down, plain = _units(size.real, font), _units(size.imag, font), {"": 1.0, "%": 0.01}
    name, given = (token.lower_name, _significant(token.arguments)) if token.type == "function" else ("", ())

    def read(*units: dict[str, float]) -> list[float]:
        """Returns the arguments, each in its own units, and then zeros for any that were left out."""
        return [_measure("transform", *pair) for pair in zip(given, units, strict=False)] + [0.0] * 2

    match name, len(given):
        case ("matrix", 6) | ("matrix3d", 16):
            entries, column_starts = read(*[plain] * 16), (0, 2, 4) if name == "matrix" else (0, 4, 12)
            return Matrix(*(complex(entries[i], entries[i + 1]) for i in column_starts))
        case ("translate", 1 | 2) | ("translatex", 1) | ("translate3d", 3):
            return Matrix(shift=complex(*read(across, down)[:2]))
        case "translatey", 1:
            return Matrix(shift=1j * read(down)[0])
        case ("translatez" | "scalez", 1):
            return Matrix()
        case ("scale", 1 | 2) | ("scalex" | "scaley", 1) | ("scale3d", 3):
            x, y, *_ = read(plain, plain)
            if len(given) == 1:
                y = x
            return Matrix(1 if name == "scaley" else x, 1j if name == "scalex" else 1j * y)
        case ("rotate", 1 | 3) | ("rotatez", 1):
            angle, x, y, *_ = read(_DEGREES, across, down)
            return Matrix(turn := turn_of(angle), 1j * turn, complex(x, y) * (1 - turn))
        case ("rotatex" | "rotatey", 1):
            cosine = turn_of(read(_DEGREES)[0]).real
            return Matrix(down=1j * cosine) if name == "rotatex" else Matrix(cosine)
        case ("skew", 1 | 2) | ("skewx" | "skewy", 1):
            x, y = (math.tan(math.radians(angle)) for angle in read(_DEGREES, _DEGREES)[:2])
            return Matrix(1 + 1j * x) if name == "skewy" else Matrix(1 + 1j * y, x + 1j)
    raise ValueError(f"transform is malformed at {token.serialize()!r:.40}")


def is_clear(opacity: str) -> bool:
    """Returns whether an opacity is 0 or less."""
    return any(item.type in ("number", "percentage") and item.value <= 0 for item in tokens(opacity))


def reference(token: Any) -> str | None:
    """Returns what a url() points to."""
    if token.type == "function" and token.lower_name == "url":
        return "".join(item.value for item in token.arguments if item.type == "string")
    return str(token.value) if token.type == "url" else None


def colour(token: Any) -> str | None:
    """Returns a colour as #rrggbb, "" if it is transparent, or None if it is no colour. A mixed colour is black."""
    if token.type == "function" and token.lower_name == "light-dark" and (both := _significant(token.arguments)):
        return colour(both[0])
    found = parse_color(token) if token.type != "function" or _significant(token.arguments) else None
    if found is None and token.type == "function":
        return "#000000"
    if found is None:
        return "" if token.serialize().lower() == "none" else None
    if found == "currentcolor":
        return "currentColor"
    if not found.alpha:
        return ""
    channels = found.to("srgb").coordinates if found.space in ("srgb", "hsl", "hwb") else (0, 0, 0)
    return "#" + "".join(f"{round(255 * min(max(channel or 0, 0), 1)):02x}" for channel in channels)


def is_valid(name: str, text: str) -> bool:
    """Returns whether a declaration counts. CSS ignores a value that it does not know, such as stroke="null"."""
    if name in ("fill", "stroke", "color", "stroke-width") and text.lower() not in ("inherit", "initial", "unset"):
        if name == "stroke-width":
            return any(item.type != "ident" for item in tokens(text))
        return any(reference(token) is not None or colour(token) is not None for token in tokens(text)[:1])
    return bool(text)
