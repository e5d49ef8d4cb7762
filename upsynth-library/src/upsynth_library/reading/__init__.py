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
    texts: dict[Path, str] = {}
    left = MOST_IN_ALL
    for path in dict.fromkeys(each for each in files if each.suffix.lower() != ".svg"):
        texts[path] = read_text(path, encoding, MOST_BYTES)
        left = _room(left - count_strokes(texts[path], left), path)  # Far quicker than to read them.
    drawings: dict[str, Drawing] = {}
    pages = Pages()
    left = MOST_IN_ALL
    for path in dict.fromkeys(files):
        if path in texts and not texts[path].lstrip().startswith("<"):
            found = read_stroke_sets(texts.pop(path), path, left, notes)
        else:
            from upsynth_library.reading.svg import read_svg  # Only SVG needs its slow import.

            pages[str(path)] = read_svg(texts.get(path) or read_bytes(path, MOST_BYTES), path, notes)
            found = {str(path): pages[str(path)][0]}
        if not found.keys().isdisjoint(drawings):
            found = {f"{path}:{name}": drawing for name, drawing in found.items()}
            notes.append(f"{path}: an earlier file has the same ids, so these are named FILE:ID")
        if not found.keys().isdisjoint(drawings):
            raise InputError("its drawings have the names of earlier ones; give each its own id", path)
        drawings |= found
        left = _room(left - sum(len(each) or 1 for each in found.values()), path)
    return Dataset([Observation(*each) for each in drawings.items()], notes, source=pages)


def _room(left: int, path: Path) -> int:
    if left < 0:
        raise InputError(f"brings the data past the limit of {MOST_IN_ALL:,} strokes; give fewer drawings", path)
    return left
