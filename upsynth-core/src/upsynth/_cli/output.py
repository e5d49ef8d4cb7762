"""What commands print: results go to standard output, and notes and progress to standard error.

Users' text is escaped on the way, so that it cannot control the terminal. Output files are checked before work starts.
"""

from __future__ import annotations

import json
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from upsynth._data.escaping import one_line, plain
from upsynth._data.files import check_folder, check_writable, read_bytes
from upsynth._errors import InputError

if TYPE_CHECKING:
    from upsynth import Progress

LOG_SECONDS = 10
"""The interval between lines of progress, when standard error is not a terminal."""

Item = TypeVar("Item")


def print_result(as_json: bool, data: Any, text: str) -> None:
    print(json.dumps(data, allow_nan=False) if as_json else plain(text))


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(one_line(note), file=sys.stderr)


def check_outputs(*, model: Path | None = None, report: Path | None = None, library: Path | None = None) -> None:
    """Raises InputError, before any work starts, if an output cannot be written.

    An output may replace only a file of its own kind. A user who types `learn DOMAIN -o data.csv` has probably left out
    the model's name, and must not lose the data.
    """
    if model and report and model.resolve() == report.resolve():
        raise InputError("cannot hold both the model and the report", model)
    for path, kind, signature in (
        (model, "a model", b'"upsynth-model"'),
        (report, "a report", b"<title>upsynth"),
        (library, "a library", b'"format": "upsynth-library"'),
    ):
        if path is None:
            continue
        check_writable(path)
        if path.is_file() and path.stat().st_size and signature not in read_bytes(path):
            raise InputError(f"is not {kind}, and would be overwritten; choose another name, or remove it", path)


class Work:
    """The status line of a long command: the time so far, the current step, and a count of its items."""

    def __init__(self, doing: str) -> None:
        self._doing, self._count, self._start = doing, "", time.monotonic()

    def say(self, doing: str) -> None:
        """Starts another step."""
        self._doing, self._count = doing, ""

    def track(self, items: Iterable[Item], total: int | None = None) -> Iterator[Item]:
        """Yields the items, and shows how many have been taken."""
        total = len(items) if total is None and isinstance(items, Sized) else total
        for done, item in enumerate(items):
            self._count = f", {done:,} done" if total is None else f", {done:,} of {total:,} done"
            yield item
        self._count = ""

    def __str__(self) -> str:
        return f"{time.monotonic() - self._start:.1f} s: {one_line(self._doing)}{self._count}"


@contextmanager
def working(doing: str, files: Iterable[Path | None] = (), folders: Iterable[Path | None] = ()) -> Iterator[Work]:
    """For a long command: refuses the outputs that cannot be written, and then shows progress on standard error.

    That is a live line on a terminal, and elsewhere a line every ten seconds. Print the results after the block.
    """
    for file in filter(None, files):
        check_writable(file)
    for folder in filter(None, folders):
        check_folder(folder)
    work = Work(doing)
    with _live(work) if sys.stderr.isatty() else _logged(work):
        yield work


def _live(work: Work) -> AbstractContextManager[Any]:
    """Shows the status on one line of a terminal, which is redrawn as it changes and erased at the end."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    return Live(
        console=Console(stderr=True), get_renderable=lambda: Text(str(work)), transient=True, redirect_stdout=False
    )


@contextmanager
def _logged(work: Work) -> Iterator[None]:
    """Prints the status at intervals, from another thread."""
    done = threading.Event()

    def log() -> None:
        while not done.wait(LOG_SECONDS):
            print_notes([str(work)])

    threading.Thread(target=log, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """Shows that data is being read, and yields a callback for `learn` that shows the search's best total and bound."""
    with working("reading") as work:

        def update(progress: Progress) -> None:
            best = "searching" if progress.best is None else f"best {progress.best:,.2f} bits"
            work.say(best + ("" if progress.bound is None else f", bound {progress.bound:,.2f}"))

        yield update
