"""Spells segments, words, classes and features in the regular expressions of foma, the finite-state compiler.

The point is that no letter of the user's language is read as syntax: `a` stays bare, but `0` and `t͡ʃ` are quoted. In
foma, brackets group, `{abc}` is a string, `0` is the empty string, `$x` means "contains x", and `~` is the complement.
flookup is the program that applies a compiled transducer to text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from upsynth_morph.extended.rules.affixes import Guard
from upsynth_morph.extended.segments.alphabet import EDGE, PREFIX, SUFFIX, Alphabet, SegmentSet

_MARKERS = {EDGE: "Edge", SUFFIX: "SuffixBoundary", PREFIX: "PrefixBoundary"}
_TIER_NAMES = {"segment": "Letter", "vowel": "Vowel", "consonant": "Consonant", "harmonic": "Harmonic"}
_COMBINING = "\u0300-\u036f\u1ab0-\u1abe\u1dc0-\u1dff\u20d0-\u20f0\ufe20-\ufe2d"
"""The marks that flookup joins to the character before them."""
_CLUSTER = re.compile(f".[{_COMBINING}]*", re.DOTALL)
_OPERATOR_LETTERS = "εΣ"
"""foma reads these Greek letters as the empty string and as any symbol."""
NOTHING = "~[?*]"


def clusters(text: str) -> list[str]:
    """Returns the symbols into which flookup cuts a text."""
    return _CLUSTER.findall(text)


def _is_bare(name: str) -> bool:
    return len(name) == 1 and name.isalpha() and name not in _OPERATOR_LETTERS


def symbol(name: str) -> str:
    """Returns one symbol, whatever its characters."""
    if _is_bare(name):
        return name
    if '"' in name or "\\" in name:
        return "".join("%" + character for character in name)
    return f'"{name}"'


def string(names: Sequence[str]) -> str:
    """Returns a sequence of symbols."""
    if len(names) > 1 and all(map(_is_bare, names)):
        return "{" + "".join(names) + "}"
    return group(" ".join(map(symbol, names)), len(names)) or "0"


def group(expression: str, parts: int) -> str:
    """Puts brackets around an expression if it has several parts."""
    return f"[{expression}]" if parts > 1 else expression


def union(options: Iterable[str]) -> str:
    listed = list(options)
    return group(" | ".join(listed), len(listed)) or NOTHING


def repeated(expression: str, times: int) -> str:
    return "" if not times else expression if times == 1 else f"{expression}^{times}"


def outward(direction: int, *parts: str) -> str:
    """Concatenates parts from left to right or, if `direction` is -1, from right to left."""
    return " ".join(part for part in parts[::direction] if part)


def feature(name: str) -> str:
    """Returns the symbol of a tag's feature, or of an inflection class."""
    return symbol(f"<class {name[1:]}>" if name.startswith(";") else "+" + name)


def cell(guard: Guard, *flags: str) -> str:
    """Returns the sequences of features that a guard admits, and that have all of `flags`."""
    tests = [f"${name}" for name in (*map(feature, sorted(guard.every)), *flags)]
    tests += [f"${union(map(feature, sorted(guard.some)))}"] if guard.some else []
    tests += [f"~${feature(name)}" for name in sorted(guard.none)]
    return f"Cell({' & '.join(tests) or '?*'})"


class Symbols:
    """Spells the coded words and sets of one alphabet."""

    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        self._names = {alphabet.tiers[tier]: name for tier, name in reversed(_TIER_NAMES.items())}

    def definitions(self) -> list[tuple[str, str]]:
        """Returns the name and the expression of each marker and class that the rules refer to."""
        markers = [("Edge", '"<#>"'), ("SuffixBoundary", '"<+>"'), ("PrefixBoundary", '"<=>"')]
        classes = [(name, self._listed(self.alphabet.tiers[tier])) for tier, name in _TIER_NAMES.items()]
        return [*classes, *markers, ("Boundary", "SuffixBoundary | PrefixBoundary"), ("Word", "[Letter | Boundary]*")]

    def word(self, codes: str) -> str:
        if _MARKERS.keys().isdisjoint(codes):
            return string(self.alphabet.decode(codes))
        return group(" ".join(_MARKERS.get(code) or self.word(code) for code in codes), len(codes))

    def among(self, segments: Iterable[str]) -> str:
        """Returns an expression for any one of these segments: the name of their class if it has one, or a list."""
        members = frozenset(segments)
        inside = members - {EDGE}
        if not inside or inside not in self._names:
            return self._listed(members)
        return f"[{self._names[inside]} | Edge]" if EDGE in members else self._names[inside]

    def _listed(self, segments: SegmentSet) -> str:
        return union(map(self.word, sorted(segments)))
