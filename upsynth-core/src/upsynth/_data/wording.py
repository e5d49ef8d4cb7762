"""Lists in notes and messages."""

from collections.abc import Sequence


def some(items: Sequence[str], most: int = 8) -> str:
    """The first few items, and how many more there are."""
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")
