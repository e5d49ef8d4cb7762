"""Helpers with which the benchmarks read, thin out and write their data."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from upsynth import InputError, read_text

T = TypeVar("T")


def read_json(path: Path, convert: Callable[[Any], T], requirement: str) -> T:
    """Returns `convert` of a file's JSON. If it has the wrong form, raises an InputError that says `requirement`."""
    try:
        return convert(json.loads(read_text(path)))
    except json.JSONDecodeError as error:
        raise InputError(f"is not JSON: {error}", path) from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(requirement, path) from error


def evenly_spaced(items: Sequence[T], most: int) -> Sequence[T]:
    """Returns at most so many items, at equal steps from the first, so that none is picked for how it turns out."""
    return items[:: math.ceil(len(items) / most)]


@contextmanager
def temporary_file(name: str, text: str) -> Iterator[Path]:
    """Yields the path of a file with this text, so that upsynth reads it just as it would read a user's file."""
    with TemporaryDirectory(prefix="upsynth-") as folder:
        path = Path(folder, name)
        path.write_bytes(text.encode())
        yield path
