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
        place = path if line is None else f"{path}, line {line}"
        super().__init__(cause if path is None else f"{place}: {cause}")


class DomainError(UpsynthError):
    """A domain (a plugin) cannot be loaded, or one of its hooks (the functions that it supplies) breaks a contract."""


class TermError(DomainError):
    """The hooks do not mean the same on terms (a solver's symbolic values). They can still run on plain ones."""

    latest: ClassVar[TermError | None] = None
    """The last such error that was made. The caller of a hook looks here, in case the hook caught the error."""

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
