"""Turns an error in a domain's code into a message with the hook, the line and the fix.

The traceback shows whose fault it is. The domain *author's* frames are those of any package that upsynth called, other
than the standard library and upsynth's own dependencies.
"""

from __future__ import annotations

import errno
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from types import FrameType

from upsynth._domain.references import package_of
from upsynth._errors import DomainError, UpsynthError

_TERM = re.compile(r"\b(Cases|Number|Quantity|Truth|Word)\b")
"""Matches an error message that names a class of terms, the symbolic values that stand for the solver's unknowns."""
_SUBPROGRAM = re.compile(r"'(function|Thread)'|argument: 'state'")
"""Matches an error message from using a subprogram as a value, without calling it."""
_LIBRARIES = {
    "attr",
    "click",
    "cloudpickle",
    "distributed",
    "jinja2",
    "loky",
    "numpy",
    "pluggy",
    "scipy",
    "typer",
    "z3",
}
_NOT_AUTHORS = sys.stdlib_module_names | _LIBRARIES | {"upsynth"}
"""The packages that are never a domain author's own code."""


@contextmanager
def blaming(hook: str, unless: type[Exception] | tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Turns any error into a `DomainError` that names a hook: the one that was running, or else `hook`."""
    try:
        with _refusing_exit():
            yield
    except unless:
        raise
    except Exception as error:
        if isinstance(error, UpsynthError) and "upsynth_" in str(error):
            raise DomainError(str(error)) from error
        raise DomainError(f"{_culprit(error, hook)}{place_of(error)}: {_cause(error)}") from error


@contextmanager
def locating() -> Iterator[None]:
    """Adds to an error the line of the domain's code that caused it. An error from the core alone is left as it is."""
    try:
        with _refusing_exit():
            yield
    except UpsynthError as error:
        if isinstance(error, DomainError) and (place := place_of(error)) and place not in str(error):
            raise DomainError(f"{error}{place}") from error
        raise
    except Exception as error:
        if not place_of(error) or (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EPIPE)):
            raise
        raise DomainError(f"{_culprit(error, 'a hook')}{place_of(error)}: {_cause(error)}") from error


@contextmanager
def _refusing_exit() -> Iterator[None]:
    """Turns a hook's `sys.exit`, which would give no message, into a `DomainError`. A domain's commands may exit."""
    try:
        yield
    except SystemExit as error:
        packages = [_package(frame) for frame, _ in traceback.walk_tb(error.__traceback__)]
        callees = {callee for caller, callee in pairwise(packages) if caller in ("upsynth", "pluggy")}
        if callees <= _NOT_AUTHORS:
            raise
        message = f"called sys.exit({error.code!r}); raise an error instead"
        raise DomainError(f"{_culprit(error, 'a hook')}{place_of(error)} {message}") from error


def running_hook(frame: FrameType | None) -> FrameType | None:
    """Returns the frame of the meaning, noise model or prior that is running, given a thread's top frame; or None.

    A domain's own search and inference, whose functions are named `upsynth_*`, may take long, and do not count.
    """
    while frame and (caller := frame.f_back):
        if _package(caller) == "upsynth" and _package(frame) not in _NOT_AUTHORS:
            return None if frame.f_code.co_name.startswith("upsynth_") else frame
        frame = caller
    return None


def obstacle(error: BaseException) -> str:
    """Returns a sentence on why the hooks failed on terms, and where."""
    return f"{_cause(error)}{place_of(error)}"


def _culprit(error: BaseException, otherwise: str) -> str:
    """Returns the name of the innermost hook in an error's traceback, or `otherwise` if there is none."""
    names = (frame.f_code.co_name for frame, _ in reversed(_authors_frames(error)))
    return next((name for name in names if name.startswith("upsynth_")), otherwise)


def described(error: BaseException) -> str:
    """Returns an error as one line of text, with its place in the author's code."""
    message = str(error) if isinstance(error, UpsynthError) else f"{type(error).__name__}: {error}"
    return f"{' '.join(message.split()):.400}{place_of(error)}"


def place_of(error: BaseException) -> str:
    """Returns " (FILE, line N)" for the last line of the author's code in a traceback, or "" if there is none."""
    return "".join(f" ({frame.f_code.co_filename}, line {line})" for frame, line in _authors_frames(error)[-1:])


def _authors_frames(error: BaseException) -> list[tuple[FrameType, int]]:
    """Returns a traceback's frames in the packages that the core called, but not in libraries that those called."""
    frames = list(traceback.walk_tb(error.__traceback__))
    packages = [_package(frame) for frame, _ in frames]
    authors = {callee for caller, callee in pairwise(packages) if caller in _NOT_AUTHORS} - _NOT_AUTHORS
    return [frame for frame, package in zip(frames, packages, strict=True) if package in authors]


def _package(frame: FrameType) -> str:
    return package_of(frame.f_globals.get("__name__", "upsynth"))  # Code that attrs generates has no name.


def _cause(error: BaseException) -> str:
    """Returns an error's message, with advice on how to fix it."""
    message = f"{type(error).__name__}: {error}"
    if isinstance(error, UpsynthError):
        return str(error)
    if _TERM.search(str(error)):
        return (
            f"this cannot take a value that the solver has yet to choose ({message}); move it into a function marked "
            "@upsynth.tabulated, or write it with arithmetic and upsynth.ite, equal, not_ and length"
        )
    if _SUBPROGRAM.search(str(error)):
        return f"correct the {message}; a subprogram is a function, so call it with the state"
    return f"correct the {message}"
