"""Makes the garbage collector run less often, which saves time where millions of small objects are built."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 1_000_000
"""The number of new objects between two collections, while large data is read. Python's default is 700 or 2,000."""
_NEW_OBJECTS_IN_OWN_PROCESS = 100_000
"""The same for the whole life of a process. It is lower, so that a long search does not pile up garbage."""


def collect_less() -> None:
    """Collects less often for the rest of the process. Call it only in a process that upsynth itself started.

    Collection otherwise takes a sixth of the time to start, and most of the time to exit.
    """
    gc.set_threshold(_NEW_OBJECTS_IN_OWN_PROCESS)
    atexit.register(gc.freeze)  # The last collection then skips every object.


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Collects less often inside the block. At Python's default rate, reading a large file takes twice as long."""
    first, *others = gc.get_threshold()
    if first:  # A threshold of 0 means that the user has turned collection off.
        gc.set_threshold(max(first, _NEW_OBJECTS), *others)
    try:
        yield
    finally:
        gc.set_threshold(first, *others)
