"""Ctrl-C, SIGTERM and SIGHUP all stop the work, and none of them stops the saving of its result."""

from __future__ import annotations

import signal
from typing import Any

_held = _heard = False


def listen() -> None:
    """After the first signal, others wait for `release`. One that is ignored, as under `nohup`, stays so."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(number := getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


def _interrupt(*_: Any) -> None:
    global _held, _heard
    was_held, _held, _heard = _held, True, True
    if not was_held:
        raise KeyboardInterrupt


def hold() -> None:
    global _held
    _held = True


def release() -> bool:
    """Returns whether a signal has come. If one has, the command is ending already, and further ones stay held."""
    global _held
    _held = _heard
    return _heard
