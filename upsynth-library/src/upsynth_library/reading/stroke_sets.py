"""Reads and writes drawings as JSON Lines: {"id": ..., "strokes": [{"kind": "circle", "x": 0, "y": 0, "r": 1}, ...]}.

Quick Draw's recordings of a pen are read too: {"key_id": ..., "drawing": [[xs, ys], ...]}. There each item is one pen
stroke, whose straight pieces become lines. Its raw files add a third list, of times, which is ignored.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from upsynth import InputError
from upsynth_library.geometry.strokes import Drawing, Stroke, circle, curve, drawing_of, line
from upsynth_library.reading.limits import MAX_COORDINATE, MAX_STROKES, MAX_TOTAL_STROKES

_KINDS: dict[str, tuple[Callable[..., Stroke], tuple[str, ...]]] = {
    "line": (line, ("x1", "y1", "x2", "y2")),
    "circle": (circle, ("x", "y", "r")),
    "curve": (curve, ("x1", "y1", "cx1", "cy1", "cx2", "cy2", "x2", "y2")),
}
"""For each kind of stroke, its constructor and the keys of that function's arguments."""
_SEPARATOR = re.compile(r"[\s\ufeff,]*")
_STROKE = re.compile(rb'"kind"\s*:\s*"(?:line|circle|curve)"')
_XS = re.compile(rb"\[\s*\[([^][]*)\]")
"""The list of x coordinates of one of Quick Draw's pen strokes. It has a comma for each line."""


def count_strokes(content: bytes, limit: int) -> int:
    """Counts the strokes as written, without parsing them. The count may stop once it is past `limit`."""
    content = content.replace(b"\0", b"")  # What is counted is ASCII, which UTF-16 only pads.
    count = len(_STROKE.findall(content))
    if not count and b'"drawing"' in content:
        for xs in _XS.finditer(content):
            count += xs[1].count(b",")
            if count > limit:
                break
    return count


def read_stroke_sets(
    text: str, path: Path, limit: int, notes: list[str], pen_recordings: set[Drawing]
) -> dict[str, Drawing]:
    """Returns the drawings by id, and adds Quick Draw's to `pen_recordings`. Raises past `limit` strokes in all."""
    drawings: dict[str, Drawing] = {}
    repeats = 0
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    for position, (line_number, record) in enumerate(_records(text, path), 1):
        try:
            drawing = _drawing(record)
            given = record.get("id", record.get("key_id"))
            name = f"{path}:{position}" if given is None else _name(given)
        except ValueError as error:
            raise InputError(str(error), path, line_number) from error
        if drawings.get(name, drawing) != drawing:
            raise InputError(f"an earlier drawing has the id {name!r} too; give each its own", path, line_number)
        if name in drawings:
            repeats += 1
        drawings[name] = drawing
        if "strokes" not in record:
            pen_recordings.add(drawing)
        limit -= max(1, len(drawing))
        if limit < 0:
            raise InputError(f"brings the data past the limit of {MAX_TOTAL_STROKES:,} strokes", path, line_number)
    if not drawings:
        raise InputError("holds no drawing", path)
    if repeats:
        notes.append(f"{path}: passed over {repeats:,} repeated, with an earlier drawing's id and strokes")
    return drawings


def to_json_lines(drawings: Mapping[str, Drawing]) -> str:
    """Returns drawings as stroke sets, one a line."""
    return "".join(
        json.dumps({"id": name, "strokes": list(map(_record, drawing))}) + "\n" for name, drawing in drawings.items()
    )


def _record(stroke: Stroke) -> dict[str, Any]:
    """Returns a stroke as JSON data. Only a circle has a key for the radius, so `zip` drops that of the other kinds."""
    points = [stroke.start] if stroke.radius else [stroke.start, *stroke.controls, stroke.end]
    numbers = [part for point in points for part in (point.real, point.imag)] + [stroke.radius]
    values = zip(_KINDS[stroke.kind][1], numbers, strict=False)
    return {"kind": stroke.kind} | {key: float(f"{value:.14g}") + 0.0 for key, value in values}


def _records(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Yields each JSON value with the line where it starts. Values may also be indented, or stand in one array."""
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    start, end, line_number = 0, 0, 1  # The span of the last value, and its line.
    if array := re.fullmatch(r"(\s*\[).*\]\s*", text, re.DOTALL):
        text, end = text.rstrip().removesuffix("]"), array.end(1)
    while (gap := _SEPARATOR.match(text, end)) and gap.end() < len(text):
        start, line_number = gap.end(), line_number + text.count("\n", start, gap.end())
        try:
            record, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
            raise InputError(f"is not whole JSON: {cause}", path, line_number) from error
        except RecursionError as error:
            raise InputError("is nested too deeply to be a drawing", path, line_number) from error
        except ValueError as error:
            raise InputError(str(error), path, line_number) from error
        yield line_number, record


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Returns a JSON object as a dict. Raises ValueError at a repeated key, where `json` would keep the last."""
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("an object has the same key twice")
    return found


def _name(given: Any) -> str:
    """Returns an id as text that can be printed, even if it has a lone surrogate."""
    if type(given) not in (str, int, float):
        raise ValueError("the id must be text or a number")
    return str(given).encode(errors="backslashreplace").decode()


def _drawing(record: Any) -> Drawing:
    """Returns the drawing in a record of either format. Raises ValueError, with the cause, if it is malformed."""
    match record:
        case {"strokes": list(given)}:
            count, strokes = len(given), (_stroke(item, place) for place, item in enumerate(given, 1))
        case {"drawing": list(given)}:
            segments = [segment for place, item in enumerate(given, 1) for segment in _segments(item, place)]
            count, strokes = len(segments), (Stroke(*segment) for segment in segments)
        case _:
            raise ValueError('is not a drawing; write {"id": "NAME", "strokes": [...]}')
    if count > MAX_STROKES:
        raise ValueError(f"the drawing has more than the limit of {MAX_STROKES:,} strokes")
    return drawing_of(strokes)


def _segments(given: Any, place: int) -> list[tuple[complex, complex]]:
    """Returns the straight pieces of one of Quick Draw's pen strokes. A pen that stays in one place draws a dot."""
    match given:
        case [list(xs), list(ys), *times] if len(xs) == len(ys) and len(times) < 2:
            if all(type(value) in (int, float) and abs(value) < MAX_COORDINATE for value in xs + ys):
                points = [point for point, _ in groupby(map(complex, xs, ys))]
                return list(pairwise(points * 2 if len(points) == 1 else points))
    raise ValueError(f"stroke {place} is not [xs, ys]: two lists of one length, of numbers under {MAX_COORDINATE:g}")


def _stroke(given: Any, place: int) -> Stroke:
    """Returns the stroke that a JSON object describes. `place` is its number in the drawing, for messages."""
    kind = given.get("kind") if isinstance(given, dict) else None
    if not isinstance(kind, str) or kind not in _KINDS:
        raise ValueError(f"stroke {place} has the kind {kind!r:.40}; the kinds are {', '.join(_KINDS)}")
    make, keys = _KINDS[kind]
    for key in keys:
        low = 0 if key == "r" else -MAX_COORDINATE
        if key not in given:
            raise ValueError(f"stroke {place} has no {key}; a {kind} needs {', '.join(keys)}")
        if type(given[key]) not in (int, float) or not low < given[key] < MAX_COORDINATE:
            found = json.dumps(given[key])[:40]
            raise ValueError(
                f"stroke {place} has {key} = {found}, which is not a number between {low:g} and {MAX_COORDINATE:g}"
            )
    return make(*map(given.get, keys))
