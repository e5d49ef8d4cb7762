"""Groups the lines of a log by the statement that printed them.

The method rests on a prior: a word with a digit is seldom fixed text, and any other word seldom varies. So words that
look like values are masked first. A plain word is then masked only where the lines show that it varies. Lines whose
remaining words are the same form a group.
"""

import re
from collections import defaultdict
from functools import lru_cache

SLOT = "\0"
"""Stands for a value in a skeleton, which is a line with its values masked."""
DELIMITERS = r"""\s=,;:()\[\]{}<>"'|"""
WORD = re.compile(rf"[^{DELIMITERS}]+")
UNITS = r"[kKMGT]i?B|[mun]?s|secs?"
NAMED_VALUES = "Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|true|false|null"
VALUE = re.compile(
    rf"""(?<![^{DELIMITERS}])
    (?: (?:[a-z]++:)? / [^\s"'()<>\[\],;]*+  # a path or a URL, with its query
      | [^{DELIMITERS}\d/\\@\x00]*+ [\d/\\@\x00] [^{DELIMITERS}]*+ (?:\ (?:{UNITS})(?![^{DELIMITERS}]))?  # 4 KB, eth0
      | [a-z_-]++ (?:\.[a-z_-]++)++ \.?  # a host or a file
      | {NAMED_VALUES}
    ) (?![^{DELIMITERS}])""",
    re.VERBOSE,
)
EVENT_ENDINGS = ("ed", "ing")
"""A word such as `started` or `stopping` names the event, so it is not a value however many others take its place."""
LEAST_VARIANTS = 3
"""So many different words in one place, in lines that are otherwise alike, make it a slot. Two are often opposites."""
LEAST_FIXED_WORDS = 2
"""With fewer other words than this, lines that differ in one word have too little in common."""
MOST_WORDS = 200
"""The plain words of a longer line are all kept, because masking takes time that is quadratic in their number."""

_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


def skeleton(line):
    """Returns the line with a `SLOT` for each word that looks like a value."""
    # Lines that differ only in digits share an entry of the cache. Bytes translate much faster than text.
    return _masked(line.encode(errors="surrogatepass").translate(_ZEROS))


@lru_cache(maxsize=100_000)
def _masked(encoded):
    return VALUE.sub(SLOT, encoded.decode(errors="surrogatepass"))


def fixed_words(words):
    return tuple(word for word in words if word != SLOT)


def groups_of(lines):
    """Returns lists of the positions of lines that seem to share a template."""
    by_skeleton = defaultdict(list)
    for position, line in enumerate(lines):
        by_skeleton[skeleton(line)].append(position)
    by_words = defaultdict(list)
    for text, positions in by_skeleton.items():
        by_words[tuple(WORD.findall(text))] += positions
    while _mask_varying_words(by_words):
        pass
    groups = defaultdict(list)
    for words, positions in by_words.items():
        groups[fixed_words(words)] += positions
    return list(groups.values())


def _mask_varying_words(by_words):
    """Merges the entries that differ in one word, if that word varies. Returns whether any were merged."""
    variants = defaultdict(list)
    for words in by_words:
        for place in _maskable_places(words):
            variants[(*words[:place], SLOT, *words[place + 1 :])].append(words)
    has_merged = False
    for masked, alike in sorted(variants.items(), key=lambda entry: -len(entry[1])):
        for words in _values_among([words for words in alike if words in by_words], masked, by_words):
            by_words[masked] += by_words.pop(words)
            has_merged = True
    return has_merged


def _values_among(alike, masked, by_words):
    """Returns those of the entries `alike` whose word is a value, in the one place where they differ from `masked`.

    All are if there are enough, unless the word is the first plain one, which says what a line is about. Otherwise only
    a word is that masked values outnumber there, by `LEAST_VARIANTS` to one.
    """
    value_count = len(by_words.get(masked, ()))
    share_first_word = len({fixed_words(words)[0] for words in (masked, *alike)}) == 1
    if share_first_word and len(alike) + bool(value_count) >= LEAST_VARIANTS:
        return alike
    return [words for words in alike if LEAST_VARIANTS * len(by_words[words]) <= value_count]


def _maskable_places(words):
    """Returns the places of the plain words that may be values."""
    places = [place for place, word in enumerate(words) if word != SLOT]
    if len(places) <= LEAST_FIXED_WORDS or len(words) > MOST_WORDS:
        return []
    return [place for place in places if not words[place].endswith(EVENT_ENDINGS)]
