"""The features of a tag. Two tags with the same features name the same cell."""

from __future__ import annotations

import re
from functools import lru_cache

_TOKEN = re.compile(r"V\.(?:PTCP|CVB|MSDR)\b|\d+\.\d+|[()]|[^\s;,|.()]+")
"""UniMorph's three dotted parts of speech are single features, and so is a decimal number."""
TRANSDUCER_TAG = re.compile(r"(\+\w+){2,}|(<\w+>)+")
"""As finite-state tools write them: +V+Past, or <v><past>."""


@lru_cache(1 << 14)
def feature_list(tag: str) -> tuple[str, ...]:
    """In the order written. A nested feature counts alone and under its head: `NOM(SG)` has NOM, SG and NOM(SG)."""
    found: list[str] = []
    heads: list[str] = []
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
