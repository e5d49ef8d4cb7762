"""Turns an error in a domain's code into a message with the hook, the line and the fix."""

from __future__ import annotations

import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from types import FrameType

from upsynth._errors import DomainError, UpsynthError

_TERM = re.compile(r"\b(Cases|Number|Quantity|Truth|Word)\b")
_SUBPROGRAM = re.compile(r"'(function|Thread)'|argument: 'state'")
_NOT_AUTHORS = sys.stdlib_module_names | {"upsynth", "pluggy"}


@contextmanager
def blaming(hook: str, unless: type[Exception] | tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Turns any error into a `DomainError` that names a hook: the one that was running, or else `hook`."""
    try:
        yield
    except unless:
        raise
    except Exception as error:
        if isinstance(error, UpsynthError) and "upsynth_" in str(error):
            raise DomainError(str(error)) from error
        names = (frame.f_code.co_name for frame, _ in reversed(_authors_frames(error)))
        culprit = next((name for name in names if name.startswith("upsynth_")), hook)
        raise DomainError(f"{culprit}{place_of(error)}: {_cause(error)}") from error


@contextmanager
def locating() -> Iterator[None]:
    """For a search. A term's misuse becomes a message with its line; any other error keeps its traceback."""
    try:
        yield
    except DomainError as error:
        if place := place_of(error):
            raise DomainError(f"{error}{place}") from error
        raise
    except (ArithmeticError, AttributeError, LookupError, NameError, TypeError, ValueError) as error:
        if _TERM.search(str(error)) and (place := place_of(error)):
            raise DomainError(f"a hook{place}: {_cause(error)}") from error
        error.add_note("If the domain is your own, `upsynth check` names the hook at fault.")
        raise


def place_of(error: BaseException) -> str:
    """The last line of the author's own that ran, in brackets after a space; empty if there is none."""
    return "".join(f" ({frame.f_code.co_filename}, line {line})" for frame, line in _authors_frames(error)[-1:])


def _authors_frames(error: BaseException) -> list[tuple[FrameType, int]]:
    """The frames of the packages that the core called into, and not of the libraries that those called."""
    frames = list(traceback.walk_tb(error.__traceback__))
    packages = [_package(frame) for frame, _ in frames]
    authors = {callee for caller, callee in pairwise(packages) if caller in _NOT_AUTHORS} - _NOT_AUTHORS
    return [frame for frame, package in zip(frames, packages, strict=True) if package in authors]


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "upsynth")).partition(".")[0]  # Code that attrs generates has no name.


def _cause(error: Exception) -> str:
    said = f"{type(error).__name__}: {error}"
    if isinstance(error, UpsynthError):
        return str(error)
    if _TERM.search(str(error)):
        return (
            f"this cannot take a value that the solver has yet to choose ({said}); move it into a function marked "
            "@upsynth.tabulated, or write it with arithmetic and upsynth.ite, equal, not_ and length"
        )
    if _SUBPROGRAM.search(str(error)):
        return f"correct the {said}; a subprogram is a function, so call it with the state"
    return f"correct the {said}"
