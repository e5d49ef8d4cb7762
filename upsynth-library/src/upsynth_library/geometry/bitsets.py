"""Sets of small integers as bit masks, in which bit i is set if i is a member."""

from collections.abc import Iterable, Iterator


def members(mask: int) -> Iterator[int]:
    """Yields the members in increasing order."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def mask_of(indices: Iterable[int]) -> int:
    return sum(1 << i for i in set(indices))
