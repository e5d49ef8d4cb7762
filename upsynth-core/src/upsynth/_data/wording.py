"""Formats lists, counts and quotations for notes and messages."""

from collections.abc import Sequence

_EXCERPT_CHARACTERS = 40


def list_briefly(items: Sequence[str], limit: int = 8) -> str:
    """Returns the first `limit` items, separated by commas, and says how many more there are."""
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + rest


def counted(count: int, noun: str) -> str:
    """Returns a count with its noun, as in "1 observation" or "2,000 observations"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def excerpt(text: str) -> str:
    """Returns enough of the start of a user's text to find it by."""
    return text[:_EXCERPT_CHARACTERS]
