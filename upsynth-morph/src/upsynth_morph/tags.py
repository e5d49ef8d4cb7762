"""Splits a tag, which names an inflected form, into its grammatical features: "V;PST" has V and PST.

Two tags with the same features, such as "V;PST" and "PST.V", name the same cell of a paradigm.
"""

from __future__ import annotations

import re
from functools import lru_cache

_TOKEN = re.compile(r"V\.(?:PTCP|CVB|MSDR)\b|\d+\.\d+|[()]|[^\s;,|.()]+")
"""UniMorph's three dotted parts of speech are single features, and so is a decimal number."""
TRANSDUCER_TAG = re.compile(r"(\+\w+){2,}|(<\w+>)+")
"""As finite-state tools write them: +V+Past, or <v><past>."""


@lru_cache(1 << 14)
def feature_list(tag: str) -> tuple[str, ...]:
    """Returns the features in the order written.

    A nested feature counts both alone and under its head, so `NOM(SG)` has NOM, SG and NOM(SG).
    """
    found: list[str] = []
    heads: list[str] = []  # The feature before each parenthesis that is still open.
    last = ""
    for token in _TOKEN.findall(re.sub("[+<>]", ";", tag) if TRANSDUCER_TAG.fullmatch(tag) else tag):
        if token == "(":
            heads.append(last)
        elif token == ")":
            del heads[-1:]
        else:
            last = f"{heads[-1]}({token})" if heads and heads[-1] else token
            found += [token, last]
    return tuple(dict.fromkeys(found)) or (tag,)


@lru_cache(1 << 14)
def features(tag: str) -> frozenset[str]:
    return frozenset(feature_list(tag))
