"""Signal handling: Ctrl-C, SIGTERM and SIGHUP all stop the work, but none of them stops the saving of its result.

The first signal raises KeyboardInterrupt, and later ones are only recorded. A command that has a result calls `hold`
before it saves it and `release` afterwards, so that even a first signal waits.
"""

from __future__ import annotations

import signal
from typing import Any

INTERRUPTED_STATUS = 130
"""The exit status of an interrupted command: by convention, 128 plus the number of SIGINT."""

_is_deferring = False
_has_received = False


def listen() -> None:
    """Makes the first signal raise KeyboardInterrupt. A signal that is ignored, as under `nohup`, stays ignored."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP.
        if number is not None and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


def _interrupt(*_: Any) -> None:
    global _is_deferring, _has_received
    _has_received = True
    if not _is_deferring:
        _is_deferring = True
        raise KeyboardInterrupt


def hold() -> None:
    """From now until `release`, signals are only recorded."""
    global _is_deferring
    _is_deferring = True


def release() -> bool:
    """Ends `hold`, and returns whether a signal has come. If so the command is ending, and later ones are ignored."""
    global _is_deferring
    _is_deferring = _has_received
    return _has_received
