"""Sets of small integers as bit masks, in which bit i is set if i is a member."""

from collections.abc import Iterable, Iterator
from functools import lru_cache


def members(mask: int) -> Iterator[int]:
    """Yields the members in increasing order."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


@lru_cache(maxsize=4096)
def listed_members(mask: int) -> tuple[int, ...]:
    """Returns the members in increasing order. They are cached, for a caller that draws from one large set often."""
    return tuple(members(mask))


def mask_of(indices: Iterable[int]) -> int:
    return sum(1 << i for i in set(indices))
