"""The errors that users see. Each message stands alone: it names the cause and, where there is one, the fix."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from upsynth._model.mixtures.mixture import Mixture
    from upsynth._model.model import Model


class UpsynthError(Exception):
    """The base of every error that upsynth raises on purpose."""


class InputError(UpsynthError):
    """A file, a setting or an argument cannot be used."""

    def __init__(self, cause: str, path: str | PathLike[str] | None = None, line: int | None = None) -> None:
        place = "" if path is None else f"{path}: " if line is None else f"{path}, line {line}: "
        super().__init__(place + cause)


class DomainError(UpsynthError):
    """A domain cannot be loaded, or one of its hooks breaks its contract."""


class TermError(DomainError):
    """The hooks cannot be turned into terms that mean the same. They can still be run."""

    latest: ClassVar[TermError | None] = None
    """The last one that was made. It counts even if a hook, or code in C, has swallowed it."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        TermError.latest = self


class NoProgramError(UpsynthError):
    """No program explains the data, or none was found in time. `proven` says that it is the former.

    `timed_out` says that the search had not finished.
    """

    def __init__(self, message: str, proven: bool = False, timed_out: bool = False) -> None:
        super().__init__(message)
        self.proven, self.timed_out = proven, timed_out


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a search. `model` is the best one so far, if there was any."""

    def __init__(self, model: Model | Mixture | None = None) -> None:
        super().__init__()
        self.model = model
