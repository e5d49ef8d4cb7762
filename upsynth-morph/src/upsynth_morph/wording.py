"""Counts and lists in messages."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some(items: Sequence[str], most: int = 12, separator: str = ", ") -> str:
    """The first few items, and how many more there are."""
    return separator.join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")
