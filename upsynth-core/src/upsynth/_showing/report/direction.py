"""Keeps right-to-left words from turning round the rule that they stand in."""

from __future__ import annotations

import re

from markupsafe import Markup, escape

from upsynth._data.escaping import plain
from upsynth._domain.widgets import Span

_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_WORDS = re.compile(f"{_LETTER}(?: ?{_LETTER}|[\u0300-\u036f\u200c\u200d])*")


def isolated(text: str) -> Markup:
    """The text as HTML. A browser would lay out `א → ב` from the right, with the arrow pointing at א."""
    return Markup(_WORDS.sub(r"<bdi>\g<0></bdi>", str(escape(plain(text)))))


def is_rule(spans: tuple[Span, ...]) -> bool:
    """Other spans may be the morphs of one word, which must stay joined and in its order."""
    return any(sign in span.text for span in spans for sign in "→⇒>")
