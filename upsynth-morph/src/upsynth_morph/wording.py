"""Counts and lists in messages."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """Returns a phrase such as "1 form" or "2,000 forms"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def some(items: Sequence[str], most: int = 12, separator: str = ", ") -> str:
    """Returns the first few items as text, and says how many more there are."""
    return separator.join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")
