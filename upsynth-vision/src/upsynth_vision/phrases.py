"""Pieces of English that both grammars' readings use."""

from __future__ import annotations

from collections.abc import Sequence


def listed(items: Sequence[str], mark: str = "") -> str:
    """`mark` parts items that are clauses, and then also stands before the "and"."""
    *first, last = items
    return ((mark or ",") + " ").join(first) + f"{mark} and {last}" if first else last


def shapes(counts: Sequence[int], kind: str = "") -> str:
    """A number of shapes, or a range."""
    return f"{' to '.join(map(str, counts))} {kind}shape{'s' * (counts[-1] != 1)}"


def exceptions(failures: int, examples: int) -> str:
    """Returns the remark that follows a sentence which is false of some examples, or "" if it is true of all."""
    return f" (fails on {failures:,} of {examples:,} example{'s' * (examples != 1)})" if failures else ""
