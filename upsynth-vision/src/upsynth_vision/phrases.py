"""Small pieces of English grammar, for the sentences that describe a learned program."""

from __future__ import annotations

from collections.abc import Sequence


def listed(items: Sequence[str]) -> str:
    """Returns "a, b and c"."""
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def listed_clauses(clauses: Sequence[str]) -> str:
    """Returns "a, and b" for two clauses, and "a; b; and c" for more."""
    *first, last = clauses
    separator = ", " if len(first) == 1 else "; "
    return separator.join([*first, f"and {last}"]) if first else last


def counted(count: int, noun: str) -> str:
    """Returns "1 shape" or "2 shapes"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def exceptions(failures: int, examples: int) -> str:
    """Returns the remark that follows a sentence which is false of some examples, or "" if it is true of all."""
    return f" (fails on {failures:,} of {counted(examples, 'example')})" if failures else ""
