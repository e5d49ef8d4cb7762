"""Results on standard output, progress on standard error."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import upsynth
from upsynth._errors import InputError

if TYPE_CHECKING:
    from upsynth import Progress

LOG_SECONDS = 10


def plain(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def emit(as_json: bool, data: Any, text: str) -> None:
    print(json.dumps(data, allow_nan=False) if as_json else plain(text))


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(plain(note), file=sys.stderr)


def check_outputs(*, model: Path | None = None, report: Path | None = None) -> None:
    """Finds a bad output before the work starts.

    An output replaces only a file of its own kind: in `learn morph -o verbs.tsv`, a name has been forgotten.
    """
    if model and report and model.resolve() == report.resolve():
        raise InputError("cannot hold both the model and the report", model)
    for path, kind, mark in ((model, "a model", b'"upsynth-model"'), (report, "a report", b"<title>upsynth")):
        if path:
            upsynth.check_writable(path)
        if path and path.is_file() and path.stat().st_size and mark not in upsynth.read_bytes(path):
            raise InputError(f"is not {kind}, and would be overwritten; choose another name, or remove it", path)


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """A live line on a terminal. Elsewhere, a line every ten seconds."""
    from rich.console import Console

    console, logged = Console(stderr=True), 0.0
    with console.status("reading") as status:

        def update(progress: Progress) -> None:
            nonlocal logged
            best = "no program yet" if progress.best is None else f"best {progress.best:,.2f} bits"
            bound = "" if progress.bound is None else f", bound {progress.bound:,.2f}"
            status.update(line := f"{progress.seconds:.1f} s: {best}{bound}")
            if not console.is_terminal and progress.seconds >= logged + LOG_SECONDS:
                logged = progress.seconds
                tell([line])

        yield update
