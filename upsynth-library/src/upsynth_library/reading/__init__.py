"""Reads drawings from JSON Lines and SVG."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

from upsynth import Dataset, InputError, Observation, find_files, read_bytes, read_text
from upsynth_library.pages import Pages
from upsynth_library.reading.limits import MOST_BYTES, MOST_IN_ALL
from upsynth_library.reading.stroke_sets import count_strokes, read_stroke_sets
from upsynth_library.strokes import Drawing

SUFFIXES = (".json", ".jsonl", ".ndjson", ".svg")


def read(*paths: str | PathLike[str], encoding: str | None = None) -> Dataset:
    """The drawings in files and folders. An SVG file is named by its path, and a stroke set by its id."""
    files, notes = find_files(map(Path, paths), SUFFIXES)
    files, left = list(dict.fromkeys(files)), MOST_IN_ALL
    for path in files:  # To count is far quicker than to read, but a pipe gives its content only once.
        if path.suffix.lower() != ".svg" and path.is_file():
            left = _room(left - count_strokes(read_bytes(path, MOST_BYTES), left), path)
    drawings: dict[str, Drawing] = {}
    pages, left = Pages(), MOST_IN_ALL
    for path in files:
        found = _read_file(path, encoding, left, notes, pages)
        if not found.keys().isdisjoint(drawings):
            found = {f"{path}:{name}": drawing for name, drawing in found.items()}
            notes.append(f"{path}: an earlier file has the same ids, so these are named FILE:ID")
        if not found.keys().isdisjoint(drawings):
            raise InputError("its drawings have the names of earlier ones; give each its own id", path)
        drawings |= found
        left = _room(left - sum(len(each) or 1 for each in found.values()), path)
    return Dataset([Observation(*each) for each in drawings.items()], notes, source=pages)


def _read_file(path: Path, encoding: str | None, most: int, notes: list[str], pages: Pages) -> dict[str, Drawing]:
    content = read_bytes(path, MOST_BYTES) if path.suffix.lower() == ".svg" else read_text(path, encoding, MOST_BYTES)
    if isinstance(content, str) and not content.lstrip().startswith("<"):
        return read_stroke_sets(content, path, most, notes)
    from upsynth_library.reading.svg import read_svg  # Only SVG needs its slow import.

    pages[str(path)] = drawing, _ = read_svg(content, path, notes)
    return {str(path): drawing}


def _room(left: int, path: Path) -> int:
    if left < 0:
        raise InputError(f"brings the data past the limit of {MOST_IN_ALL:,} strokes; give fewer drawings", path)
    return left
