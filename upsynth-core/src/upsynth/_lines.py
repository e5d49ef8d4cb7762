"""Text files with an observation on each line."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from upsynth._data import Dataset, Observation
from upsynth._errors import InputError
from upsynth._files import find_files, read_bytes


def read_lines(
    paths: Iterable[Path], parse: Callable[[str], Any] = str, suffixes: Collection[str] = (".csv", ".tsv", ".txt")
) -> Dataset:
    """An observation for each line of UTF-8 text that is not blank, named FILE:LINE.

    `parse` turns a line into its value, and raises ValueError if it is bad. `suffixes` picks the files in a folder.
    """
    files, notes = find_files(paths, suffixes)
    observations = []
    for path in files:
        for number, raw in enumerate(read_bytes(path).splitlines(), 1):
            try:
                if b"\0" in raw:
                    raise UnicodeError
                if line := raw.decode("utf-8-sig").strip():
                    observations.append(Observation(f"{path}:{number}", parse(line)))
            except UnicodeError as error:
                raise InputError("is not UTF-8 text; save it as UTF-8", path, number) from error
            except ValueError as error:
                raise InputError(str(error), path, number) from error
    return Dataset(observations, notes)
