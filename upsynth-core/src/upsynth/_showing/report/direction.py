"""Keeps right-to-left words from reversing the rule in which they stand, in an HTML report.

A browser would lay out `א → ב` from the right, so that the arrow points at א. Wrapping each run of right-to-left words
in `<bdi>` (bidirectional isolation) keeps the words' own direction, while the rule reads from left to right.
"""

from __future__ import annotations

import re

from markupsafe import Markup, escape

from upsynth._data.escaping import plain
from upsynth._domain.widgets import Span

_RIGHT_TO_LEFT_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_WORDS = re.compile(f"{_RIGHT_TO_LEFT_LETTER}(?: ?{_RIGHT_TO_LEFT_LETTER}|[\u0300-\u036f\u200c\u200d])*")
"""A run of right-to-left letters, with the spaces, combining marks and joiners among them."""


def isolated(text: str) -> Markup:
    """Returns the text as HTML, with each run of right-to-left words isolated."""
    return Markup(_WORDS.sub(r"<bdi>\g<0></bdi>", str(escape(plain(text)))))


def is_rule(spans: tuple[Span, ...]) -> bool:
    """Returns whether a cell's pieces of text have an arrow. If not, they may be morphs, which must stay joined."""
    return any(sign in span.text for span in spans for sign in "→⇒>")
