"""Building millions of small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 1_000_000


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """By default Python looks for cycles after every few hundred objects, which nearly doubles the time to read."""
    first, *others = gc.get_threshold()
    gc.set_threshold(first and max(first, _NEW_OBJECTS), *others)
    try:
        yield
    finally:
        gc.set_threshold(first, *others)
