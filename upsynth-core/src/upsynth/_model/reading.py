"""Turns whatever a user passes as data into a `Dataset`.

Files and DataFrames go to the domain's hook `upsynth_read`. With no data, its hook `upsynth_example` supplies some.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from upsynth._data.datasets import Dataset, Observation
from upsynth._data.frames import DataFrame, FramePath, as_path, is_frame
from upsynth._data.memory import seldom_collecting
from upsynth._domain.domain import Domain
from upsynth._domain.plugins import load_domain
from upsynth._errors import DomainError, InputError
from upsynth._objective.description_length import Settings

Data = Dataset | str | PathLike[str] | DataFrame | Iterable[str | PathLike[str] | DataFrame]
"""Observations in memory, or the files, folders and DataFrames that hold them."""


def read(domain: Any, data: Data | None = None, settings: Mapping[str, Any] | None = None) -> Dataset:
    """Returns the observations in `data` as the domain reads them, or the domain's example if `data` is None."""
    loaded = load_domain(domain)
    return read_in_context(loaded, data, loaded.resolve(settings or {}), None)


@seldom_collecting()
def read_in_context(domain: Domain, data: Data | None, settings: Settings, context: Any) -> Dataset:
    """Reads data, given a value for every setting.

    If the data is for an existing model, `context` is what that model knows of its own data, such as the alphabet.
    Otherwise it is None.
    """
    if isinstance(data, Dataset):
        dataset, place = data, None
    elif is_frame(data) and not domain.has("upsynth_read"):
        dataset, place = Dataset.of(data), None
    elif data is None:
        dataset, place = domain.call("upsynth_example", settings=settings), None
        if dataset is None:
            raise InputError(f"{domain.name} has no example; give it data")
    else:
        paths = _paths(data)
        dataset, place = domain.call("upsynth_read", paths=paths, settings=settings, context=context), paths[0]
        if dataset is None:
            raise InputError(f"{domain.name} reads no files: it has no upsynth_read hook")
    if not (isinstance(dataset, Dataset) and all(isinstance(item, Observation) for item in dataset.observations)):
        hook = "upsynth_example" if data is None else "upsynth_read"
        source = "the data" if data is dataset else hook
        raise DomainError(f"{source} must give a Dataset of Observations; Dataset.of(values) makes one")
    if not dataset.observations:
        raise InputError("there are no observations", place)
    return dataset


def _paths(data: Any) -> list[Path]:
    """Returns the data's paths, with a stand-in for each DataFrame. Raises InputError if a path cannot be read."""
    given = [data] if isinstance(data, str | PathLike) or is_frame(data) else list(data)
    if not given or not all(isinstance(item, str | PathLike) or is_frame(item) for item in given):
        raise InputError("data is one or more paths; for values in memory, pass upsynth.Dataset.of(values)")
    paths = list(map(as_path, given))
    for path in (path for path in paths if not isinstance(path, FramePath)):
        try:
            path.stat()
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", path) from error
    return paths
