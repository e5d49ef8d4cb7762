"""Reads drawings from files of JSON Lines, Quick Draw's `.ndjson` and SVG.

A drawing is a set of lines, circles and curves. A JSON file may hold many, each with an id, and an SVG file is one. The
total number of strokes is limited, and the `allowance` is how many more may still be read.
"""

from __future__ import annotations

from os import PathLike
from pathlib import Path

from upsynth import Dataset, InputError, Observation, find_files, read_bytes, read_text
from upsynth_library.context import Source
from upsynth_library.geometry.strokes import Drawing
from upsynth_library.reading.limits import MAX_BYTES, MAX_TOTAL_STROKES
from upsynth_library.reading.stroke_sets import count_strokes, read_stroke_sets

SUFFIXES = (".json", ".jsonl", ".ndjson", ".svg")


def read(*paths: str | PathLike[str], encoding: str | None = None) -> Dataset:
    """Returns the drawings in files and folders. An SVG file is named by its path, and a stroke set by its id."""
    files, notes = find_files(map(Path, paths), SUFFIXES)
    files = list(dict.fromkeys(files))
    _refuse_too_many_strokes(files)
    drawings: dict[str, Drawing] = {}
    source, allowance = Source(), MAX_TOTAL_STROKES
    for path in files:
        found = _read_file(path, encoding, allowance, notes, source)
        if not found.keys().isdisjoint(drawings):
            found = {f"{path}:{name}": drawing for name, drawing in found.items()}
            notes.append(f"{path}: an earlier file has the same ids, so these are named FILE:ID")
        if not found.keys().isdisjoint(drawings):
            raise InputError("its drawings have the names of earlier ones; give each its own id", path)
        drawings |= found
        allowance = _checked_allowance(allowance - sum(len(drawing) or 1 for drawing in found.values()), path)
    return Dataset([Observation(*item) for item in drawings.items()], notes, source=source)


def _refuse_too_many_strokes(files: list[Path]) -> None:
    """Counts the strokes in JSON files, which is far quicker than reading them. A pipe can be read only once."""
    allowance = MAX_TOTAL_STROKES
    for path in files:
        if path.suffix.lower() != ".svg" and path.is_file():
            allowance = _checked_allowance(allowance - count_strokes(read_bytes(path, MAX_BYTES), allowance), path)


def _read_file(
    path: Path, encoding: str | None, allowance: int, notes: list[str], source: Source
) -> dict[str, Drawing]:
    """Returns one file's drawings by name. It adds to `notes`, and records in `source` what else the file holds."""
    content = read_bytes(path, MAX_BYTES) if path.suffix.lower() == ".svg" else read_text(path, encoding, MAX_BYTES)
    if isinstance(content, str) and not content.lstrip().startswith("<"):
        return read_stroke_sets(content, path, allowance, notes, source.pen_recordings)
    from upsynth_library.reading.svg import read_svg  # Only SVG needs its slow import.

    drawing, page = read_svg(content, path, notes)
    source.pages[str(path)] = drawing, page
    return {str(path): drawing}


def _checked_allowance(allowance: int, path: Path) -> int:
    if allowance < 0:
        raise InputError(f"brings the data past the limit of {MAX_TOTAL_STROKES:,} strokes; give fewer drawings", path)
    return allowance
