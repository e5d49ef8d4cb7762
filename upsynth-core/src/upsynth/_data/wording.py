"""Formats lists for notes and messages."""

from collections.abc import Sequence


def list_briefly(items: Sequence[str], limit: int = 8) -> str:
    """Returns the first `limit` items, separated by commas, and says how many more there are."""
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + rest
