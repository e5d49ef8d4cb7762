"""Building millions of small objects."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 1_000_000


def collect_less() -> None:
    """For a process of our own. Looking for cycles takes a sixth of the time to start, and most of that to exit."""
    gc.set_threshold(_NEW_OBJECTS // 10)
    atexit.register(gc.freeze)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """By default Python looks for cycles after every few hundred objects, which nearly doubles the time to read."""
    first, *others = gc.get_threshold()
    gc.set_threshold(first and max(first, _NEW_OBJECTS), *others)
    try:
        yield
    finally:
        gc.set_threshold(first, *others)
