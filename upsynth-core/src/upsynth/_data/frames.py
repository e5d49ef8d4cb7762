"""Support for pandas DataFrames. They are recognised by duck typing, so the core does not depend on pandas."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeGuard

from upsynth._errors import InputError

if TYPE_CHECKING:
    _LocalPath = Path
else:
    _LocalPath = type(Path())  # Path itself can have subclasses only from Python 3.12.


class DataFrame(Protocol):
    """The part of a pandas DataFrame that identifies one in type annotations."""

    @property
    def columns(self) -> Any: ...

    def itertuples(self) -> Any: ...

    def __iter__(self) -> Iterator[Any]: ...


def is_frame(data: object) -> TypeGuard[DataFrame]:
    return hasattr(type(data), "itertuples")


def rows_of(frame: Any) -> Iterator[tuple[Any, ...]]:
    """Returns a DataFrame's rows as tuples of Python values, with None for a missing value."""
    return map(tuple, frame.astype(object).to_numpy(object, na_value=None).tolist())


class FramePath(_LocalPath):
    """A path that stands for a DataFrame, so that a domain's reader, which takes paths, also accepts DataFrames.

    The readers of tables and lines take the rows from `frame`. Any attempt to open it as a file raises InputError.
    """

    frame: Any

    @classmethod
    def of(cls, frame: DataFrame) -> FramePath:
        path = cls("DataFrame")
        path.frame = frame
        return path

    def is_dir(self, **_: Any) -> bool:
        return False

    def __fspath__(self) -> NoReturn:
        raise InputError("the domain reads files, not tables; if each row is a value, pass upsynth.Dataset.of(frame)")


def as_path(source: Any) -> Path:
    """Returns a path for a file's name or a DataFrame. A path, which may be a `FramePath`, is returned as it is."""
    if is_frame(source):
        return FramePath.of(source)
    return source if isinstance(source, Path) else Path(source)
