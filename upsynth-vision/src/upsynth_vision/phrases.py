"""Pieces of English that both grammars' readings use."""

from __future__ import annotations

from collections.abc import Sequence


def listed(items: Sequence[str], mark: str = ",") -> str:
    return items[0] if len(items) == 1 else f"{f'{mark} '.join(items[:-1])}{mark} and {items[-1]}"


def shapes(counts: Sequence[int], kind: str = "") -> str:
    """A number of shapes, or a range."""
    return f"{' to '.join(map(str, counts))} {kind}shape{'s' * (counts[-1] != 1)}"
