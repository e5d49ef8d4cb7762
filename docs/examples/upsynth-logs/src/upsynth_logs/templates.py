"""Finds the template that a group of log lines share, and matches lines against it.

A template is a tuple of fixed texts with a slot between each two, so `sent <*> to <*>` is `("sent ", " to ", "")`. It
is found from the lines' skeletons, in which each word that looks like a value is already the character `SLOT`.
"""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from os.path import commonprefix

from upsynth_logs.words import DELIMITERS, SLOT, WORD, fields_of, fixed_words, shapes_of, skeleton

WHOLE_WORDS = re.compile(rf"(?:.*[{DELIMITERS}])?", re.DOTALL)
"""Matches a text up to its last delimiter."""


def template_of(lines):
    """Returns a template that matches all the lines. It has the words that they share in order, and slots between.

    Lines such as `a_1.csv` and `b_2.csv` share no word. If their punctuation is the same, the template has that and
    the fields (runs of letters and digits) that they share.
    """
    shapes = set(shapes_of(lines))
    skeletons = sorted(set(map(skeleton, shapes)))
    shared, *others = sorted({fixed_words(WORD.findall(text)) for text in skeletons})
    for words in others:
        blocks = SequenceMatcher(None, shared, words, autojunk=False).get_matching_blocks()
        shared = [word for block in blocks for word in shared[block.a : block.a + block.size]]
    if not shared and len({fields[::2] for fields in map(fields_of, shapes)}) == 1:
        columns = zip(*set(map(fields_of, shapes)), strict=True)
        text = "".join(column[0].replace("0", SLOT) if len(set(column)) == 1 else SLOT for column in columns)
    else:
        columns = zip(*(_gaps(text, shared) for text in skeletons), strict=True)
        text = "".join(_generalised(set(gaps)) + word for gaps, word in zip(columns, [*shared, ""], strict=True))
    return tuple(re.split(f"{SLOT}+", text))


def _gaps(text, words):
    """Returns the pieces of a text before, between and after the words, which it has in this order."""
    gaps, start, matches = [], 0, WORD.finditer(text)
    for word in words:
        found = next(match for match in matches if match[0] == word)
        gaps.append(text[start : found.start()])
        start = found.end()
    return [*gaps, text[start:]]


def _generalised(gaps):
    """Returns the gaps' common start and end, in whole words, with a slot between them if they differ."""
    if len(gaps) == 1:
        return gaps.pop()
    start = WHOLE_WORDS.match(commonprefix(list(gaps)))[0]  # noqa: RUF071
    end = WHOLE_WORDS.match(commonprefix([gap[len(start) :][::-1] for gap in gaps]))[0][::-1]  # noqa: RUF071
    return start + SLOT + end


@lru_cache(maxsize=10_000)
def pattern_of(template):
    """Returns a regular expression with a group for each slot.

    For speed, a slot first skips to the next text's first character, and is atomic so that it never backtracks.
    """
    first, *rest = template
    middle = "".join(f"(?>([^{re.escape(text[0])}]*+.*?){re.escape(text)})" for text in rest[:-1])
    return re.compile(re.escape(first) + middle + (f"(.*){re.escape(rest[-1])}" if rest else ""), re.DOTALL)


@lru_cache(maxsize=10_000)
def format_of(template):
    """Returns the template as a format for the operator %."""
    return "%s".join(text.replace("%", "%%") for text in template)


def spelling_bits(texts):
    """Returns the bits of some texts: a byte for each of their bytes in UTF-8, and one to end each."""
    return 8.0 * (len("".join(texts).encode("utf-8", "surrogatepass")) + len(texts))
