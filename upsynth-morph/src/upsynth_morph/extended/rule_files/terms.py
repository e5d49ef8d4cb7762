"""Parses the smallest parts of the rules in a user's file: words, classes of segments, and tests of features.

In `PL; not class A   -es   after {s z}`, these are the word `es`, the class `{s z}` and the tests `PL; not class A`.
Segments are returned as the one-character codes of the table's `Alphabet`. A letter that is also a sign of the notation
is typed after a backslash, and `hide_escapes` moves it out of the way of all the parsers' regular expressions.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence

from upsynth_morph import sounds
from upsynth_morph.extended.printing import MARKS, SYMBOLS
from upsynth_morph.extended.rule_files.layout import NotationError
from upsynth_morph.extended.rules.affixes import ENDING_CLASSES, Guard
from upsynth_morph.extended.rules.morphology import CLASSES, class_feature
from upsynth_morph.extended.saved import SegmentInventory
from upsynth_morph.extended.segments.alphabet import EDGE, MOST_FEATURES, SegmentSet, alphabet_of
from upsynth_morph.wording import some

_HIDDEN = 0xF0000
"""An escaped character is moved this far into Unicode's private area, where no syntax matches it."""
_TOKEN = re.compile(r"σ\[|\]σ|(?:\{(?:[^{}]|\{[^{}]*\})*\}|\[[^][]*\]|[^][{}\s])+|\S")
"""A syllable's edge, or a run of characters in which spaces occur only inside brackets and braces."""
_AFFIX_MARKS = {text: code for code, text in MARKS.items() if code != EDGE}


def hide_escapes(text: str) -> str:
    return re.sub(r"\\([\0-\uffff])", lambda found: chr(_HIDDEN + ord(found[1])), text)


def shown(text: str) -> str:
    """Undoes `hide_escapes`, without the backslashes."""
    return "".join(chr(ord(character) - _HIDDEN) if ord(character) >= _HIDDEN else character for character in text)


def tokens(text: str) -> list[str]:
    """Splits at spaces, except inside brackets and braces."""
    return _TOKEN.findall(text)


class Terms:
    """The terms of one file, over one alphabet. Texts must have passed through `hide_escapes`."""

    def __init__(self, inventory: SegmentInventory) -> None:
        self.inventory, self.alphabet = inventory, alphabet_of(inventory)
        self.classes = {SYMBOLS[name]: members for name, members in self.alphabet.named_classes.items()}
        """The named classes, to which the file may add its own."""
        self.endings: list[str] = []
        self._codes = {self._plain(name): self.alphabet.encode([name]) for name in inventory.segments}
        self._longest = max(map(len, self._codes))

    def _plain(self, text: str) -> str:
        """Returns one spelling for all the ways to type a segment."""
        text = shown(text.replace("␣", sounds.SPACE))
        return sounds.standard(text) if self.inventory.sounds == "ipa" else unicodedata.normalize("NFD", text)

    def segment(self, text: str) -> str | None:
        return self._codes.get(self._plain(text))

    def word(self, text: str, marks: Mapping[str, str] = _AFFIX_MARKS) -> str:
        """Codes a run of segments, taking the longest at each point. `marks` are the special symbols it may hold."""
        if text.strip() == "∅":
            return ""
        codes = []
        for part in unicodedata.normalize("NFD", text).split():
            while part:
                code, size = self._first_code(part, marks, text)
                codes.append(code)
                part = part[size:]
        return "".join(codes)

    def _first_code(self, part: str, marks: Mapping[str, str], whole: str) -> tuple[str, int]:
        """Returns the code of the mark or the longest segment that starts `part`, and its number of characters."""
        for mark, code in marks.items():
            if part.startswith(mark):
                return code, len(mark)
        for size in range(min(len(part), self._longest), 0, -1):
            if segment := self.segment(part[:size]):
                return segment, size
        name = shown(part[0])
        advice = f"if you mean it, add the line: segments = {{{name}}}"
        raise NotationError(f"the table has no segment {name!r} (in {shown(whole)!r}); {advice}")

    def segment_class(self, token: str) -> SegmentSet:
        """Returns the segments of `a`, `#`, `V`, `{a o #}`, `V∖{a o}` or `[-voice]`."""
        if token == "#":
            return frozenset(EDGE)
        if token[0] + token[-1] == "{}":
            members = tokens(token[1:-1].replace(",", " "))
            return SegmentSet().union(*map(self.segment_class, members))
        if "∖" in token.strip("∖"):
            whole, _, part = token.partition("∖")
            return self.segment_class(whole) - self.segment_class(part)
        if token[0] + token[-1] == "[]":
            return self.alphabet.natural_class(self.feature_values(token))
        if token in self.classes:
            return self.classes[token]
        if len(word := self.word(token, {})) != 1:
            raise NotationError(f"{shown(token)!r} must be one segment or class; put spaces between segments")
        return frozenset(word)

    def feature_values(self, token: str) -> tuple[str, ...]:
        """Parses phonological features in brackets, such as `[+voice -nasal]`."""
        values, known = tuple(token[1:-1].replace(",", " ").replace("−", "-").split()), self.alphabet.segments_with
        if not known:
            raise NotationError(f"letters have no features such as {token}; list them in braces, or use sounds=ipa")
        if unknown := [value for value in values if value not in known]:
            raise NotationError(f"{unknown[0]} tells none of the segments apart; these do: {some(list(known), 50)}")
        if not values:
            raise NotationError(f"brackets must hold from 1 to {MOST_FEATURES} features")
        return values

    def cells(self, text: str) -> Guard:
        """Parses tests of features, such as `PL; DAT | ACC; not class A`."""
        every, one_of, none = set[str](), set[str](), set[str]()
        for test in filter(None, (test.strip() for test in text.split(";") if text != "every form")):
            if "|" in test:
                options = [self._features(option.strip()) for option in test.split("|")]
                if one_of or any(len(option) != 1 for option in options):
                    raise NotationError("a rule may have one choice, between single features; write a line for each")
                one_of.update(*options)
            elif test.startswith("not "):
                none.update(self._features(test.removeprefix("not ").strip()))
            else:
                every.update(self._features(test))
        return Guard(frozenset(every), frozenset(one_of), frozenset(none))

    def _features(self, text: str) -> Sequence[str]:
        """Parses one test: an inflection class (`class A`), a lemma ending (`class -ar`), or features of tags."""
        known, name = self.inventory.features, text.removeprefix("class ").strip()
        if text.startswith("class ") and name in CLASSES:
            return [class_feature(name)]
        if text.startswith("class -"):
            if (ending := self.word(name[1:], {})) not in self.endings:
                raise NotationError(f"the ending {shown(name)} must be listed under the heading: classes")
            return [ENDING_CLASSES[self.endings.index(ending)]]
        features = [shown(text)] if shown(text) in known else sorted(self.inventory.features_of(shown(text)))
        if unknown := [feature for feature in features if feature not in known]:
            raise NotationError(f"no tag has the feature {unknown[0]!r}; the table has {some(known, 40)}")
        return features
