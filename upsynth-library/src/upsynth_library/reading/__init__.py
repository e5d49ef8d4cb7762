"""Reads drawings from JSON Lines and SVG."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

from upsynth import Dataset, InputError, Observation, find_files, read_bytes, read_text
from upsynth_library.reading.limits import MOST_BYTES, MOST_IN_ALL
from upsynth_library.reading.stroke_sets import read_stroke_sets
from upsynth_library.strokes import Drawing

SUFFIXES = (".json", ".jsonl", ".ndjson", ".svg")


def read(*paths: str | PathLike[str], encoding: str | None = None) -> Dataset:
    """The drawings in files and folders. An SVG file is named by its path, and a stroke set by its id."""
    files, notes = find_files(map(Path, paths), SUFFIXES)
    drawings: dict[str, Drawing] = {}
    left = MOST_IN_ALL
    for path in dict.fromkeys(files):
        found = _read_file(path, encoding, left, notes)
        if not found.keys().isdisjoint(drawings):
            found = {f"{path}:{name}": drawing for name, drawing in found.items()}
            notes.append(f"{path}: an earlier file has the same ids, so these are named FILE:ID")
        if not found.keys().isdisjoint(drawings):
            raise InputError("its drawings have the names of earlier ones; give each its own id", path)
        drawings |= found
        if (left := left - sum(len(each) or 1 for each in found.values())) < 0:
            raise InputError(f"brings the data past the limit of {MOST_IN_ALL:,} strokes", path)
    return Dataset([Observation(*each) for each in drawings.items()], notes)


def _read_file(path: Path, encoding: str | None, most: int, notes: list[str]) -> dict[str, Drawing]:
    from upsynth_library.reading.svg import read_svg  # Only SVG needs its slow import.

    if path.suffix.lower() == ".svg":
        return {str(path): read_svg(read_bytes(path, MOST_BYTES), path, notes)}
    text = read_text(path, encoding, MOST_BYTES)
    if text.lstrip().startswith("<"):
        return {str(path): read_svg(text, path, notes)}
    return read_stroke_sets(text, path, most, notes)
