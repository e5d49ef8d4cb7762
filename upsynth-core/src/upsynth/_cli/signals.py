"""Signal handling: Ctrl-C, SIGTERM and SIGHUP all stop the work, but none of them stops the saving of its result."""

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
        if hasattr(signal, name) and signal.getsignal(number := getattr(signal, name)) != signal.SIG_IGN:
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
